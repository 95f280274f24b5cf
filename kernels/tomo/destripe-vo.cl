#include "beamflow.cl"
#include "tomo/destripe-change.cl"
#include "tomo/destripe-defects.cl"

/* As in destripe-vo.c. Row BANDS of a profile is the mean of the others. */
enum { BANDS = 16, ROWS = BANDS + 1, SCALES = 5, TAPS = 28, MOST_SORTED = 4096 };
constant int RADII[SCALES] = {2, 3, 5, 8, 16};

/* For kernels that work on each band, or else once on their mean. */
#define EACH_BAND(name)                                                                                                \
    BF_EACH_PIXEL(name);                                                                                               \
    const int band = by_band ? y : BANDS;                                                                              \
    if (y >= (by_band ? BANDS : 1))                                                                                    \
    return

/* ---- Sorting ---- */

/* A bitonic sort by the whole work-group. There is room up to the next power of two. */
void sort(local float *values, int count)
{
    const int item = get_local_id(0), items = get_local_size(0), room = 1 << (32 - clz(count - 1));

    for (int i = count + item; i < room; i += items)
        values[i] = INFINITY;
    for (int run = 2; run <= room; run *= 2)
        for (int gap = run / 2; gap > 0; gap /= 2) {
            const int partner = 2 * gap == run ? run - 1 : gap;
            barrier(CLK_LOCAL_MEM_FENCE);
            for (int pair = item; pair < room / 2; pair += items) {
                const int low = 2 * pair - (pair & (gap - 1)), high = low ^ partner;
                const float a = values[low], b = values[high];
                values[low] = a < b ? a : b;
                values[high] = a < b ? b : a;
            }
        }
    barrier(CLK_LOCAL_MEM_FENCE);
}

/* A work-group for each column. Of a very long one it takes evenly spread views. */
kernel void sort_columns(BF_IN(in), BF_IN(defects), BF_OUT(sorted), local float *values)
{
    const int x = get_group_id(0) % in_view.width, frame = get_group_id(0) / in_view.width, z = 0;
    const int views = in_view.height, count = min(views, (int)MOST_SORTED);

    for (int i = get_local_id(0); i < count; i += get_local_size(0))
        values[i] = mended(BF_ROW(in, frame, 0, count == views ? i : (long)i * views / MOST_SORTED), BF_FRAME(defects),
                           x, in_view.width);
    sort(values, count);
    for (int band = get_local_id(0); band < BANDS; band += get_local_size(0)) {
        const int first = band * count / BANDS, end = max((band + 1) * count / BANDS, first + 1);
        float sum = 0;
        for (int i = first; i < end; i++)
            sum += values[i];
        BF_AT(sorted, x, band) = sum / (end - first);
    }
    barrier(CLK_GLOBAL_MEM_FENCE);
    if (get_local_id(0) == 0) {
        float sum = 0;
        for (int band = 0; band < BANDS; band++)
            sum += BF_AT(sorted, x, band);
        BF_AT(sorted, x, BANDS) = sum / BANDS;
    }
}

/* A work-group for each row: the scatter from column to column, from the median third difference. */
kernel void measure_noise(BF_IN(profile), BF_OUT(noise), local float *values)
{
    const int y = get_group_id(0) % ROWS, frame = get_group_id(0) / ROWS, z = 0;
    const int count = min(profile_view.width, (int)MOST_SORTED);

    for (int i = get_local_id(0); i < count; i += get_local_size(0)) {
        const int x = (long)i * profile_view.width / count;
        values[i] = fabs(CLAMPED(profile, x + 2, y) - CLAMPED(profile, x - 1, y) -
                         3 * (CLAMPED(profile, x + 1, y) - BF_AT(profile, x, y)));
    }
    sort(values, count);
    if (get_local_id(0) == 0)
        BF_AT(noise, 0, y) = TO_SIGMA * values[count / 2] / sqrt(20.0f);
}

/* ---- Distinct stripes ---- */

/* The step to the next column, less the median step nearby: that leaves no slope and no curvature. */
kernel void find_steps(BF_IN(profile), BF_OUT(steps), int radius)
{
    BF_EACH_PIXEL(steps);
    const int last = profile_view.width - 2;
    float nearby[2 * LARGEST_RADIUS + 1];
    int count = 0;

    for (int i = max(x - radius, 0); i <= min(x + radius, last); i++)
        nearby[count++] = BF_AT(profile, i + 1, y) - BF_AT(profile, i, y);
    BF_AT(steps, x, y) = x > last ? 0 : BF_AT(profile, x + 1, y) - BF_AT(profile, x, y) - median_of(nearby, count);
}

/* Sums the steps in a window, and gives three sets of rows: how far the column stands above the
 * window's median, how rough the window is, and how much its halves differ. */
kernel void measure_bumps(BF_IN(steps), BF_OUT(bumps), int radius)
{
    BF_EACH_PIXEL(steps);
    float window[2 * LARGEST_RADIUS + 1];

    window[radius] = 0;
    for (int i = 1; i <= radius; i++) {
        window[radius - i] = window[radius - i + 1] - (x - i >= 0 ? BF_AT(steps, x - i, y) : 0);
        window[radius + i] = window[radius + i - 1] + CLAMPED(steps, x + i - 1, y);
    }
    BF_AT(bumps, x, 2 * ROWS + y) = fabs(median_of(window, radius) - median_of(window + radius + 1, radius));
    const float median = median_of(window, 2 * radius + 1);
    BF_AT(bumps, x, y) = -median;
    BF_AT(bumps, x, ROWS + y) = deviation_of(window, 2 * radius + 1, median);
}

/* A stripe lasts through all bands, or three in a row, and has level ground of one height on both
 * sides. An edge in the sample has not. Summed steps wander, so wider windows need higher stripes. */
kernel void pick_distinct(BF_IN(bumps), BF_IN(noise), BF_OUT(stripes), int radius, int by_band, BfProperties p)
{
    EACH_BAND(stripes);
    const int count = by_band ? 3 : BANDS, first = by_band ? clamp(y - 1, 0, BANDS - 3) : 0;
    float values[BANDS], medians[3];

    for (int set = 0; set < 3; set++) {
        for (int i = 0; i < count; i++)
            values[i] = BF_AT(bumps, x, set * ROWS + first + i);
        medians[set] = median_of(values, count);
    }
    const float doubt = max(max(medians[1], medians[2]), sqrt((float)radius) * BF_AT(noise, 0, band));
    BF_AT(stripes, x, band) = fabs(medians[0]) > p.snr * doubt ? medians[0] : 0;
}

/* ---- Faint stripes ---- */

kernel void high_pass(BF_IN(profile), global const float *taps, BF_OUT(details), int by_band)
{
    EACH_BAND(profile);
    const float centre = BF_AT(profile, x, band);
    float sums[SCALES] = {0};

    /* The taps of a high-pass filter sum to 0, so the centre's is implied. */
    for (int i = 1; i < TAPS; i++) {
        const float pair = (CLAMPED(profile, x - i, band) - centre) + (CLAMPED(profile, x + i, band) - centre);
        for (int scale = 0; scale < SCALES; scale++)
            sums[scale] += taps[scale * TAPS + i] * pair;
    }
    for (int scale = 0; scale < SCALES; scale++)
        BF_AT(details, x, scale * ROWS + band) = sums[scale];
}

/* The detail of the widest scale at which the row's scatter explains all that is nearby. */
kernel void pick_faint(BF_IN(details), BF_IN(noise), BF_OUT(stripes), int by_band)
{
    EACH_BAND(stripes);
    const float limit = 1.5f * BF_AT(noise, 0, band);
    float stripe = 0;

    for (int scale = 0; scale < SCALES; scale++) {
        float power = 0;
        for (int i = -RADII[scale]; i <= RADII[scale]; i++) {
            const float detail = CLAMPED(details, x + i, scale * ROWS + band);
            power += detail * detail;
        }
        if (power < limit * limit * (2 * RADII[scale] + 1))
            stripe = BF_AT(details, x, scale * ROWS + band);
    }
    BF_AT(stripes, x, band) = stripe;
}

/* ---- Applying them ---- */

kernel void subtract_stripes(BF_IN(stripes), BF_OUT(profile), int by_band)
{
    BF_EACH_PIXEL(profile);
    float sum = 0;

    if (y > 0)
        return;
    for (int band = 0; band < BANDS; band++)
        sum += BF_AT(profile, x, band) -= BF_AT(stripes, x, by_band ? band : BANDS);
    BF_AT(profile, x, BANDS) = sum / BANDS;
}

/* A sample changes as the two bands around its value have changed, so it needs no stored rank. */
kernel void equalize(BF_IN(in), BF_IN(defects), BF_IN(sorted), BF_IN(profile), BF_OUT(out))
{
    BF_EACH_PIXEL(out);
    const float value = mended(BF_ROW(in, frame, 0, y), BF_FRAME(defects), x, in_view.width);
    int band = 0;

    for (int step = BANDS / 2; step > 0; step /= 2)
        band += BF_AT(sorted, x, band + step) <= value ? step : 0;
    band = min(band, BANDS - 2);
    const float low = BF_AT(sorted, x, band), high = BF_AT(sorted, x, band + 1);
    const float share = high > low ? clamp((value - low) / (high - low), 0.0f, 1.0f) : 0;
    BF_AT(out, x, y) = value + mix(BF_AT(profile, x, band) - low, BF_AT(profile, x, band + 1) - high, share);
}
