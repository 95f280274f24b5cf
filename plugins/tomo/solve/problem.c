#include "problem.h"

#include "common/spectra.h"

#include <math.h>

const BfChoice solver_methods[] = {{"tv", 0, NULL}, {"sirt", 1, NULL}, {"cgls", 2, NULL}, {0}};
static const Method *const methods[] = {&tv_method, &sirt_method, &cgls_method};

const BfResult solver_results[] = {
    {"iterations", BF_MERGE_MAX, "The most that a slab took, or that the held-out views chose"},
    {"strength", BF_MERGE_MAX, "The greatest that a slab had"},
    {"misfit", BF_MERGE_MAX, "The greatest share of a slab's data that its slices do not explain"},
    {0},
};

/* The grid lies about the axis, and its pixels on those of the output. */
static void place_grid(Problem *problem, BfTask *task)
{
    Scene *scene = &problem->scene;
    const gint64 size = bf_int(task, "size") ? bf_int(task, "size") : scene->columns;

    problem->corner[X] = lround(floor(scene->x + (double)size / 2 - 0.25));
    problem->corner[Y] = lround(floor((double)size / 2 - scene->y - 0.25));
    scene->x -= (double)problem->corner[X];
    scene->y += (double)problem->corner[Y];
    scene->size[X] = scene->size[Y] = size;
    problem->is_wide = size > scene->columns;
}

static void read_support(Problem *problem, BfTask *task)
{
    Scene *scene = &problem->scene;
    const double half = (double)scene->size[X] / 2;
    gsize count;
    const double *list = bf_list(task, "support", &count);
    const double x = count == 3 ? list[0] : 0, y = count == 3 ? list[1] : 0, radius = count ? list[count - 1] : half;

    if (count == 2 || count > 3 || !(radius > 0) || !(hypot(x, y) < half))
        bf_fail(task, BF_ERROR_PIPELINE,
                "support must be RADIUS or X,Y,RADIUS, with a radius above 0 and a centre within %g pixels of the axis",
                half);
    problem->support[X] = x - scene->x;
    problem->support[Y] = scene->y - y;
    problem->support[2] = MIN(MAX(radius, 1), 4 * half);
    scene->support = hypot(x, y) + problem->support[2];
}

void problem_describe(Problem *problem, BfTask *task, gint64 views)
{
    const Method *method = methods[bf_int(task, "method")];
    const double scale = bf_float(task, "scale");
    const double low = method == &cgls_method && !bf_is_set(task, "low") ? -INFINITY : bf_float(task, "low");
    const double high = bf_is_set(task, "high") ? bf_float(task, "high") : INFINITY;

    *problem = (Problem){.method = method,
                         .iterations = bf_int(task, "iterations"),
                         .strength = bf_float(task, "strength"),
                         .low = MAX(low / scale, -FLT_MAX),
                         .high = MIN(high / scale, FLT_MAX),
                         .step = bf_float(task, "step"),
                         .scale = scale,
                         .search_only = (gboolean)bf_int(task, "search-only"),
                         .log = bf_pointer(task, "log-pointer")};
    if (bf_inputs(task) > 2)
        bf_fail(task, BF_ERROR_PIPELINE, "it takes the attenuation and at most one more input, the weights");
    bf_require_same_size(task);
    if (bf_inputs(task) == 2 && bf_input(task, 1)->length != 1 &&
        bf_input(task, 1)->length != bf_input(task, 0)->length)
        bf_fail(task, BF_ERROR_PIPELINE, "it takes one frame of weights, or one for each frame of attenuation");
    if (!(scale > 0))
        bf_fail(task, BF_ERROR_PIPELINE, "scale must be above 0");
    if (!(low < high))
        bf_fail(task, BF_ERROR_PIPELINE, "low=%g must be less than high=%g", low, high);
    if (problem->strength > 0 && method != &tv_method)
        bf_fail(task, BF_ERROR_PIPELINE, "only method=tv has a strength");
    scene_from_views(&problem->scene, task, views);
    if (bf_failed(task))
        return;
    place_grid(problem, task);
    read_support(problem, task);
    problem->length = power_of_two(MAX(2 * problem->scene.columns, 8));
    problem->ramp = bf_keep(task, ramp_spectrum(problem->length), g_free);
}
