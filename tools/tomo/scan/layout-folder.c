/* Scans in folders: subfolders or prefixes whose names tell the roles apart. */
#include "angles.h"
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

static void note_unused(Search *search, const GArray *all, Kind kind)
{
    const guint count = count_kind(all, kind);
    const Series *first = &g_array_index(all, Series, 0);

    while (count > 0 && first->kind != kind)
        first++;
    if (count == 1)
        session_note(search->session, "not used: %s", first->path);
    else if (count > 1)
        session_note(search->session, "not used: %s and %u more", first->path, count - 1);
}

static gboolean is_angle_file(const char *name)
{
    return g_regex_match_simple("(^|[^a-z])(angles?|thetas?)([^a-z].*)?\\.(txt|csv|dat)$", name, G_REGEX_CASELESS, 0);
}

static gboolean take_angle_file(Search *search, const char *folder, const GPtrArray *names, GError **error)
{
    const char *found = NULL;

    for (guint i = 0; i < names->len && lacks_angles(search); i++) {
        const char *name = names->pdata[i];
        if (name_ends_in(name, (const char *const[]){".txt", ".csv", ".dat", NULL}) && is_angle_file(name)) {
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
            if (name_ends_in(names->pdata[i], endings[kind]))
                g_ptr_array_add(files, names->pdata[i]);
    return files;
}

gboolean find_in_folder(Search *search, const char *folder, GError **error)
{
    g_autoptr(GArray) all = series_find(folder);
    g_autoptr(GPtrArray) names = folder_names(folder), files = scan_files(names);
    const gboolean named = count_kind(all, NAMED_PROJECTIONS) > 0, early = count_kind(all, NAMED_FLATS) > 0;

    if (!named && !early && files->len > 0 && lacks(search, PROJECTIONS)) {
        g_autofree char *path = g_build_filename(folder, files->pdata[0], NULL);
        return files->len == 1 ? find_in_file(search, path, NULL, error)
                               : tomo_fail(error, BF_ERROR_PIPELINE, "%s holds both %s and %s; name one as the scan",
                                           folder, (char *)files->pdata[0], (char *)files->pdata[1]);
    }
    if (named && lacks(search, FLATS))
        note_unused(search, all, UNNAMED);
    if (count_kind(all, NAMED_DARKS) > 0 && lacks(search, DARKS))
        note_unused(search, all, NAMED_DARKS_AFTER);
    return take_role(search, all, named ? NAMED_PROJECTIONS : UNNAMED, PROJECTIONS, error) &&
           take_role(search, all, early ? NAMED_FLATS : NAMED_FLATS_AFTER, FLATS, error) &&
           (!early || take_role(search, all, NAMED_FLATS_AFTER, FLATS_AFTER, error)) &&
           take_role(search, all, count_kind(all, NAMED_DARKS) ? NAMED_DARKS : NAMED_DARKS_AFTER, DARKS, error) &&
           take_angle_file(search, folder, names, error);
}
