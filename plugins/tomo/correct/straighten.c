/* Undoes a tilt, a shift of each frame and a lens's distortion, in one resampling. A pixel of the output is turned
 * about the pivot, shifted and then distorted, which gives its place in the input. */
#include "common/lens.h"

#include <beamflow-plugin.h>

#include <math.h>

static const double FARTHEST = 1e6;

static const BfProperty properties[] = {
    BF_DOUBLE("tilt", 0, -45, 45, "Of the input's axis; positive if it lies further right in later rows",
              .unit = "degrees"),
    BF_DOUBLE("axis", 0, -1e6, 1e6, "Column that the tilt leaves in place; if unset, the middle"),
    BF_DOUBLE("center-row", 0, -1e6, 1e6, "Row that the tilt leaves in place; if unset, the middle"),
    BF_LIST("across", BF_TYPE_DOUBLES, NULL, "How far each frame's content lies to the right", .unit = "pixels"),
    BF_LIST("down", BF_TYPE_DOUBLES, NULL, "How far each frame's content lies towards later rows", .unit = "pixels"),
    BF_LIST("distortion", BF_TYPE_DOUBLES, NULL,
            "Factors f0, f1...: what belongs at the radius r lies at r (f0 + f1 r + ...)"),
    BF_DOUBLE("distortion-column", 0, -1e6, 1e6, "Centre of the distortion; if unset, the middle"),
    BF_DOUBLE("distortion-row", 0, -1e6, 1e6, "Centre of the distortion; if unset, the middle"),
    {0},
};

static const char *const shift_names[] = {"across", "down"};

/* Each pair is a column and a row. */
typedef struct {
    double pivot[2], cosine, sine;
    double least[2], most[2]; /* of the shifts */
    gboolean has_shifts;
    const double *factors;
    gsize count;
    double centre[2], reach;
} Setup;

typedef struct {
    BfFrames *shifts, *factors;
} State;

static double or_middle(BfTask *task, const char *property, gint64 length)
{
    return bf_is_set(task, property) ? bf_float(task, property) : (double)(length - 1) / 2;
}

static void describe_shifts(BfTask *task, Setup *setup, int side)
{
    gsize count;
    const double *shifts = bf_list(task, shift_names[side], &count);

    if (count && (gint64)count != bf_input(task, 0)->length)
        bf_fail(task, BF_ERROR_PIPELINE, "%s has %zu values, and needs one for each frame of a stream of known length",
                shift_names[side], count);
    for (gsize i = 0; i < count; i++) {
        if (!(fabs(shifts[i]) <= FARTHEST))
            bf_fail(task, BF_ERROR_PIPELINE, "%s has the value %g, and the limit is %g", shift_names[side], shifts[i],
                    FARTHEST);
        setup->least[side] = i ? MIN(setup->least[side], shifts[i]) : shifts[i];
        setup->most[side] = i ? MAX(setup->most[side], shifts[i]) : shifts[i];
    }
    setup->has_shifts |= count > 0;
}

/* The box that those rows are turned and shifted into. */
static void find_box(const Setup *setup, gint64 width, gint64 row, gint64 row_end, double low[2], double high[2])
{
    for (int corner = 0; corner < 4; corner++) {
        const double x = (double)(corner % 2 * (width - 1)) - setup->pivot[0],
                     y = (double)(corner < 2 ? row : row_end - 1) - setup->pivot[1];
        const double turned[] = {setup->cosine * x + setup->sine * y, setup->cosine * y - setup->sine * x};
        for (int side = 0; side < 2; side++) {
            low[side] = fmin(corner ? low[side] : NAN, setup->pivot[side] + turned[side] + setup->least[side]);
            high[side] = fmax(corner ? high[side] : NAN, setup->pivot[side] + turned[side] + setup->most[side]);
        }
    }
}

/* The least and the greatest distance of a box from the lens's centre. */
static void find_radii(const Setup *setup, const double low[2], const double high[2], double radii[2])
{
    const double *c = setup->centre;

    radii[0] = hypot(CLAMP(c[0], low[0], high[0]) - c[0], CLAMP(c[1], low[1], high[1]) - c[1]);
    radii[1] = hypot(MAX(c[0] - low[0], high[0] - c[0]), MAX(c[1] - low[1], high[1] - c[1]));
}

static void describe(BfTask *task)
{
    const BfFormat *in = bf_input(task, 0);
    const double tilt = bf_float(task, "tilt") * G_PI / 180;
    Setup *setup = bf_shared(task);
    double low[2], high[2], radii[2];

    *setup = (Setup){
        .pivot = {or_middle(task, "axis", in->width), or_middle(task, "center-row", in->height)},
        .cosine = cos(tilt),
        .sine = sin(tilt),
        .centre = {or_middle(task, "distortion-column", in->width), or_middle(task, "distortion-row", in->height)}};
    describe_shifts(task, setup, 0);
    describe_shifts(task, setup, 1);
    setup->factors = bf_list(task, "distortion", &setup->count);
    find_box(setup, in->width, 0, in->height, low, high);
    find_radii(setup, low, high, radii);
    setup->reach = MAX(radii[1], 1);
    const double fold = setup->count ? lens_fold(setup->factors, setup->count, setup->reach) : -1;
    if (setup->count > MOST_LENS_FACTORS)
        bf_fail(task, BF_ERROR_PIPELINE, "distortion has %zu factors, and the limit is %d", setup->count,
                MOST_LENS_FACTORS);
    else if (fold >= 0)
        bf_fail(task, BF_ERROR_PIPELINE, "the distortion folds the image over, %.0f pixels from its centre", fold);
}

/* Where the lens puts the box's top (0) or bottom (1) at the most. It folds nothing, so that is on the outline. */
static double distorted_row(const Setup *setup, const double low[2], const double high[2], int end)
{
    enum { STEPS = 64 };
    const double sign = end ? 1 : -1;
    double farthest = -INFINITY;

    for (int i = 0; i <= STEPS; i++) {
        const double x = low[0] + (high[0] - low[0]) * i / STEPS, y = low[1] + (high[1] - low[1]) * i / STEPS;
        const double points[][2] = {{x, end ? high[1] : low[1]}, {low[0], y}, {high[0], y}};
        for (gsize k = 0; k < G_N_ELEMENTS(points); k++) {
            const double down = points[k][1] - setup->centre[1], radius = hypot(points[k][0] - setup->centre[0], down);
            farthest = MAX(farthest, sign * down * lens_gain(setup->factors, setup->count, radius));
        }
    }
    /* A row more, for what lies between the steps. */
    return setup->centre[1] + sign * (farthest + 1);
}

static void needs(BfTask *task, int port G_GNUC_UNUSED, BfRegion *region)
{
    const BfFormat *in = bf_input(task, 0);
    const Setup *setup = bf_shared(task);
    const double last = (double)in->height - 1, rounding = 0.01;
    double low[2], high[2];

    find_box(setup, in->width, region->row, MIN(region->row_end, in->height), low, high);
    const double top = setup->count ? distorted_row(setup, low, high, 0) : low[1];
    const double bottom = setup->count ? distorted_row(setup, low, high, 1) : high[1];
    region->row = (gint64)CLAMP(top - rounding, 0, last) - 2;
    region->row_end = (gint64)CLAMP(bottom + rounding, 0, last) + 4;
}

static void start(BfTask *task)
{
    const Setup *setup = bf_shared(task);
    const gint64 frames = setup->has_shifts ? bf_input(task, 0)->length : 1;
    State *state = bf_state(task);
    g_autofree float *shifts = g_new0(float, 2 * frames);
    float factors[MOST_LENS_FACTORS] = {0};

    for (int side = 0; side < 2; side++) {
        gsize count;
        const double *values = bf_list(task, shift_names[side], &count);
        for (gsize i = 0; i < count; i++)
            shifts[2 * i + side] = (float)values[i];
    }
    for (gsize i = 0; i < setup->count; i++)
        factors[i] = (float)(setup->factors[i] * pow(setup->reach, (double)i) - (i == 0));
    state->shifts = bf_hold(task, bf_table(task, shifts, 2 * sizeof(float) * frames));
    state->factors = bf_hold(task, bf_table(task, factors, sizeof factors));
}

static void process(BfTask *task)
{
    const Setup *setup = bf_shared(task);
    const State *state = bf_state(task);
    const float pivot[] = {(float)setup->pivot[0], (float)setup->pivot[1]};
    const float turn[] = {(float)(setup->cosine - 1), (float)setup->sine};
    const float lens[] = {(float)setup->centre[0], (float)setup->centre[1], (float)(1 / setup->reach), 0};

    BF_LAUNCH(task, bf_kernel(task, NULL, NULL), bf_grid_of(bf_out(task)), BF_AS_FRAMES(bf_in(task, 0)),
              BF_AS_FRAMES(bf_out(task)), BF_AS_BUFFER(state->shifts), BF_AS_INT(setup->has_shifts), BF_AS_VALUE(pivot),
              BF_AS_VALUE(turn), BF_AS_BUFFER(state->factors), BF_AS_INT(setup->count), BF_AS_VALUE(lens));
}

BF_FILTER(straighten, .name = "straighten",
          .summary = "Undo a tilt, a shift of each frame and radial distortion, in one cubic resampling",
          .kind = BF_FRAME, .properties = properties, .kernel_file = "tomo/straighten.cl", .shared_size = sizeof(Setup),
          .state_size = sizeof(State), .describe = describe, .needs = needs, .start = start, .process = process);
