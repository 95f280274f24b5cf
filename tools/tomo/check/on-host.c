#include "on-host.h"

#include "common/wide-vectors.h"

#include <float.h>

/* Doubles add camera counts exactly, so the order in which the threads come changes nothing. */
typedef struct {
    gint64 width, rows;
    float top;
    double *sums;
    gint64 *members; /* of each mean */
    GMutex *locks;   /* for each row of each */
} Means;

/* Where the frames of one role go. */
typedef struct {
    const Means *means;
    gint64 first;
    const GArray *sets;
} Target;

gint64 count_sets(const Recipe *recipe)
{
    const GArray *sets = recipe->references.sets;
    return sets ? (gint64)numbers_quantile(sets, 1) + 1 : 1 + recipe->corrections.later_flats;
}

WITH_WIDE_VECTORS static void add_row(gint64 index, gint64 y, const float *values, void *data)
{
    const Target *target = data;
    const Means means = *target->means;
    const gint64 mean = target->first + (target->sets ? (gint64)NUMBER_AT(target->sets, index) : 0),
                 row = mean * means.rows + y;
    double *sums = means.sums + row * means.width;

    g_mutex_lock(&means.locks[row]);
    for (gint64 x = 0; x < means.width; x++)
        sums[x] += unmasked(values[x], means.top);
    if (y == 0)
        means.members[mean]++;
    g_mutex_unlock(&means.locks[row]);
}

static gboolean add_references(Session *session, const Recipe *recipe, const GArray *rows, const Means *means,
                               GError **error)
{
    const Role roles[] = {DARKS, recipe->references.first, FLATS_AFTER};
    Target targets[G_N_ELEMENTS(roles)];
    Visit visits[G_N_ELEMENTS(roles)];
    int count = 0;

    for (int i = 0; i < 2 + recipe->corrections.later_flats; i++) {
        const Role role = roles[i];
        const Frames *frames = &recipe->scan->frames[role];
        targets[i] = (Target){means, i, role == FLATS ? recipe->references.sets : NULL};
        if (frames->count)
            visits[count++] = (Visit){frames, role_names[role],       recipe->references.kept[role],
                                      rows,   .row_visitor = add_row, .data = &targets[i]};
    }
    return !count || frames_visit_all(session, visits, count, error);
}

float *read_means(Session *session, const Recipe *recipe, const GArray *rows, GError **error)
{
    const Scan *scan = recipe->scan;
    const gint64 height = rows ? rows->len : scan->rows, size = height * scan->columns, count = 1 + count_sets(recipe);
    g_autofree float *values = floats_try_new(count * size);
    g_autofree double *sums = zeros_try_new(count * size);
    g_autofree gint64 *members = g_new0(gint64, count);
    g_autofree GMutex *locks = g_new(GMutex, count * height);

    if (!values || !sums) {
        tomo_fail(error, BF_ERROR_MEMORY, "there is no host memory to average the flats and darks");
        return NULL;
    }
    for (gint64 i = 0; i < count * height; i++)
        g_mutex_init(&locks[i]);
    const gboolean ok = add_references(
        session, recipe, rows, &(Means){scan->columns, height, masked_from(recipe), sums, members, locks}, error);
    for (gint64 i = 0; i < count * height; i++)
        g_mutex_clear(&locks[i]);
    for (gint64 mean = 0; ok && mean < count; mean++)
        for (gint64 i = mean * size; i < (mean + 1) * size; i++)
            values[i] = members[mean] ? (float)sums[i] / (float)members[mean] : (float)scan->dark_level;
    return ok ? g_steal_pointer(&values) : NULL;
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
