/* Work is counted in bytes that sources and sinks move, as those set the pace. */
#include "execution.h"

static void count_work(const BfStep *step, const BfDuties *duties, double *all)
{
    const BfRegion *region = &duties->of[step->index].region;
    if (step->filter.kind >= BF_SOURCE && !bf_region_is_empty(region))
        *all += region->end == BF_ALL ? G_MAXFLOAT : (double)(region->end - region->first);
}

double *bf_frames_to_move(const BfPlan *plan)
{
    double *frames = g_new0(double, plan->steps->len);

    for (guint i = 0; i < plan->stages->len; i++) {
        const BfStage *stage = plan->stages->pdata[i];
        const guint parts = stage->parts->len, stride = (parts + 63) / 64;
        for (guint part = 0; part < parts; part += stride) {
            g_autoptr(BfDuties) duties = bf_duties_for_part(stage, bf_stage_part(stage, part));
            for (guint like = part; like < MIN(part + stride, parts); like++)
                BF_FOR_STEPS (step, stage->steps)
                    count_work(step, duties, &frames[step->index]);
        }
    }
    return frames;
}

BfProgress bf_progress_of(const BfExecution *execution, const double *frames)
{
    const BfPlan *plan = execution->plan;
    BfProgress progress = {.seconds = (double)(g_get_monotonic_time() - execution->began) / G_USEC_PER_SEC,
                           .frames = -1,
                           .iteration = plan->context->iteration};
    double done = 0, all = 0;

    BF_FOR_STEPS (step, plan->order) {
        const BfFormat *format = &step->output;
        const double bytes = (double)(format->width * format->height * format->depth) * (double)MAX(format->length, 1) *
                             (double)bf_sample_size(format->sample);
        if (frames[step->index] >= G_MAXFLOAT)
            progress.fraction = -1;
        if (frames[step->index] > 0) {
            done += bytes * MIN((double)execution->flows[step->index].done / frames[step->index], 1);
            all += bytes;
        }
        if (step->filter.kind == BF_SINK && !step->stager && progress.frames < 0) {
            progress.frames = execution->flows[step->index].done;
            progress.total = plan->missing ? (gint64)frames[step->index] : format->length;
        }
    }
    if (progress.fraction == 0)
        progress.fraction = all > 0 ? done / all : 1;
    return progress;
}
