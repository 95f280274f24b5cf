/* What the numbers in the names of a scan's files tell: copies, gaps, order, and where flats were taken. */
#include "common/angles.h"
#include "common/names.h"
#include "layout.h"
#include "series.h"

/* The file of each frame, or NULL unless each has its own. */
static GPtrArray *files_of(const Frames *frames)
{
    int code;
    g_autoptr(GPtrArray) all = frames->path ? list_names(frames->path, &code) : g_ptr_array_new();
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(g_free);

    for (guint i = all->len; i-- > 0;)
        if (!is_image_file(all->pdata[i]))
            g_ptr_array_remove_index_fast(all, i);
    sort_names(all);
    if (!frames->indices && all->len != frames->count)
        return NULL;
    for (guint i = 0; i < frames->count; i++)
        g_ptr_array_add(files,
                        g_path_get_basename(all->pdata[frames->indices ? (guint)NUMBER_AT(frames->indices, i) : i]));
    return files->len > 1 ? g_steal_pointer(&files) : NULL;
}

void drop_copies(Search *search, Frames *frames)
{
    g_autoptr(GPtrArray) files = files_of(frames);
    g_autoptr(GHashTable) copies = files ? find_copies(files) : NULL;
    const char *first = NULL;

    if (!copies || g_hash_table_size(copies) == 0)
        return;
    frames->indices = numbers_new();
    for (guint i = 0; i < files->len; i++) {
        if (!g_hash_table_contains(copies, files->pdata[i]))
            numbers_add(frames->indices, i);
        else if (!first)
            first = files->pdata[i];
    }
    frames->count = frames->indices->len;
    session_warn(search->session, "stray-files",
                 "left out %u of the files in %s as copies of others, such as %s; remove them",
                 g_hash_table_size(copies), frames->path, first);
}

/* The number that is `back` before the last in the name; NAN if there is none. */
static double number_in(const char *name, int back)
{
    const char *end = strrchr(name, '.'), *start = end;

    for (; back >= 0; back--) {
        for (end = start; end > name && !g_ascii_isdigit(end[-1]);)
            end--;
        for (start = end; start > name && g_ascii_isdigit(start[-1]);)
            start--;
        if (start > name + 1 && start < end && start[-1] == '.' && g_ascii_isdigit(start[-2]))
            for (start--; start > name && g_ascii_isdigit(start[-1]);)
                start--;
    }
    g_autofree char *text = g_strndup(start, end - start);
    return *text ? g_ascii_strtod(text, NULL) : NAN;
}

static GArray *numbers_in(const GPtrArray *files, int back)
{
    GArray *numbers = numbers_new();

    for (guint i = 0; i < files->len; i++)
        numbers_add(numbers, number_in(files->pdata[i], back));
    return numbers;
}

/* A counter's values: whole, all different, and mostly in one step. */
typedef struct {
    GArray *values;
    double first, step;
    gint64 span; /* steps from the first to the last, and one */
} Counter;

static gint64 greatest_divisor(gint64 a, gint64 b)
{
    return b ? greatest_divisor(b, a % b) : a;
}

static gboolean take_counter(GArray *values, Counter *counter)
{
    const double first = numbers_quantile(values, 0), last = numbers_quantile(values, 1);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_double_hash, g_double_equal);
    gint64 step = 0;

    for (guint i = 0; i < values->len; i++) {
        const double *value = &NUMBER_AT(values, i);
        if (*value != floor(*value) || *value > 1e15 || !g_hash_table_add(seen, (void *)value))
            return FALSE;
        step = greatest_divisor((gint64)(*value - first), step);
    }
    *counter = (Counter){values, first, (double)step, (gint64)(last - first) / MAX(step, 1) + 1};
    return counter->span < 2L * values->len;
}

static gint64 turn_of(const Counter *counter, double value)
{
    return lround((value - counter->first) / counter->step);
}

/* `read` does not warn of gaps in the numbering of frames that are picked one by one. */
static void accept_gaps(Frames *frames)
{
    if (frames->indices)
        return;
    frames->indices = numbers_new();
    for (gint64 i = 0; i < frames->count; i++)
        numbers_add(frames->indices, (double)i);
}

/* Flats and darks that were taken meanwhile may have had the numbers that the projections lack. */
static void mark_references(Search *search, const Counter *counter, const gboolean *is_view, gboolean *taken)
{
    for (Role role = FLATS; role <= DARKS; role++) {
        Frames *frames = &search->scan->frames[role];
        g_autoptr(GPtrArray) files = files_of(frames);
        g_autoptr(GArray) values = files ? numbers_in(files, 0) : numbers_new(), places = numbers_new();
        gboolean between = FALSE;

        for (guint i = 0; i < values->len && !isnan(NUMBER_AT(values, i)); i++) {
            const gint64 turn = turn_of(counter, NUMBER_AT(values, i));
            gint64 before = 0;
            if (turn >= 0 && turn < counter->span && is_view[turn])
                break;
            for (gint64 earlier = 0; earlier < MIN(turn, counter->span); earlier++)
                before += is_view[earlier];
            numbers_add(places, (double)before);
            between |= before > 0;
        }
        for (guint i = 0; places->len == values->len && i < values->len; i++)
            if (NUMBER_AT(values, i) > counter->first && turn_of(counter, NUMBER_AT(values, i)) < counter->span)
                taken[turn_of(counter, NUMBER_AT(values, i))] = TRUE;
        if (between && places->len == values->len)
            accept_gaps(frames);
        if (role == FLATS && between && places->len == values->len && !search->scan->frames[FLATS_AFTER].count &&
            !frames->places)
            frames->places = g_steal_pointer(&places);
    }
}

/* For each file, its view among all that were taken. Returns their number. */
static gint64 count_views(Search *search, const Counter *counter, GArray *views, GArray *missing)
{
    g_autofree gboolean *is_view = g_new0(gboolean, counter->span), *taken = g_new0(gboolean, counter->span);
    g_autofree gint64 *view_at = g_new0(gint64, counter->span);
    gint64 count = 0;

    for (guint i = 0; i < counter->values->len; i++)
        is_view[turn_of(counter, NUMBER_AT(counter->values, i))] = TRUE;
    mark_references(search, counter, is_view, taken);
    for (gint64 turn = 0; turn < counter->span; turn++) {
        view_at[turn] = count;
        count += !taken[turn];
        if (!taken[turn] && !is_view[turn])
            numbers_add(missing, counter->first + (double)turn * counter->step);
    }
    for (guint i = 0; i < counter->values->len; i++)
        numbers_add(views, (double)view_at[turn_of(counter, NUMBER_AT(counter->values, i))]);
    return count;
}

/* Whether each name holds its angle, but for the sign and rounding. */
static gboolean names_agree(const GArray *named, const GArray *angles)
{
    for (guint i = 0; i < named->len; i++)
        if (!(fabs(NUMBER_AT(named, i) - fabs(NUMBER_AT(angles, i))) < 0.51))
            return FALSE;
    return TRUE;
}

static void take_file_angles(Scan *scan, GArray *angles, const char *origin)
{
    g_clear_pointer(&scan->angles, g_array_unref);
    scan->angles = g_array_ref(angles);
    if (!scan->angles_origin)
        scan->angles_origin = g_strdup(origin);
}

/* The files are read by their first number, but were taken in the order of their counter. */
static void follow_order(Search *search, const GPtrArray *files, GArray *by_counter)
{
    Scan *scan = search->scan;
    g_autoptr(GArray) named = numbers_in(files, 1);
    const double span = numbers_quantile(named, 1) - numbers_quantile(named, 0);

    if (scan->angles && scan->angles->len == named->len && names_agree(named, scan->angles))
        return;
    if (!scan->angles && lacks_angles(search) && span > 90 && span <= 360 && names_agree(named, named)) {
        take_file_angles(scan, named, "the files' names");
        session_warn(
            search->session, "file-order",
            "the files are not in the order of their counter, and the number before it in names such as %s is taken "
            "for the angle; if it is not, give --angles in the counter's order",
            (char *)files->pdata[1]);
        return;
    }
    if (!names_agree(named, by_counter))
        session_warn(search->session, "file-order",
                     "the order of the files is in doubt: names such as %s have two numbers, and the angles are taken "
                     "to follow the last, as a counter; if they do not, rename the files",
                     (char *)files->pdata[1]);
    take_file_angles(scan, by_counter, "even steps by the files' counter");
}

/* ESRF's flats are named refNNNN_VVVV, after the view at which they were taken. */
static void place_named_flats(Search *search)
{
    Frames *flats = &search->scan->frames[FLATS];
    g_autoptr(GPtrArray) files = flats->places || search->scan->frames[FLATS_AFTER].count ? NULL : files_of(flats);

    if (!files)
        return;
    g_autoptr(GArray) views = numbers_in(files, 0);
    for (guint i = 0; i < views->len; i++)
        if (!g_regex_match_simple("ref(\\d+_|HST)\\d+\\.\\w+$", files->pdata[i], G_REGEX_RAW, 0))
            return;
    if (numbers_quantile(views, 1) > (double)search->scan->views / 2 &&
        numbers_quantile(views, 1) <= (double)search->scan->views + 1)
        flats->places = g_steal_pointer(&views);
}

void follow_names(Search *search)
{
    Scan *scan = search->scan;
    Frames *projections = &scan->frames[PROJECTIONS];
    g_autoptr(GPtrArray) files = files_of(projections);
    g_autoptr(GArray) last = files ? numbers_in(files, 0) : NULL, before = files ? numbers_in(files, 1) : NULL;
    g_autoptr(GArray) views = numbers_new(), missing = numbers_new(), angles = numbers_new();
    gboolean in_order = TRUE;
    Counter counter;

    place_named_flats(search);
    if (files && scan->frames[FLATS].places)
        accept_gaps(&scan->frames[FLATS]);
    if (!files || !(take_counter(last, &counter) || take_counter(before, &counter)))
        return;
    const gint64 count = count_views(search, &counter, views, missing);
    for (guint i = 0; i < views->len; i++) {
        const gint64 view = (gint64)NUMBER_AT(views, i);
        in_order &= i == 0 || view > (gint64)NUMBER_AT(views, i - 1);
        numbers_add(angles,
                    scan->angles && scan->angles->len == count
                        ? NUMBER_AT(scan->angles, view)
                        : even_angle(given_or(search->options->arc, 180), view, count, search->options->endpoint));
    }
    /* An angle for each file that is there needs no mending, and a list of any other length is refused later. */
    const gboolean fits = !scan->angles || scan->angles->len == count;
    if (counter.span > scan->views)
        accept_gaps(projections);
    if (missing->len) {
        g_autofree char *list = numbers_text(missing);
        session_warn(search->session, "files-missing", "the numbering has a gap: %s lacks the files numbered %s%s",
                     projections->path, list,
                     fits ? ". The others keep their angles; if none is missing, give --angles with one for each file"
                          : "; see whether they were lost");
    }
    if (fits && !in_order)
        follow_order(search, files, angles);
    else if (fits && missing->len)
        take_file_angles(scan, angles, "even steps by the files' counter");
}
