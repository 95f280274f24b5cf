#include "on-host.h"

#include "common/wide-vectors.h"

#include <float.h>

enum { LOCKS = 64 };

/* Doubles add camera counts exactly, so the order in which the threads come changes nothing. */
typedef struct {
    const GArray *sets;
    gint64 width, size;
    float top;
    double *sums;
    GMutex locks[LOCKS];
} Sums;

static const GArray *sets_of(const Recipe *recipe, Role role)
{
    return role == FLATS ? recipe->references.sets : NULL;
}

gint64 count_sets(const Recipe *recipe, Role role)
{
    return sets_of(recipe, role) ? (gint64)numbers_quantile(sets_of(recipe, role), 1) + 1 : 1;
}

static gint64 set_of(const Sums *sums, gint64 index)
{
    return sums->sets ? (gint64)NUMBER_AT(sums->sets, index) : 0;
}

WITH_WIDE_VECTORS static void add_row(gint64 index, gint64 y, const float *values, void *data)
{
    Sums *sums = data;
    double *row = sums->sums + set_of(sums, index) * sums->size + y * sums->width;
    const float top = sums->top;

    g_mutex_lock(&sums->locks[y % LOCKS]);
    for (gint64 x = 0; x < sums->width; x++)
        row[x] += unmasked(values[x], top);
    g_mutex_unlock(&sums->locks[y % LOCKS]);
}

gboolean read_means(Session *session, const Recipe *recipe, Role role, const GArray *rows, float *means, GError **error)
{
    const Scan *scan = recipe->scan;
    const GArray *kept = recipe->references.kept[role];
    const gint64 size = (rows ? rows->len : scan->rows) * scan->columns, sets = count_sets(recipe, role),
                 count = kept ? kept->len : scan->frames[role].count;

    if (!count) {
        for (gint64 i = 0; i < size; i++)
            means[i] = (float)scan->dark_level;
        return TRUE;
    }
    g_autofree double *all = zeros_try_new(sets * size);
    g_autofree gint64 *members = g_new0(gint64, sets);
    Sums sums = {sets_of(recipe, role), scan->columns, size, masked_from(recipe), .sums = all};

    if (!all)
        return tomo_fail(error, BF_ERROR_MEMORY, "there is no host memory to average the %s", role_names[role]);
    if (!frames_visit_rows(session, &scan->frames[role], role_names[role], kept, rows, add_row, &sums, error))
        return FALSE;
    for (gint64 i = 0; i < count; i++)
        members[set_of(&sums, i)]++;
    for (gint64 set = 0; set < sets; set++)
        for (gint64 i = set * size; i < (set + 1) * size; i++)
            means[i] = (float)all[i] / (float)members[set];
    return TRUE;
}

WITH_WIDE_VECTORS static void mark_row(float *beam, gint64 width)
{
    enum { REACH = 4 };
    g_autofree float *padded = g_new(float, width + 2L * REACH);
    float *row = memcpy(padded + REACH, beam, sizeof(float) * width);

    for (gint64 i = 0; i < REACH; i++) {
        row[-1 - i] = row[i];
        row[width + i] = row[width - 1 - i];
    }
    for (gint64 x = 0; x < width; x++) {
        float left = 0, right = 0;
        for (int distance = 1; distance <= REACH; distance++) {
            left = MAX(row[x - distance], left);
            right = MAX(row[x + distance], right);
        }
        const float least = 0.02F * MIN(left, right);
        beam[x] = (row[x] > least) & (row[x] < INFINITY) ? row[x] : NAN;
    }
}

void mark_dead(float *beam, gint64 width)
{
    mark_row(beam, width);
}

/* A series, because logf() makes no vector loop. With m between the roots of 1/2 and of 2, and s = (m - 1) / (m + 1),
 * ln m = 2 (s + s³/3 + s⁵/5 + ...), of which five terms give a float's precision. */
WITH_WIDE_VECTORS static void sum_series(float *values, gint64 count)
{
    enum { FRACTION_BITS = 23, ROOT_OF_HALF = 0x3F3504F3, NOT_A_NUMBER = 0x7FC00000 };

    for (gint64 i = 0; i < count; i++) {
        union {
            float value;
            guint32 bits;
        } m = {values[i]}, result;
        const gboolean is_good = (m.value >= FLT_MIN) & (m.value < INFINITY);
        const gint32 exponent = (gint32)(m.bits - ROOT_OF_HALF) >> FRACTION_BITS;

        m.bits -= (guint32)exponent << FRACTION_BITS;
        const float s = (m.value - 1) / (m.value + 1), t = s * s;
        result.value = -((float)exponent * (float)G_LN2 +
                         s * (2 + t * (2.0F / 3 + t * (2.0F / 5 + t * (2.0F / 7 + t * (2.0F / 9))))));
        result.bits |= is_good ? 0 : NOT_A_NUMBER;
        values[i] = result.value;
    }
}

void take_logarithms(float *values, gint64 count)
{
    sum_series(values, count);
}

/* Most rows and most blocks of them are whole, which a vector loop tells. */
WITH_WIDE_VECTORS static gint64 next_gap(const float *row, gint64 first, gint64 width)
{
    enum { BLOCK = 64 };

    for (; first + BLOCK <= width; first += BLOCK) {
        int finite = 0;
        for (int i = 0; i < BLOCK; i++)
            finite += fabsf(row[first + i]) < INFINITY;
        if (finite < BLOCK)
            break;
    }
    while (first < width && isfinite(row[first]))
        first++;
    return first;
}

Gaps repair_row(float *row, gint64 width)
{
    Gaps gaps = {0};

    for (gint64 first, end = 0; (first = next_gap(row, end, width)) < width;) {
        for (end = first; end < width && !isfinite(row[end]);)
            end++;
        const float left = first > 0     ? row[first - 1]
                           : end < width ? row[end]
                                         : 0,
                    right = end < width ? row[end] : left;
        for (gint64 x = first; x < end; x++)
            row[x] = left + (right - left) * (float)(x - first + 1) / (float)(end - first + 1);
        gaps = (Gaps){gaps.samples + end - first, MAX(gaps.widest, end - first)};
    }
    return gaps;
}
