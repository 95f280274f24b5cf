/* Scans in folders: subfolders or prefixes whose names, counts and brightness tell the roles apart. */
#include "angles.h"
#include "common/names.h"
#include "layout.h"
#include "series.h"

static guint count_kind(const GArray *all, Kind kind)
{
    guint count = 0;

    for (guint i = 0; i < all->len; i++)
        count += g_array_index(all, Series, i).kind == kind;
    return count;
}

static gboolean take_role(Search *search, const GArray *all, Kind kind, Role role, GError **error)
{
    Frames *frames = &search->scan->frames[role];

    for (guint i = 0; i < all->len && lacks(search, role); i++) {
        const Series *series = &g_array_index(all, Series, i);
        if (series->kind == kind && frames->path)
            return tomo_fail(error, BF_ERROR_PIPELINE, "both %s and %s may be the %s; say which with --%s",
                             frames->path, series->path, role_names[role], role_names[role]);
        if (series->kind == kind)
            frames->path = g_strdup(series->path);
    }
    return TRUE;
}

gboolean is_angle_file(const char *name)
{
    return has_ending(name, (const char *const[]){".txt", ".csv", ".dat", NULL}) &&
           g_regex_match_simple("(^|[^a-z])(angles?|thetas?)([^a-z].*)?\\.(txt|csv|dat)$", name,
                                G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

static gboolean take_angle_file(Search *search, const char *folder, const GPtrArray *names, GError **error)
{
    const char *found = NULL;

    for (guint i = 0; i < names->len && lacks_angles(search); i++) {
        const char *name = names->pdata[i];
        if (is_angle_file(name)) {
            if (found)
                return tomo_fail(error, BF_ERROR_PIPELINE,
                                 "both %s and %s in %s may be the angles; say which with --angles", found, name,
                                 folder);
            found = name;
        }
    }
    if (!found)
        return TRUE;
    search->scan->angles_origin = g_build_filename(folder, found, NULL);
    search->scan->angles = angles_load(search->scan->angles_origin, error);
    return search->scan->angles != NULL;
}

/* A NeXus master file goes before the HDF5 files that it links to. */
static GPtrArray *scan_files(const GPtrArray *names)
{
    static const char *const endings[][4] = {{".nxs", ".nx"}, {".h5", ".hdf5", ".hdf"}};
    GPtrArray *files = g_ptr_array_new();

    for (gsize kind = 0; kind < G_N_ELEMENTS(endings) && files->len == 0; kind++)
        for (guint i = 0; i < names->len; i++)
            if (has_ending(names->pdata[i], endings[kind]))
                g_ptr_array_add(files, names->pdata[i]);
    return files;
}

/* Of no frames, if they cannot be read. */
static Frames measured(Search *search, const Series *series)
{
    Frames frames = {.path = series->path};

    if (!frames_measure(search->session, &frames, "frames", NULL))
        frames.count = 0;
    return frames;
}

/* A series with many more frames than any other is the projections, whatever the sample is called. */
static void find_projections_by_count(Search *search, GArray *all)
{
    Series *largest = NULL;
    gint64 most = 0, second = 0;

    for (guint i = 0; i < all->len; i++) {
        Series *series = &g_array_index(all, Series, i);
        const gint64 count = series->kind == NAMED_RESULTS ? 0 : measured(search, series).count;
        second = MAX(second, MIN(count, most));
        largest = count > most ? series : largest;
        most = MAX(most, count);
    }
    if (largest && most >= 16 && most >= 3 * second)
        largest->kind = NAMED_PROJECTIONS;
}

/* The mean and the spread of the middle frame. FALSE if it cannot be read. */
static gboolean glimpse(Search *search, const Frames *frames, double *mean, double *spread)
{
    g_autoptr(GArray) middle = numbers_new();
    const gint64 pixels = frames->width * frames->height;
    double sum = 0, squares = 0;

    numbers_add(middle, floor((double)frames->count / 2));
    g_autofree float *values = frames_load(search->session, frames, "frames", middle, NULL, NULL);
    for (gint64 i = 0; values && i < pixels; i++) {
        sum += values[i];
        squares += (double)values[i] * values[i];
    }
    *mean = sum / (double)pixels;
    *spread = sqrt(fmax(squares / (double)pixels - *mean * *mean, 0));
    return values != NULL;
}

/* A short series of the projections' size is darks if it is much darker and smoother, and flats if it is brighter. */
static Role guess_role(Search *search, const Frames *views, const Series *series)
{
    const Frames frames = measured(search, series);
    double mean, spread, view_mean, view_spread;

    if (!frames.count || 3 * frames.count > views->count || frames.width != views->width ||
        frames.height != views->height || !glimpse(search, &frames, &mean, &spread) ||
        !glimpse(search, views, &view_mean, &view_spread))
        return ROLES;
    return mean < view_mean / 2 && spread < view_spread / 2 ? DARKS : mean > 1.01 * view_mean ? FLATS : ROLES;
}

static gboolean is_open(const Search *search, Role role)
{
    return role < ROLES && lacks(search, role) && !search->scan->frames[role].path;
}

static gboolean is_used(const Search *search, const Series *series)
{
    for (Role role = 0; role < ROLES; role++)
        if (g_strcmp0(search->scan->frames[role].path, series->path) == 0)
            return TRUE;
    return FALSE;
}

static void review_unused(Search *search, const GArray *all)
{
    Frames *frames = search->scan->frames;
    const gboolean lacking = frames[PROJECTIONS].path && (is_open(search, FLATS) || is_open(search, DARKS));
    g_autoptr(GPtrArray) unused = g_ptr_array_new();
    const Series *guessed[ROLES + 1] = {0};
    int guesses[ROLES + 1] = {0};

    for (guint i = 0; i < all->len; i++)
        if (g_array_index(all, Series, i).kind == UNNAMED && !is_used(search, &g_array_index(all, Series, i)))
            g_ptr_array_add(unused, &g_array_index(all, Series, i));
    const Frames views =
        lacking && unused->len ? measured(search, &(Series){.path = frames[PROJECTIONS].path}) : (Frames){0};
    for (guint i = 0; views.count && i < unused->len && unused->len <= 8; i++) {
        const Role role = guess_role(search, &views, unused->pdata[i]);
        guessed[role] = unused->pdata[i];
        guesses[role]++;
    }
    for (Role role = FLATS; role <= DARKS; role++) {
        if (guesses[role] != 1 || !is_open(search, role) || (role == DARKS && is_open(search, FLATS)))
            continue;
        frames[role].path = g_strdup(guessed[role]->path);
        g_ptr_array_remove(unused, (void *)guessed[role]);
        session_warn(search->session, "role-guessed",
                     "%s is taken for the %s by its brightness, as its name does not tell; say so with --%s",
                     frames[role].path, role_names[role], role_names[role]);
    }
    if (unused->len == 0)
        return;
    g_autofree char *more = unused->len > 1 ? g_strdup_printf(" and %u more", unused->len - 1) : g_strdup("");
    const char *first = ((Series *)unused->pdata[0])->path, *role = is_open(search, FLATS) ? "flats" : "darks";
    if (lacking && (is_open(search, FLATS) || is_open(search, DARKS)))
        session_warn(search->session, "series-unused",
                     "there are no %s, while %s%s is not used; if that is the %s, give --%s", role, first, more, role,
                     role);
    else
        session_note(search->session, "not used: %s%s", first, more);
}

/* The pattern that has any number in place of the last in a series' name; NULL if there is none. */
static char *unnumbered(const Series *series, double *number)
{
    const gboolean is_folder = g_file_test(series->path, G_FILE_TEST_IS_DIR);
    g_autofree char *literal = escape_pattern(series->path);
    g_autofree char *pattern = is_folder ? g_strconcat(literal, "/*", NULL) : g_strdup(series->path);
    g_auto(GStrv) parts = g_regex_split_simple(
        is_folder ? "(\\d+)(?=/\\*$)" : "(\\d+)(?=[-_.](?:\\[0-9\\])*\\*\\.\\w+$)", pattern, G_REGEX_RAW, 0);

    if (!parts[1])
        return NULL;
    *number = g_ascii_strtod(parts[1], NULL);
    return g_strconcat(parts[0], "[0-9]*", parts[2], NULL);
}

/* The folders or prefixes flats1, flats2, flats3... are sets at even distances from the first view to the last.
 * Numbers that reach the number of views are those views. */
static void take_numbered_sets(Search *search, GArray *all)
{
    g_autoptr(GPtrArray) paths = g_ptr_array_new();
    g_autofree char *common = NULL;
    Frames *flats = &search->scan->frames[FLATS];
    double number = 0, last = 0;

    for (guint i = 0; i < all->len; i++) {
        const Series *series = &g_array_index(all, Series, i);
        if (series->kind != NAMED_FLATS && series->kind != NAMED_FLATS_AFTER)
            continue;
        g_autofree char *own = unnumbered(series, &number);
        if (!own || (common && !g_str_equal(own, common)))
            return;
        common = common ? common : g_steal_pointer(&own);
        last = MAX(last, number);
        g_ptr_array_add(paths, series->path);
    }
    if (paths->len < 3 || !lacks(search, FLATS) || !search->scan->frames[PROJECTIONS].path || sort_names(paths))
        return;
    const double views = (double)measured(search, &(Series){.path = search->scan->frames[PROJECTIONS].path}).count;
    flats->path = g_steal_pointer(&common);
    flats->places = numbers_new();
    for (guint set = 0; set < paths->len; set++) {
        const Series series = {.path = paths->pdata[set]};
        g_free(unnumbered(&series, &number));
        for (gint64 i = measured(search, &series).count; i > 0; i--)
            numbers_add(flats->places, fabs(last - views) <= 1 ? number : views * set / (paths->len - 1));
    }
}

static gboolean take_flats(Search *search, GArray *all, GError **error)
{
    const gboolean early = count_kind(all, NAMED_FLATS) > 0;

    take_numbered_sets(search, all);
    return search->scan->frames[FLATS].places ||
           (take_role(search, all, early ? NAMED_FLATS : NAMED_FLATS_AFTER, FLATS, error) &&
            (!early || take_role(search, all, NAMED_FLATS_AFTER, FLATS_AFTER, error)));
}

gboolean find_in_folder(Search *search, const char *folder, GError **error)
{
    g_autoptr(GArray) all = series_find(folder);
    g_autoptr(GPtrArray) names = folder_names(folder), files = scan_files(names);

    if (!count_kind(all, NAMED_PROJECTIONS) && !count_kind(all, NAMED_FLATS) && files->len > 0 &&
        lacks(search, PROJECTIONS)) {
        g_autofree char *path = g_build_filename(folder, files->pdata[0], NULL);
        return files->len == 1 ? find_in_file(search, path, NULL, error)
                               : tomo_fail(error, BF_ERROR_PIPELINE, "%s holds both %s and %s; name one as the scan",
                                           folder, (char *)files->pdata[0], (char *)files->pdata[1]);
    }
    if (!count_kind(all, NAMED_PROJECTIONS) && lacks(search, PROJECTIONS) && all->len > 1 && all->len <= 16)
        find_projections_by_count(search, all);
    if (!take_role(search, all, count_kind(all, NAMED_PROJECTIONS) ? NAMED_PROJECTIONS : UNNAMED, PROJECTIONS, error) ||
        !take_flats(search, all, error) ||
        !take_role(search, all, count_kind(all, NAMED_DARKS) ? NAMED_DARKS : NAMED_DARKS_AFTER, DARKS, error))
        return FALSE;
    for (guint i = 0; i < all->len && lacks(search, DARKS); i++)
        if (g_array_index(all, Series, i).kind == NAMED_DARKS_AFTER && !is_used(search, &g_array_index(all, Series, i)))
            session_note(search->session, "not used: %s", g_array_index(all, Series, i).path);
    review_unused(search, all);
    return take_angle_file(search, folder, names, error);
}
