#include "planar.h"

#include "common/spectra.h"

#include <math.h>

/* Padded rows repeat, so they are long enough that no shadow comes back onto the detector. */
static GriddingSize size_of(const Scene *scene)
{
    const double reach = MAX(scene->axis, (double)scene->columns - scene->axis) +
                         (scene->support > 0 ? MIN(scene->support, scene_radius(scene)) : scene_radius(scene)) + 4;
    const gint64 least = MAX((gint64)reach, scene->columns);

    return (GriddingSize){scene->views, least > 65536 ? power_of_two(least) : fast_length(least), scene->size[X],
                          scene->size[Y]};
}

void planar_check(const Scene *scene, BfTask *task)
{
    if (scene_radius(scene) > 65536)
        bf_fail(task, BF_ERROR_PIPELINE, "the slice reaches %.0f pixels from the axis, and the limit is 65536",
                scene_radius(scene));
}

gsize planar_memory(const Scene *scene, gint64 slices)
{
    return gridding_memory(size_of(scene), slices);
}

void planar_forward(const Planar *planar, BfTask *task, BfFrames *slices, BfFrames *sinograms)
{
    SCOPE(task);
    gridding_project(&planar->gridding, task, slices, sinograms);
}

void planar_adjoint(const Planar *planar, BfTask *task, BfFrames *sinograms, BfFrames *slices)
{
    SCOPE(task);
    const GriddingSize size = planar->gridding.size;
    BfFrames *rows = bf_scratch(task, gridding_work_bytes(size, sinograms->count));

    BF_LAUNCH(task, bf_kernel(task, bf_program(task, "tomo/rows.cl", NULL), "pad_pairs"),
              bf_grid(size.length, size.views, (sinograms->count + 1) / 2), BF_AS_FRAMES(sinograms), BF_AS_BUFFER(rows),
              BF_AS_INT(size.length), BF_AS_INT(0), BF_AS_INT(ADDRESS_ZERO));
    gridding_backproject(&planar->gridding, task, rows, slices);
}

static void each_page(const Planar *planar, BfTask *task, const Pages *from, gboolean forward, Visit visit, void *data)
{
    const GriddingSize size = planar->gridding.size;
    const Shape shape = {forward ? planar->columns : size.width, forward ? size.views : size.height, from->shape.layers,
                         from->shape.in_page};

    for (gint64 page = 0; page < page_count(shape) && !bf_failed(task); page++) {
        SCOPE(task);
        BfFrames *result = page_new(task, shape);
        {
            SCOPE(task);
            BfFrames *in = bf_slice(task, page_get(from, task, page), 0, page_layers(shape, page));
            (forward ? planar_forward : planar_adjoint)(planar, task, in, bf_slice(task, result, 0, in->count));
        }
        visit(task, page, result, data);
    }
}

static void forward(const Projector *projector, BfTask *task, const Pages *image, Visit visit, void *data)
{
    each_page((const Planar *)projector, task, image, TRUE, visit, data);
}

static void adjoint(const Projector *projector, BfTask *task, const Pages *measured, Visit visit, void *data)
{
    each_page((const Planar *)projector, task, measured, FALSE, visit, data);
}

void planar_start(Planar *planar, BfTask *task, const Scene *scene)
{
    g_autofree Pose *poses = g_new(Pose, scene->views);

    for (gint64 view = 0; view < scene->views; view++)
        poses[view] = scene_pose(scene, view);
    *planar = (Planar){.projector = {forward, adjoint}, .columns = scene->columns};
    gridding_start(&planar->gridding, task, size_of(scene), poses, NULL);
}

gsize planar_filter_memory(BfTask *task, const BfRegion *region G_GNUC_UNUSED, gint64 batch)
{
    return planar_memory(bf_shared(task), batch);
}

void planar_filter_start(BfTask *task)
{
    planar_start(bf_state(task), task, bf_shared(task));
}
