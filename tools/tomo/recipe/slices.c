/* The second half of a reconstruction's graph: from attenuation to slices. Records of finished work have a digest
 * of the graph, so nodes and properties keep their order. */
#include "recipe.h"

/* Of the window's centre, from the axis. */
static double offset_right(const Window *window)
{
    return (double)(2 * window->x + window->width - window->size) / 2;
}

static double offset_up(const Window *window)
{
    return (double)(window->size - 2 * window->y - window->height) / 2;
}

static void set_scale(Chain *chain, const Recipe *recipe)
{
    if (recipe->voxel_size > 0)
        chain_set_number(chain, "scale", 0.01 / recipe->voxel_size);
}

static void set_window(Chain *chain, const Recipe *recipe)
{
    const Window *window = &recipe->window;

    if (isnan(recipe->region[0]) && !recipe->half_acquisition)
        return;
    chain_set_number(chain, "width", (double)window->width);
    chain_set_number(chain, "height", (double)window->height);
    chain_set_number(chain, "center-x", offset_right(window));
    chain_set_number(chain, "center-y", offset_up(window));
}

static void add_mask(Chain *chain, const Recipe *recipe)
{
    if (!recipe->mask)
        return;
    chain_add(chain, "circular-mask", "mask");
    chain_set_number(chain, "radius", (double)recipe->window.size / 2);
    chain_set_number(chain, "offset-x", -offset_right(&recipe->window));
    chain_set_number(chain, "offset-y", offset_up(&recipe->window));
}

/* Selected late, so that a slice is the same whichever others are asked for. */
static void add_selection(Chain *chain, const Recipe *recipe)
{
    if (recipe->end_row - recipe->first_row == recipe_slices(recipe))
        return;
    chain_add(chain, "select", "rows");
    chain_set_number(chain, "first", (double)recipe->first_row);
    chain_set_number(chain, "number", (double)(recipe->end_row - recipe->first_row));
}

void add_backprojection(Chain *chain, const Recipe *recipe)
{
    const double axis = recipe_own_axis(recipe);

    if (recipe->half_acquisition) {
        chain_add(chain, "half-acquisition", "blend");
        chain_set_number(chain, "axis", axis);
        set_angles(chain, &recipe->views);
    }
    chain_add(chain, "filtered-backproject", "reconstruct");
    chain_set_number(chain, "axis", axis + (double)recipe_widening_left(recipe));
    chain_set(chain, "method", recipe->method);
    chain_set(chain, "filter", recipe->filter);
    chain_set(chain, "padding", recipe->padding);
    set_angles(chain, &recipe->views);
    set_scale(chain, recipe);
    set_window(chain, recipe);
    add_mask(chain, recipe);
}

/* Of the last node, which takes projections about that axis. */
static void set_volume(Chain *chain, const Recipe *recipe, double axis)
{
    const Beam *beam = &recipe->beam;

    if (!recipe->views.listed)
        set_angles(chain, &recipe->views);
    chain_set(chain, "counterclockwise", beam->counterclockwise ? "true" : NULL);
    chain_set_given(chain, "tilt", beam->tilt);
    chain_set_number(chain, "axis", axis);
    chain_set_number(chain, "center-row", recipe_binned(recipe, beam->center_row));
    if (beam->source_to_detector > 0)
        chain_set_number(chain, "source-to-detector", beam->source_to_detector / (double)recipe->bin);
    set_scale(chain, recipe);
    if (recipe->views.listed)
        set_angles(chain, &recipe->views);
    set_window(chain, recipe);
    chain_set(chain, "fan", beam->is_fan ? "true" : NULL);
}

static void add_as_projections(Chain *chain, const Recipe *recipe)
{
    add_attenuation(chain, recipe);
    if (scan_main_role(recipe->scan) == SINOGRAMS)
        chain_add(chain, "transpose-projections", "fans");
}

static void add_volume(Chain *chain, const Recipe *recipe)
{
    add_as_projections(chain, recipe);
    add_half_fan(chain, recipe);
    chain_add(chain, "volume-backproject", "reconstruct");
    chain_set(chain, "filter", recipe->filter);
    chain_set(chain, "padding", recipe->padding);
    set_volume(chain, recipe, recipe_own_axis(recipe) + (double)recipe_widening_left(recipe));
}

BfNode *add_rays(Chain *chain, const Recipe *recipe)
{
    (recipe->beam.is_parallel ? add_sinograms : add_as_projections)(chain, recipe);
    BfNode *attenuation = chain->last, *weights = add_weights(chain, recipe);
    chain->last = attenuation;
    return weights;
}

static void set_bound(Chain *chain, const char *property, double bound)
{
    if (!isnan(bound))
        chain_set_number(chain, property, CLAMP(bound, -FLT_MAX, FLT_MAX));
}

void add_solver(Chain *chain, const Recipe *recipe, BfNode *weights)
{
    const Solver *solver = &recipe->solver;

    chain_add(chain, recipe->beam.is_parallel ? "solve" : "volume-solve", "reconstruct");
    chain_feed(chain, weights, 1);
    chain_set(chain, "method", solver->method);
    chain_set_given(chain, "iterations", solver->iterations);
    chain_set_given(chain, "strength", solver->strength);
    set_bound(chain, "low", solver->low);
    set_bound(chain, "high", solver->high);
    if (!isnan(solver->support[2]))
        chain_set_list(chain, "support", solver->support, 3);
    chain_set_number(chain, "size", (double)(solver->size ? solver->size : recipe->window.size));
    if (!recipe->beam.is_parallel) {
        set_volume(chain, recipe, recipe_own_axis(recipe));
        return;
    }
    chain_set_number(chain, "axis", recipe_own_axis(recipe));
    set_angles(chain, &recipe->views);
    set_scale(chain, recipe);
    set_window(chain, recipe);
}

static void add_sinogram_tap(Chain *chain, const Taps *taps)
{
    if (!taps)
        return;
    chain_add(chain, "preview", "sinogram-preview");
    chain_set_number(chain, "frame", (double)taps->row);
    chain_set_pointer(chain, "frame-pointer", taps->sinogram);
}

static void add_solution(Chain *chain, const Recipe *recipe, const Taps *taps)
{
    BfNode *weights = add_rays(chain, recipe);

    add_sinogram_tap(chain, recipe->beam.is_parallel ? taps : NULL);
    add_solver(chain, recipe, weights);
    if (taps && recipe->beam.is_parallel)
        chain_set_number(chain, "log-slice", (double)taps->row);
    chain_set_pointer(chain, "log-pointer", taps ? recipe->solver.log : NULL);
}

void add_slice_taps(Chain *chain, const Taps *taps)
{
    chain_add(chain, "preview", "slice-preview");
    chain_set_number(chain, "frame", (double)taps->middle);
    chain_set_number(chain, "step", (double)taps->step);
    chain_set_pointer(chain, "frame-pointer", taps->slice);
    chain_set_pointer(chain, "cuts-pointer", taps->cuts);
}

void add_slices(Chain *chain, const Recipe *recipe, const Taps *taps)
{
    if (recipe->beam.is_parallel && !recipe->solver.method) {
        add_sinograms(chain, recipe);
        add_sinogram_tap(chain, taps);
        add_backprojection(chain, recipe);
        add_selection(chain, recipe);
    } else {
        if (recipe->solver.method)
            add_solution(chain, recipe, taps);
        else
            add_volume(chain, recipe);
        add_selection(chain, recipe);
        add_mask(chain, recipe);
    }
    if (taps)
        add_slice_taps(chain, taps);
}

void add_counted_frames(Chain *chain, const Recipe *recipe, const Taps *taps)
{
    Recipe counted = *recipe;

    if (!recipe->beam.is_parallel) {
        add_attenuation(chain, recipe);
        return;
    }
    add_sinograms(chain, recipe);
    add_sinogram_tap(chain, taps);
    /* Slices are made in pairs. */
    counted.first_row -= counted.first_row % 2;
    counted.end_row = MIN(counted.end_row + counted.end_row % 2, recipe_slices(recipe));
    add_selection(chain, &counted);
}
