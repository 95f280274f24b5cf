#include <beamflow-plugin.h>

#include <math.h>

enum { COLUMN, ROW, SOURCE, DETECTOR, TILT, LISTS };

#define EACH ", once or for each projection"

static const BfProperty properties[] = {
    BF_LIST("center-position-x", BF_TYPE_DOUBLES, NULL, "Column of the central ray" EACH, .unit = "pixels"),
    BF_LIST("center-position-z", BF_TYPE_DOUBLES, NULL, "Row of the central ray" EACH, .unit = "pixels"),
    BF_LIST("source-distance", BF_TYPE_DOUBLES, NULL, "From the source to the axis" EACH, .unit = "pixels"),
    BF_LIST("detector-distance", BF_TYPE_DOUBLES, NULL, "From the axis to the detector" EACH, .unit = "pixels"),
    BF_LIST("axis-angle-x", BF_TYPE_DOUBLES, "0", "Tilt of the axis along the beam" EACH, .unit = "radians"),
    {0},
};

static void require_values(BfTask *task, BfError code, gint64 frames)
{
    for (int i = 0; i < LISTS; i++) {
        gsize count;
        bf_list(task, properties[i].name, &count);
        if (count == 0)
            bf_fail(task, code, "set %s", properties[i].name);
        else if (count > 1 && (gint64)count < frames)
            bf_fail(task, code, "%s has %zu values, which is too few for %ld projections", properties[i].name, count,
                    frames);
    }
}

static void describe(BfTask *task)
{
    require_values(task, BF_ERROR_PIPELINE, bf_input(task, 0)->length);
}

/* The centre, the tangent of a pixel's angle and the weight at the centre. */
static void weigh(BfTask *task, gint64 frame, float entry[4])
{
    double of[LISTS];

    for (int i = 0; i < LISTS; i++) {
        gsize count;
        const double *list = bf_list(task, properties[i].name, &count);
        of[i] = list[count > 1 ? frame : 0];
    }
    if (!(of[SOURCE] > 0 && of[SOURCE] + of[DETECTOR] > 0))
        bf_fail(task, BF_ERROR_PIPELINE, "source-distance=%g and detector-distance=%g must be positive", of[SOURCE],
                of[DETECTOR]);
    const double shrink = 1 / (1 + of[DETECTOR] / of[SOURCE]);
    /* UFO measures a tilted scan from the detector; existing results have that jump. */
    const double ratio = cos(of[TILT]) > 0.9999999 ? 1 : shrink;
    entry[0] = (float)of[COLUMN];
    entry[1] = (float)of[ROW];
    entry[2] = (float)(shrink * ratio / of[SOURCE]);
    entry[3] = (float)(ratio * cos(of[TILT]));
}

static void process(BfTask *task)
{
    BfFrames *out = bf_out(task);
    float *table = bf_host_scratch(task, 4 * sizeof(float) * out->count);

    require_values(task, BF_ERROR_INPUT, out->first + out->count);
    for (gint64 i = 0; i < out->count && !bf_failed(task); i++)
        weigh(task, out->first + i, table + 4 * i);
    BF_LAUNCH(task, bf_kernel(task, NULL, NULL), bf_grid_of(out), BF_AS_FRAMES(bf_in(task, 0)), BF_AS_FRAMES(out),
              BF_AS_BUFFER(bf_table(task, table, 4 * sizeof(float) * out->count)));
}

BF_FILTER(cone_beam_projection_weight, .name = "cone-beam-projection-weight",
          .summary = "Weight cone-beam projections by the cosine of each ray", .kind = BF_FRAME,
          .properties = properties, .kernel_file = "tomo/cone-beam-projection-weight.cl", .describe = describe,
          .needs = bf_same_rows, .process = process);
