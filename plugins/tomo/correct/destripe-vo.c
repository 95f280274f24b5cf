/* After Vo, Atwood and Drakopoulos: defective columns are interpolated, and then large and small
 * stripes are found in the sorted columns. Those are first averaged into a few bands of ranks, which
 * leaves time for smoothers that keep slopes and edges. docs/rings.md has the steps. */
#include "common/spectra.h"
#include "destripe.h"

#include <math.h>

static const BfProperty properties[] = {
    BF_FLOAT("snr", 3, 1, 1000, "How far a defect or a large stripe must stand out; less finds more"),
    BF_UINT("size", 61, 9, 255, "Columns in the window for large stripes, which are less than half as wide"),
    {0},
};

/* The kernels have these too. Below its bands, a profile has a row with their mean. */
enum { BANDS = 16, ROWS = BANDS + 1, SCALES = 5, TAPS = 28, MOST_SORTED = 4096 };
static const int RADII[SCALES] = {2, 3, 5, 8, 16};

typedef struct {
    BfFrames *profile, *noise;
    BfFrames *stripes, *work; /* scratch of ROWS and of SCALES * ROWS rows */
    BfFrames *taps;
} Destriping;

/* For each scale, a Gaussian high-pass filter applied twice, so that it is blind to cubics. */
static void start(BfTask *task)
{
    float taps[SCALES][TAPS];

    for (int scale = 0; scale < SCALES; scale++) {
        double wide[TAPS], narrow_sum = -1, wide_sum = -1;
        for (int i = 0; i < TAPS; i++) {
            wide[i] = exp(-pow(1.25 * i / RADII[scale], 2));
            wide_sum += 2 * wide[i];
            narrow_sum += 2 * wide[i] * wide[i];
        }
        for (int i = 0; i < TAPS; i++)
            taps[scale][i] = (float)(wide[i] / wide_sum - 2 * wide[i] * wide[i] / narrow_sum);
    }
    *(BfFrames **)bf_state(task) = bf_hold(task, bf_table(task, taps, sizeof taps));
}

static gsize memory(BfTask *task, const BfRegion *region G_GNUC_UNUSED, gint64 batch)
{
    return profiles_bytes(task, (4 + SCALES) * ROWS + DEFECT_ROWS + CHANGE_ROWS, batch);
}

static gsize sorting_bytes(gint64 length)
{
    return sizeof(float) * power_of_two(MIN(length, MOST_SORTED));
}

static BfGrid grid_of_rows(const BfFrames *frames, gint64 rows)
{
    return bf_grid(frames->width, rows, frames->count);
}

static void measure_noise(BfTask *task, const Destriping *d)
{
    BF_LAUNCH(task, bf_kernel(task, NULL, "measure_noise"), group_for_each(task, ROWS * d->profile->count),
              BF_AS_FRAMES(d->profile), BF_AS_FRAMES(d->noise), BF_AS_LOCAL(sorting_bytes(d->profile->width)));
}

static void subtract_stripes(BfTask *task, const Destriping *d, gboolean by_band)
{
    BF_LAUNCH(task, bf_kernel(task, NULL, "subtract_stripes"), grid_of_rows(d->profile, 1), BF_AS_FRAMES(d->stripes),
              BF_AS_FRAMES(d->profile), BF_AS_INT(by_band));
}

/* The trend follows all that changes more slowly than within `trend` columns, so soft stripes need more. */
static void remove_distinct(BfTask *task, const Destriping *d, gint64 radius, gint64 trend, gboolean by_band)
{
    const BfGrid bands = grid_of_rows(d->profile, BANDS);

    BF_LAUNCH(task, bf_kernel(task, NULL, "find_steps"), bands, BF_AS_FRAMES(d->profile), BF_AS_FRAMES(d->stripes),
              BF_AS_INT(trend));
    BF_LAUNCH(task, bf_kernel(task, NULL, "measure_bumps"), bands, BF_AS_FRAMES(d->stripes), BF_AS_FRAMES(d->work),
              BF_AS_INT(radius));
    BF_LAUNCH(task, bf_kernel(task, NULL, "pick_distinct"), grid_of_rows(d->profile, by_band ? BANDS : 1),
              BF_AS_FRAMES(d->work), BF_AS_FRAMES(d->noise), BF_AS_FRAMES(d->stripes), BF_AS_INT(radius),
              BF_AS_INT(by_band), BF_AS_PROPERTIES);
    subtract_stripes(task, d, by_band);
}

static void remove_faint(BfTask *task, const Destriping *d, gboolean by_band)
{
    const BfGrid grid = grid_of_rows(d->profile, by_band ? BANDS : 1);

    measure_noise(task, d);
    BF_LAUNCH(task, bf_kernel(task, NULL, "high_pass"), grid, BF_AS_FRAMES(d->profile), BF_AS_BUFFER(d->taps),
              BF_AS_FRAMES(d->work), BF_AS_INT(by_band));
    BF_LAUNCH(task, bf_kernel(task, NULL, "pick_faint"), grid, BF_AS_FRAMES(d->work), BF_AS_FRAMES(d->noise),
              BF_AS_FRAMES(d->stripes), BF_AS_INT(by_band));
    subtract_stripes(task, d, by_band);
}

static void process(BfTask *task)
{
    BfFrames *in = bf_in(task, 0), *sorted = new_profiles(task, ROWS);
    BfFrames *defects = find_defects(task, bf_float(task, "snr"), bf_int(task, "size") / 2).marks;
    const Destriping d = {new_profiles(task, ROWS), bf_new_shaped(task, in->count, 1, ROWS, 1),
                          new_profiles(task, ROWS), new_profiles(task, (gint64)SCALES * ROWS),
                          *(BfFrames **)bf_state(task)};
    const gint64 largest = bf_int(task, "size") / 2, middling = MIN(largest, 12);

    BF_LAUNCH(task, bf_kernel(task, NULL, "sort_columns"), group_for_each(task, in->width * in->count),
              BF_AS_FRAMES(in), BF_AS_FRAMES(defects), BF_AS_FRAMES(sorted), BF_AS_LOCAL(sorting_bytes(in->height)));
    bf_copy(task, d.profile, 0, sorted);
    measure_noise(task, &d);
    remove_distinct(task, &d, 2, 2, FALSE);
    remove_distinct(task, &d, 4, 3, FALSE);
    remove_distinct(task, &d, middling, 3, FALSE);
    remove_distinct(task, &d, largest, 4, FALSE);
    remove_distinct(task, &d, largest, largest, FALSE);
    remove_distinct(task, &d, middling, middling, FALSE);
    remove_distinct(task, &d, 4, 3, TRUE);
    remove_faint(task, &d, FALSE);
    remove_faint(task, &d, TRUE);
    BF_LAUNCH(task, bf_kernel(task, NULL, "equalize"), bf_grid_of(in), BF_AS_FRAMES(in), BF_AS_FRAMES(defects),
              BF_AS_FRAMES(sorted), BF_AS_FRAMES(d.profile), BF_AS_FRAMES(bf_out(task)));
    report_change(task);
}

BF_FILTER(destripe_vo, .name = "destripe-vo",
          .summary = "Remove dead, large and small stripes from sinograms of attenuation, by sorting", .kind = BF_FRAME,
          .properties = properties, .results = change_results, .kernel_file = "tomo/destripe-vo.cl",
          .state_size = sizeof(BfFrames *), .describe = require_real_planes, .memory = memory, .start = start,
          .process = process);
