#include "sinograms.h"

#include <math.h>

void sinograms_describe(BfTask *task)
{
    const BfFormat *in = bf_input(task, 0);
    BfFormat *out = bf_output(task);
    const gint64 views = bf_int(task, "num-projections");

    if (views && views < in->height)
        bf_fail(task, BF_ERROR_PIPELINE, "num-projections=%ld is less than the sinogram's %ld rows", views, in->height);
    out->width = bf_int(task, "roi-width") ? bf_int(task, "roi-width") : in->width;
    out->height = bf_int(task, "roi-height") ? bf_int(task, "roi-height") : in->width;
    out->dimensions = MAX(out->dimensions, 2);
}

gsize sinograms_memory(BfTask *task, const BfRegion *region G_GNUC_UNUSED, gint64 batch G_GNUC_UNUSED)
{
    return direct_memory(bf_input(task, 0)->width, bf_input(task, 0)->height);
}

void sinograms_start(BfTask *task, double sense, gboolean nearest)
{
    const BfFormat *in = bf_input(task, 0);
    const double axis = bf_float(task, "axis-pos") > 0 ? bf_float(task, "axis-pos") : (double)in->width / 2;
    const double x = bf_float(task, "roi-x") + 0.5 - axis, y = bf_float(task, "roi-y") + 0.5 - axis;
    double step = bf_float(task, "angle-step");
    g_autofree Pose *poses = g_new(Pose, in->height);

    if (step == -1 || step == 0)
        step = G_PI / (bf_int(task, "num-projections") ? bf_float(task, "num-projections") : (double)in->height);
    for (gint64 p = 0; p < in->height; p++) {
        const double angle = bf_float(task, "angle-offset") + (bf_float(task, "offset") + (double)p) * step;
        poses[p] = (Pose){.origin = {x, y}, .step = {1, 1, 1}, .weight = G_PI / (double)in->height};
        poses[p].of[SOURCE_POSITION + Y] = -INFINITY;
        poses[p].of[AXIS_ANGLE + Z] = -sense * angle;
        poses[p].of[CENTER_COLUMN] = axis;
    }
    direct_start(bf_state(task), task, poses, in->height, nearest);
}

void sinograms_process(BfTask *task)
{
    direct_backproject(bf_state(task), task, bf_in(task, 0), 1, bf_out(task));
}
