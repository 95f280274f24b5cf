#include "blemishes.h"

#include <math.h>

enum { SECTORS = 32, FEWEST_VIEWS = 16, WIDEST_STRIPE = 64, WIDEST_SPOT = 24, USUAL_FLATS = 10, FEWEST_ZINGERS = 3 };

static const float TO_SIGMA = 1.4826F;
/* In attenuation. Rounding to whole counts leaves less than the first two, and the last is --zingers' threshold. */
static const float LEAST_STRIPE = 0.004F, LEAST_FAINT = 0.0005F, LEAST_SPOT = 0.095F;
static const double FAINT_RATIO = 1.7;

/* One band, which one thread looks at. */
typedef struct {
    const float *values;
    const SortedView *order;
    gint64 views, columns, thickness;
    double axis;
    float noise_share; /* of a view's noise that is in every view, as it is in the flat or the mean */

    float *noise; /* of one sample in each column */
    float *means; /* a row for each sector of the views */
    gint64 sectors;
    Blemishes found;
} Band;

/* How far some columns stand above those on both sides, in the sectors. */
typedef struct {
    float low, median, high;
} Bump;

static const float *view_of(const Band *band, gint64 rank)
{
    return band->values + (gint64)band->order[rank].index * band->columns;
}

/* The value that has this rank; the others are reordered. */
static float ranked(float *values, gint64 count, gint64 rank)
{
    for (gint64 low = 0, high = count - 1; low < high;) {
        const float pivot = values[rank];
        gint64 end = low;
        values[rank] = values[high];
        for (gint64 i = low; i < high; i++) {
            const float value = values[i];
            values[i] = values[end];
            values[end] = value;
            /* Equal values go to either side in turn, or a level row would take quadratic time. */
            end += (value < pivot) | ((value == pivot) & i);
        }
        values[high] = values[end];
        values[end] = pivot;
        low = end <= rank ? end + 1 : low;
        high = end >= rank ? end - 1 : high;
    }
    return values[rank];
}

/* From second differences across the columns, in which neighbouring views differ by little but their noise. */
static void measure_noise(Band *band)
{
    float changes[SECTORS];

    for (gint64 x = 0; x < band->columns; x++) {
        const gint64 at = CLAMP(x, 1, band->columns - 2);
        for (gint64 i = 0; i < band->sectors; i++) {
            const gint64 rank = i * (band->views - 1) / band->sectors;
            const float *a = view_of(band, rank) + at, *b = view_of(band, rank + 1) + at;
            changes[i] = fabsf(a[-1] - b[-1] - 2 * (a[0] - b[0]) + a[1] - b[1]);
        }
        band->noise[x] = TO_SIGMA * ranked(changes, band->sectors, band->sectors / 2) / sqrtf(12);
    }
}

/* A median of so few values is at times far too low. */
static float noise_near(const Band *band, gint64 x)
{
    float sum = 0;

    for (gint64 i = x - 3; i <= x + 3; i++)
        sum += band->noise[CLAMP(i, 0, band->columns - 1)];
    return sum / 7;
}

static void average_sectors(Band *band)
{
    for (gint64 sector = 0; sector < band->sectors; sector++) {
        const gint64 first = sector * band->views / band->sectors, end = (sector + 1) * band->views / band->sectors;
        float *means = band->means + sector * band->columns;
        for (gint64 rank = first; rank < end; rank++) {
            const float *view = view_of(band, rank), share = 1.0F / (float)(end - first);
            for (gint64 x = 0; x < band->columns; x++)
                means[x] += share * view[x];
        }
    }
}

/* Columns `distance` to either side are the ground. */
static Bump bump_at(const Band *band, gint64 x, gint64 distance)
{
    const gint64 count = band->sectors, outliers = count / 8;
    float heights[SECTORS];

    if (x < distance || x + distance >= band->columns)
        return (Bump){0};
    for (gint64 i = 0; i < count; i++) {
        const float *at = band->means + i * band->columns + x;
        heights[i] = at[0] - (at[-distance] + at[distance]) / 2;
    }
    const float median = ranked(heights, count, count / 2), low = ranked(heights, count / 2, outliers);
    return (Bump){low, median, ranked(heights + count / 2, count - count / 2, count - count / 2 - 1 - outliers)};
}

/* The height that nearly all sectors reach, upwards if `sign` is 1 and downwards if it is -1. */
static float least_height(Bump bump, float sign)
{
    return sign > 0 ? bump.low : -bump.high;
}

static float most_height(Bump bump, float sign)
{
    return sign > 0 ? bump.high : -bump.low;
}

/* The bumps of one width, at every `stride` columns. Their ground is REACH places away. */
enum { REACH = 2 };

typedef struct {
    Bump *bumps;
    gint64 count, stride;
} Scale;

static Bump scale_at(const Scale *scale, gint64 place)
{
    return place >= 0 && place < scale->count ? scale->bumps[place] : (Bump){0};
}

/* A stripe is as high in every sector, and makes the ground on both sides a dip. A tube around the axis does too, but
 * it has its like on the other side; where the detector has no such side, the ground must be level. */
static float stripe_at(const Band *band, const Scale *scale, gint64 place)
{
    const Bump bump = scale->bumps[place];
    const float sign = bump.median > 0 ? 1 : -1, height = least_height(bump, sign);
    const gint64 x = place * scale->stride, opposite = lround((2 * band->axis - (double)x) / (double)scale->stride);
    const float left = -sign * scale_at(scale, place - REACH).median,
                right = -sign * scale_at(scale, place + REACH).median;
    const float noise = band->noise_share * noise_near(band, x) / sqrtf((float)scale->stride);

    if (height < fmaxf(LEAST_STRIPE, 7 * noise) || most_height(bump, sign) > 3 * height ||
        fmaxf(left, right) < height / 3 || fminf(left, right) < 0)
        return 0;
    if (opposite < 2L * REACH || opposite >= scale->count - 2L * REACH) {
        const float beyond =
            fmaxf(fabsf(scale_at(scale, place - 2L * REACH).median), fabsf(scale_at(scale, place + 2L * REACH).median));
        return scale->stride <= 2 && beyond < height / 10 && fmaxf(left, right) < 1.3F * fminf(left, right) ? height
                                                                                                            : 0;
    }
    for (gint64 i = opposite - REACH; i <= opposite + REACH; i++)
        if (sign * scale_at(scale, i).median > height / 2)
            return 0;
    return height;
}

static float spread_at(const Scale *scale, gint64 place)
{
    return scale_at(scale, place).high - scale_at(scale, place).low;
}

/* A column whose error varies far more than that of the columns near it, and of those across the axis. */
static float defect_at(const Band *band, const Scale *scale, gint64 x)
{
    const gint64 opposite = lround(2 * band->axis - (double)x);
    const float spread = spread_at(scale, x);
    float usual = LEAST_STRIPE;

    for (gint64 i = 3; i <= 6; i++)
        usual = fmaxf(usual, fmaxf(spread_at(scale, x - i), spread_at(scale, x + i)));
    for (gint64 i = -4; i <= 4; i++)
        usual = fmaxf(usual, spread_at(scale, opposite + i));
    return spread > 4 * usual && spread > 3 * fmaxf(spread_at(scale, x - 1), spread_at(scale, x + 1)) ? spread / 2 : 0;
}

static void measure_faint(Band *band, const Scale *scale)
{
    g_autofree float *heights = g_new(float, band->columns), *ratios = g_new(float, band->columns);

    /* The difference of neighbours has no curvature of the sample left. It has three times a column's variance. */
    for (gint64 x = 0; x < scale->count; x++) {
        heights[x] = TO_SIGMA * fabsf(scale_at(scale, x + 1).median - scale->bumps[x].median) / sqrtf(3);
        ratios[x] =
            heights[x] / fmaxf(fmaxf(band->noise_share * noise_near(band, x), spread_at(scale, x) / 8), LEAST_FAINT);
    }
    band->found.faint_height = ranked(heights, scale->count, scale->count / 2);
    band->found.faint_ratio = ranked(ratios, scale->count, scale->count / 2);
}

/* Averages each sector over about twice as many columns as before. */
static void blur_sectors(Band *band, gint64 distance)
{
    g_autofree float *row = g_new(float, band->columns);

    for (gint64 sector = 0; sector < band->sectors; sector++) {
        float *means = band->means + sector * band->columns;
        memcpy(row, means, sizeof(float) * band->columns);
        for (gint64 x = distance; x < band->columns - distance; x++)
            means[x] = (row[x - distance] + 2 * row[x] + row[x + distance]) / 4;
    }
}

static void find_stripes(Band *band)
{
    g_autofree Bump *bumps = g_new(Bump, band->columns);
    g_autofree gboolean *counted = g_new0(gboolean, band->columns);

    for (gint64 stride = 1; REACH * stride <= MIN(WIDEST_STRIPE, band->columns / 16); stride *= 2) {
        const Scale scale = {bumps, (band->columns - 1) / stride + 1, stride};
        if (stride > 1)
            blur_sectors(band, stride / 2);
        for (gint64 i = 0; i < scale.count; i++)
            bumps[i] = bump_at(band, i * stride, REACH * stride);
        if (stride == 1)
            measure_faint(band, &scale);
        for (gint64 i = 0; i < scale.count; i++) {
            const float height = fmaxf(stripe_at(band, &scale, i), stride == 1 ? defect_at(band, &scale, i) : 0);
            gboolean is_new = TRUE;
            for (gint64 x = MAX(i - REACH, 0) * stride; height > 0 && x < MIN((i + REACH) * stride, band->columns);
                 x++) {
                is_new &= !counted[x];
                counted[x] = TRUE;
            }
            band->found.stripes += height > 0 && is_new;
            band->found.stripe_height = fmax(band->found.stripe_height, height);
        }
    }
}

/* Whether a sample that is brighter than in the views beside it stands out of its row's changes, and is nothing in
 * the sample that has moved there. */
static gboolean is_zinger(const Band *band, gint64 rank, gint64 x, float excess)
{
    const float *view = view_of(band, rank), *beside[] = {view_of(band, rank - 1), view_of(band, rank + 1)};
    const double step = fmax(band->order[rank + 1].angle - band->order[rank].angle,
                             band->order[rank].angle - band->order[rank - 1].angle);
    const gint64 reach =
        2 + (gint64)(fmin(step * G_PI / 180, 1) * fmax(band->axis, (double)band->columns - band->axis));
    float changes[2 * WIDEST_SPOT + 1];
    gint64 count = 0;

    for (gint64 i = MAX(x - reach, 0); i <= MIN(x + reach, band->columns - 1); i++)
        if (MIN(beside[0][i], beside[1][i]) < view[x] + excess / 2)
            return FALSE;
    for (gint64 i = MAX(x - WIDEST_SPOT, 0); i <= MIN(x + WIDEST_SPOT, band->columns - 1); i++)
        changes[count++] = fabsf(view[i] - beside[i % 2][i]);
    return excess > 6 * TO_SIGMA * ranked(changes, count, count / 2) / (float)G_SQRT2;
}

static void count_zingers(Band *band)
{
    g_autofree float *least = g_new(float, band->columns);

    for (gint64 x = 0; x < band->columns; x++)
        least[x] = fmaxf(LEAST_SPOT / (float)band->thickness, 6 * fmaxf(band->noise[x], noise_near(band, x)));
    for (gint64 rank = 1; rank < band->views - 1; rank++) {
        const float *before = view_of(band, rank - 1), *view = view_of(band, rank), *after = view_of(band, rank + 1);
        for (gint64 x = 0; x < band->columns; x++) {
            const float excess = MIN(before[x], after[x]) - view[x];
            if (excess > least[x] && is_zinger(band, rank, x, excess)) {
                band->found.zingers++;
                x += WIDEST_SPOT;
            }
        }
    }
}

static void *look_at_band(void *data)
{
    Band *band = data;
    g_autofree float *noise = band->noise = g_new(float, band->columns);
    g_autofree float *means = band->means = g_new0(float, band->sectors * band->columns);

    measure_noise(band);
    average_sectors(band);
    find_stripes(band);
    count_zingers(band);
    return NULL;
}

static void look_at_bands(const Recipe *recipe, const Bands *bands, Blemishes *found)
{
    g_autofree SortedView *order = views_sorted(&recipe->views);
    const gint64 flats = recipe->scan->frames[FLATS].count;
    Band each[MOST_BANDS];
    GThread *threads[MOST_BANDS];

    for (gint64 i = 0; i < bands->count; i++) {
        each[i] = (Band){.values = bands->values + i * bands->views * bands->columns,
                         .order = order,
                         .views = bands->views,
                         .columns = bands->columns,
                         .thickness = bands->thickness,
                         /* Bands are not binned. */
                         .axis = (recipe_own_axis(recipe) + 0.5) * (double)recipe->bin - 0.5,
                         .noise_share = sqrtf(1.0F / (float)(flats ? flats : USUAL_FLATS) + 1.5F / (float)bands->views),
                         .sectors = MIN(bands->views - 1, SECTORS)};
        threads[i] = g_thread_try_new("blemishes", look_at_band, &each[i], NULL);
    }
    for (gint64 i = 0; i < bands->count; i++) {
        if (threads[i])
            g_thread_join(threads[i]);
        else
            look_at_band(&each[i]);
        found->stripes += each[i].found.stripes;
        found->zingers += each[i].found.zingers;
        found->stripe_height = fmax(found->stripe_height, each[i].found.stripe_height);
        found->faint_height = fmax(found->faint_height, each[i].found.faint_height);
        found->faint_ratio = fmax(found->faint_ratio, each[i].found.faint_ratio);
    }
}

gboolean find_blemishes(Session *session, const Recipe *recipe, const Bands *bands, Blemishes *found,
                        GError **error G_GNUC_UNUSED)
{
    Blemishes own = {0};

    if (bands->views >= FEWEST_VIEWS && bands->columns >= WIDEST_SPOT)
        look_at_bands(recipe, bands, &own);
    double agreed[] = {(double)own.stripes, own.stripe_height, own.faint_height, own.faint_ratio, (double)own.zingers};
    session_agree(session, agreed, G_N_ELEMENTS(agreed));
    *found = (Blemishes){
        .rings_needed = agreed[0] > 0 || agreed[3] > FAINT_RATIO,
        .zingers_needed = agreed[4] >= FEWEST_ZINGERS,
        .stripes = (gint64)agreed[0],
        .stripe_height = agreed[1],
        .faint_height = agreed[2],
        .faint_ratio = agreed[3],
        .zingers = (gint64)agreed[4],
        .zinger_rate = agreed[4] / (double)MAX(bands->count * bands->thickness * bands->views * bands->columns, 1)};
    return TRUE;
}
