/* In a parallel beam, views half a turn apart mirror each other about the axis. */
#include "geometry.h"

enum { PAIRS = 3, LARGEST = 512 };

/* Degrees, as for the axis. */
static const double WIDEST_SEAM = 20;

/* A view at any angle, from two. */
typedef struct {
    gint64 views[2];
    double way; /* from the first to the second */
} Blend;

/* Of the two views around the angle, or the last two before an end. */
static Blend blend_at(const SortedView *views, gint64 count, double angle)
{
    gint64 after = 1;

    while (after + 1 < count && views[after].angle < angle)
        after++;
    const double step = views[after].angle - views[after - 1].angle;
    const double way = step > 0 ? (angle - views[after - 1].angle) / step : 0;
    return (Blend){{(gint64)views[after - 1].index, (gint64)views[after].index}, CLAMP(way, -1, 2)};
}

/* A half turn has one pair, in the middle of its seam. */
static int choose_pairs(const Recipe *recipe, Blend blends[2 * PAIRS])
{
    const gint64 count = recipe->views.count;
    g_autofree SortedView *views = views_sorted(&recipe->views);
    const double first = views[0].angle, spare = MIN(views[count - 1].angle - first - 180, 180);
    const int pairs = spare < -WIDEST_SEAM ? 0 : spare < 20 ? 1 : PAIRS;

    for (gint64 pair = 0, own = 0; pair < pairs; pair++) {
        /* A view as it is has no double edges. */
        while (own + 1 < count && views[own + 1].angle <= first + spare * (double)pair / pairs)
            own++;
        const double angle = views[own].angle + MIN(spare, 0) / 2;
        blends[2 * pair] = blend_at(views, count, angle);
        blends[2 * pair + 1] = blend_at(views, count, angle + 180);
    }
    return pairs;
}

static Thumbnails blend_views(const Thumbnails *all, const GArray *indices, const Blend *blend)
{
    Thumbnails one = *all;

    one.count = 1;
    one.values = g_new0(float, one.width *one.height);
    for (guint i = 0; i < indices->len; i++) {
        const gint64 view = (gint64)NUMBER_AT(indices, i);
        const float weight = (float)(view == blend->views[0]   ? 1 - blend->way
                                     : view == blend->views[1] ? blend->way
                                                               : 0);
        for (gint64 k = 0; k < one.width * one.height; k++)
            one.values[k] += weight * thumbnail_at(all, i)[k];
    }
    return one;
}

typedef struct {
    const Thumbnails *views;
    const GArray *indices;
    const Blend *blends;
    double row;
    Line lines[PAIRS];
} Pairs;

static void compare_pair(gint64 pair, void *data)
{
    Pairs *pairs = data;
    g_auto(Thumbnails) a = blend_views(pairs->views, pairs->indices, &pairs->blends[2 * pair]),
                       b = blend_views(pairs->views, pairs->indices, &pairs->blends[2 * pair + 1]);

    pairs->lines[pair] = find_symmetry(&a, &b, LOOSE, pairs->row, NULL);
}

/* The surest pair, and those that agree with it on the tilt. */
static Line join_lines(const Line *lines, int count)
{
    Line best = NO_LINE;
    double weights = 0, sum = 0;

    for (int i = 0; i < count; i++)
        best = isnan(best.axis) || lines[i].tilt_error < best.tilt_error ? lines[i] : best;
    for (int i = 0; i < count; i++) {
        if (fabs(lines[i].tilt - best.tilt) < 4 * lines[i].tilt_error) {
            weights += pow(lines[i].tilt_error, -2);
            sum += lines[i].tilt * pow(lines[i].tilt_error, -2);
        }
    }
    if (weights > 0) {
        best.tilt = sum / weights;
        best.tilt_error = 1 / sqrt(weights);
    }
    return best;
}

gboolean measure_parallel_line(Session *session, const Recipe *recipe, Line *line, GError **error)
{
    Blend blends[2 * PAIRS];
    const int count = recipe->views.count < 4 ? 0 : choose_pairs(recipe, blends);
    g_autoptr(GArray) indices = numbers_new();
    g_auto(Thumbnails) views = {0};
    Recipe tilted = *recipe;

    *line = NO_LINE;
    if (count == 0)
        return TRUE;
    for (gint64 view = 0; view < recipe->views.count; view++) {
        gboolean wanted = FALSE;
        for (int i = 0; i < 2 * count; i++)
            wanted |= blends[i].views[0] == view || blends[i].views[1] == view;
        if (wanted)
            numbers_add(indices, (double)view);
    }
    tilted.straightening.tilt = 0;
    if (!read_thumbnails(session, &tilted, indices, LARGEST, LARGEST, &views, error))
        return FALSE;
    Pairs pairs = {&views, indices, blends, .row = recipe->straightening.row};
    run_at_once(count, compare_pair, &pairs);
    *line = join_lines(pairs.lines, count);
    return TRUE;
}
