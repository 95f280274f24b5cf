/* Finds one offset for each column, and subtracts it from all views. Stripes with sharp sides are found in the
 * sinogram, and soft ones in a polar slice, where the sample is flat. docs/rings.md has the steps. */
#include "destripe-auto.h"
#include "tomo/project/turn.h"

#include <math.h>

static const BfProperty properties[] = {
    BF_DOUBLE("axis", 0, -1e9, 1e9, "Column of the axis, with the centre of column 0 at 0; if unset, the middle"),
    ANGLE_PROPERTIES(180),
    {0},
};

enum { FEWEST_SECTORS = 6, MOST_SCALES = 2, COARSER = 4, FEWEST_RADII = 80, DEFECT_SNR = 3, DEFECT_RADIUS = 30 };

typedef struct {
    Sectors sectors;
    gint64 filled; /* sectors that have views */
    gint32 places[MOST_SECTORS];
    gint32 *members; /* where the views of each filled sector begin in this array, then their end, then the views */
    SoftScale scales[MOST_SCALES];
    int scale_count;
} Setup;

typedef struct {
    BfFrames *places, *members;
    SoftScale scales[MOST_SCALES];
} State;

static void sort_into_sectors(BfTask *task, Setup *setup, const double *angles, gint64 views)
{
    g_autofree gint64 *sector_of = g_new(gint64, views);
    double least = INFINITY, most = -INFINITY;

    for (gint64 i = 0; i < views; i++) {
        least = fmin(least, angles[i]);
        most = fmax(most, angles[i]);
    }
    const double in_a_turn = (double)views * 2 * G_PI / CLAMP(most - least, 1e-3, 2 * G_PI);
    const gint64 count = setup->sectors.count =
        2L * LANES * (gint64)CLAMP(in_a_turn / 2 / LANES, 1, MOST_SECTORS / 2.0 / LANES);
    gint64 sizes[MOST_SECTORS] = {0}, next[MOST_SECTORS];

    for (gint64 i = 0; i < views; i++) {
        sector_of[i] = (gint64)(fmod((angles[i] - least) / (2 * G_PI), 1) * (double)count + 1e-6) % count;
        setup->filled += !sizes[sector_of[i]]++;
    }
    gint32 *members = setup->members = bf_keep(task, g_new(gint32, setup->filled + 1 + views), g_free);
    members[0] = (gint32)setup->filled + 1;
    for (gint32 sector = 0, row = 0; sector < count; sector++) {
        setup->places[sector] = sizes[sector] ? row : -1;
        if (!sizes[sector])
            continue;
        next[sector] = members[row];
        members[row + 1] = members[row] + (gint32)sizes[sector];
        setup->sectors.end = sector + 1;
        row++;
    }
    for (gint64 i = 0; i < views; i++)
        members[next[sector_of[i]]++] = (gint32)i;
}

/* A wide detector has stripes too wide for the finest scale. */
static void choose_scales(Setup *setup, gint64 width)
{
    const double axis = setup->sectors.axis, reach = MAX(axis + 0.5, (double)width - 0.5 - axis);
    double step = MAX(reach / MOST_RADII, 1);

    /* Stripes are rings only about an axis that is on the detector, or nearly. */
    if (reach > 2 * (double)width || reach < BAND)
        return;
    do {
        setup->scales[setup->scale_count++] =
            (SoftScale){.radii = MIN((gint64)ceil(reach / step), MOST_RADII), .step = step};
        step *= COARSER;
    } while (setup->scale_count < MOST_SCALES && reach / step >= FEWEST_RADII);
}

static void describe(BfTask *task)
{
    const BfFormat *in = bf_input(task, 0);
    Setup *setup = bf_shared(task);
    g_autofree double *angles = turn_angles(task, in->height);

    require_sinograms(task);
    if (bf_failed(task))
        return;
    setup->sectors.axis = bf_is_set(task, "axis") ? bf_float(task, "axis") : (double)(in->width - 1) / 2;
    sort_into_sectors(task, setup, angles, in->height);
    choose_scales(setup, in->width);
    if (setup->filled < FEWEST_SECTORS)
        bf_warn_as(task, "rings-too-few-views",
                   "the views are too few or too alike to tell stripes from the sample, so the rings stay; give more "
                   "views, over a wider arc");
}

static gsize members_bytes(BfTask *task)
{
    return sizeof(gint32) * (((const Setup *)bf_shared(task))->filled + 1 + bf_output(task)->height);
}

static gsize memory(BfTask *task, const BfRegion *region G_GNUC_UNUSED, gint64 batch)
{
    const Setup *setup = bf_shared(task);
    const gint64 rows = 2 * setup->filled + 3 + 2L * NARROW_ROWS + DEFECT_ROWS + CHANGE_ROWS;
    gsize bytes = profiles_bytes(task, rows, batch) + members_bytes(task) + sizeof setup->places;

    for (int i = 0; i < setup->scale_count; i++)
        bytes += soft_scale_bytes(task, &setup->scales[i], batch);
    return bytes;
}

static void start(BfTask *task)
{
    const Setup *setup = bf_shared(task);
    State *state = bf_state(task);

    state->places = bf_hold(task, bf_table(task, setup->places, sizeof setup->places));
    state->members = bf_hold(task, bf_table(task, setup->members, members_bytes(task)));
    for (int i = 0; i < setup->scale_count; i++) {
        state->scales[i] = setup->scales[i];
        soft_scale_start(&state->scales[i], task);
    }
}

static void remove_stripes(BfTask *task)
{
    const Setup *setup = bf_shared(task);
    const State *state = bf_state(task);
    BfFrames *in = bf_in(task, 0), *soft = new_profiles(task, 1);
    const Defects defects = find_defects(task, DEFECT_SNR, DEFECT_RADIUS);
    Sectors sectors = setup->sectors;

    BF_LAUNCH(task, bf_kernel(task, NULL, "acquit_columns"), bf_grid_of(defects.marks),
              BF_AS_FRAMES(defects.statistics), BF_AS_FRAMES(defects.marks), BF_AS_FLOAT(sectors.axis));
    sectors.places = state->places;
    sectors.means = new_profiles(task, setup->filled);
    BF_LAUNCH(task, bf_kernel(task, NULL, "average_sectors"), bf_grid_of(sectors.means), BF_AS_FRAMES(in),
              BF_AS_FRAMES(defects.marks), BF_AS_BUFFER(state->members), BF_AS_FRAMES(sectors.means));
    bf_clear(task, soft);
    BfFrames *curvature = shared_curvature(task, &sectors),
             *narrow = find_narrow_stripes(task, &sectors, curvature, soft);
    for (int i = 0; i < setup->scale_count; i++)
        add_soft_stripes(task, &sectors, &state->scales[i], narrow, soft);
    /* The first search took the top of a soft stripe for a narrow one. */
    narrow = find_narrow_stripes(task, &sectors, curvature, soft);
    BF_LAUNCH(task, bf_kernel(task, NULL, "subtract_offsets"), bf_grid_of(in), BF_AS_FRAMES(in),
              BF_AS_FRAMES(defects.marks), BF_AS_FRAMES(narrow), BF_AS_FRAMES(soft), BF_AS_FRAMES(bf_out(task)));
}

static void process(BfTask *task)
{
    if (((const Setup *)bf_shared(task))->filled < FEWEST_SECTORS)
        bf_copy(task, bf_out(task), 0, bf_in(task, 0));
    else
        remove_stripes(task);
    report_change(task);
}

BF_FILTER(destripe_auto, .name = "destripe-auto",
          .summary = "Remove narrow, soft and defective stripes from sinograms of attenuation, with no setting",
          .kind = BF_FRAME, .properties = properties, .results = change_results, .kernel_file = "tomo/destripe-auto.cl",
          .batch = 64, .shared_size = sizeof(Setup), .state_size = sizeof(State), .describe = describe,
          .memory = memory, .start = start, .process = process);
