#include "reference-means.h"

#include "common/wide-vectors.h"
#include "row-steps.h"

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

Blend blend_of_view(const Recipe *recipe, gint64 sets, gint64 view)
{
    const References *references = &recipe->references;
    /* A plain recipe keeps the places, but has no flats after the scan. */
    const double place = sets > 1 && references->places ? NUMBER_AT(references->places, view) : 0;

    return (Blend){(gint64)place, MIN((gint64)place + 1, sets - 1), (float)(place - floor(place)),
                   references->factors ? (float)NUMBER_AT(references->factors, view) : 1};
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

    for (int i = 0; i < (recipe->corrections.later_flats ? 3 : 2); i++) {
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
