#include "scene.h"

#include <math.h>

static void place(Scene *scene, BfTask *task)
{
    const BfFormat *in = bf_input(task, 0);

    if (in->depth > 1 || in->is_complex)
        bf_fail(task, BF_ERROR_PIPELINE, "it takes real, 2-D frames");
    if (MAX(in->width, MAX(scene->size[X], scene->size[Y])) > 65536)
        bf_fail(task, BF_ERROR_PIPELINE, "its input has %ld x %ld pixels, and the limit is 65536 a side", in->width,
                in->height);
    scene->rows = scene->size[Z] = 1;
    scene->axis = axis_describe(task, scene->columns);
    scene->x = bf_float(task, "center-x") - (double)(scene->size[X] - 1) / 2;
    scene->y = bf_float(task, "center-y") + (double)(scene->size[Y] - 1) / 2;
    scene->angles = bf_keep(task, turn_angles(task, scene->views), g_free);
    scene->beam = (Beam){.distance = INFINITY, .sense = 1};
}

static gint64 given_or(BfTask *task, const char *property, gint64 fallback)
{
    return bf_int(task, property) ? bf_int(task, property) : fallback;
}

void scene_from_slices(Scene *scene, BfTask *task)
{
    const BfFormat *in = bf_input(task, 0);
    const gint64 columns = given_or(task, "columns", in->width);
    gsize listed;

    bf_list(task, "angles", &listed);
    *scene = (Scene){.views = given_or(task, "number", listed ? (gint64)listed : columns),
                     .columns = columns,
                     .size = {in->width, in->height}};
    place(scene, task);
}

void scene_from_views(Scene *scene, BfTask *task, gint64 views)
{
    const gint64 columns = bf_input(task, 0)->width;
    BfFormat *out = bf_output(task);

    out->width = given_or(task, "width", columns);
    out->height = given_or(task, "height", columns);
    out->dimensions = 2;
    *scene = (Scene){.views = views, .columns = columns, .size = {out->width, out->height}};
    place(scene, task);
}

Pose scene_pose(const Scene *scene, gint64 view)
{
    const Filtering unpadded = {.axis = scene->axis, .x = scene->x, .y = scene->y, .angles = scene->angles};
    Pose pose = filtering_pose(&unpadded, &scene->beam, view);

    pose.origin[Z] += scene->z;
    pose.weight = 1;
    return pose;
}

double scene_radius(const Scene *scene)
{
    return hypot(MAX(fabs(scene->x), fabs(scene->x + (double)scene->size[X] - 1)),
                 MAX(fabs(scene->y), fabs(scene->y - (double)scene->size[Y] + 1)));
}
