/* NXtomo, and NeXus files that are like it: a detector's frames, told apart by image keys. */
#include "hdf5-values.h"
#include "layout.h"

enum { PROJECTION, FLAT, DARK, INVALID, FLAT_AFTER, KINDS };

/* A group that holds `data` and mostly `image_key`. */
typedef struct {
    char *entry, *group;
    int merit;
} Detector;

static void clear_detector(void *detector)
{
    g_free(((Detector *)detector)->entry);
    g_free(((Detector *)detector)->group);
}

static gboolean has_member(hid_t file, const char *group, const char *member)
{
    g_autofree char *name = g_build_filename(group, member, NULL);
    return hdf5_has(file, name);
}

static gboolean is_nxtomo(hid_t file, const char *entry)
{
    g_autofree char *name = g_build_filename(entry, "definition", NULL), *definition = hdf5_text(file, name);
    return g_strcmp0(definition, "NXtomo") == 0;
}

/* Frames that can be opened count most. A detector is preferred to the NXdata group that repeats it. */
static void add_detectors(hid_t file, const char *entry, GArray *detectors)
{
    g_autofree char *instrument = g_build_filename(entry, "instrument", NULL);
    g_autoptr(GPtrArray) groups = hdf5_members(file, instrument);
    const gboolean declared = is_nxtomo(file, entry);

    g_ptr_array_add(groups, g_build_filename(entry, "data", NULL));
    for (guint i = 0; i < groups->len; i++) {
        const char *group = groups->pdata[i];
        g_autofree char *data = g_build_filename(group, "data", NULL);
        const gboolean keyed = has_member(file, group, "image_key"), repeated = i + 1 == groups->len;
        const gboolean alive = hdf5_length(file, data, 3) >= 0;

        if (hdf5_has(file, data) && (keyed || (declared && (alive || repeated))))
            g_array_append_vals(
                detectors,
                &(Detector){g_strdup(entry), g_strdup(group), 8 * alive + 4 * declared + 2 * keyed + !repeated}, 1);
    }
}

static GArray *find_detectors(hid_t file, const char *only)
{
    GArray *detectors = g_array_new(FALSE, FALSE, sizeof(Detector));
    g_autoptr(GPtrArray) entries = only ? g_ptr_array_new_with_free_func(g_free) : hdf5_members(file, "/");

    g_array_set_clear_func(detectors, clear_detector);
    if (only)
        g_ptr_array_add(entries, g_strdup(only));
    for (guint i = 0; i < entries->len; i++) {
        g_autoptr(GPtrArray) subentries = hdf5_members(file, entries->pdata[i]);
        add_detectors(file, entries->pdata[i], detectors);
        for (guint k = 0; k < subentries->len; k++)
            if (is_nxtomo(file, subentries->pdata[k]))
                add_detectors(file, subentries->pdata[k], detectors);
    }
    return detectors;
}

static int by_merit(const void *a, const void *b)
{
    return ((const Detector *)b)->merit - ((const Detector *)a)->merit;
}

/* One set of flats before the projections and one after are two roles. More sets stay together. */
static void mark_later_flats(GArray *keys)
{
    double *key = &g_array_index(keys, double, 0);
    gint64 first[KINDS] = {-1, -1, -1, -1}, last[KINDS] = {0};

    for (guint i = 0; i < keys->len; i++) {
        last[(int)key[i]] = i;
        if (first[(int)key[i]] < 0)
            first[(int)key[i]] = i;
    }
    if (first[FLAT] > first[PROJECTION] || first[PROJECTION] < 0)
        return;
    for (gint64 i = first[PROJECTION]; i < last[PROJECTION]; i++)
        if (key[i] == FLAT)
            return;
    for (gint64 i = last[PROJECTION]; i < keys->len; i++)
        if (key[i] == FLAT)
            key[i] = FLAT_AFTER;
}

/* Returns the kind of each frame. */
static GArray *load_keys(const ScanFile *file, const char *group, gint64 frames, GError **error)
{
    g_autofree char *name = g_build_filename(group, "image_key", NULL), *other = g_strconcat(name, "_control", NULL);
    g_autoptr(GArray) keys = hdf5_has(file->id, name)
                                 ? hdf5_numbers(file->id, name)
                                 : g_array_set_size(g_array_new(FALSE, TRUE, sizeof(double)), MIN(frames, 1 << 24));
    g_autoptr(GArray) control = hdf5_numbers(file->id, other);

    if (!keys || keys->len != frames) {
        tomo_fail(error, BF_ERROR_INPUT, "%s:%s has %u keys, but there are %ld frames", file->path, name,
                  keys ? keys->len : 0, frames);
        return NULL;
    }
    for (guint i = 0; i < keys->len; i++) {
        double *key = &g_array_index(keys, double, i);
        /* -1 marks a view that was only taken for alignment. */
        if (*key == -1 || (control && i < control->len && g_array_index(control, double, i) == -1))
            *key = INVALID;
        if (*key != PROJECTION && *key != FLAT && *key != DARK && *key != INVALID) {
            tomo_fail(error, BF_ERROR_INPUT, "%s:%s: the key of frame %u is %g, not 0, 1, 2 or 3", file->path, name,
                      i + 1, *key);
            return NULL;
        }
    }
    mark_later_flats(keys);
    return g_steal_pointer(&keys);
}

static GArray *frames_of_kind(const GArray *keys, int kind)
{
    GArray *indices = numbers_new();

    for (guint i = 0; i < keys->len; i++)
        if (NUMBER_AT(keys, i) == kind)
            numbers_add(indices, i);
    return indices;
}

/* `times` are the exposures of all frames, or NULL. */
static void take_kind(const ScanFile *file, Role role, const char *data, const GArray *keys, int kind,
                      const GArray *times)
{
    Frames *frames = &file->search->scan->frames[role];
    g_autoptr(GArray) indices = frames_of_kind(keys, kind), places = numbers_new();
    g_autoptr(GString) ranges = g_string_new(NULL);
    double views = 0;

    if (!lacks(file->search, role) || indices->len == 0)
        return;
    for (guint first = 0, end = 0; first < keys->len; first = ++end) {
        while (end < keys->len && NUMBER_AT(keys, end) == kind)
            end++;
        if (end > first)
            g_string_append_printf(ranges, "%s%u:%u", ranges->len ? "," : "", first, end);
    }
    take_frames(file, role, data, ranges->str);
    frames->exposures = times ? numbers_pick(times, indices) : NULL;
    for (guint i = 0; role == FLATS && i < keys->len; i++) {
        views += NUMBER_AT(keys, i) == PROJECTION;
        if (NUMBER_AT(keys, i) == FLAT)
            numbers_add(places, views);
    }
    if (numbers_quantile(places, 0) < numbers_quantile(places, 1) && lacks(file->search, PROJECTIONS))
        frames->places = g_steal_pointer(&places);
}

/* In seconds, for each frame; NULL unless the file has them all. */
static GArray *load_exposures(const ScanFile *file, const char *group, gint64 frames)
{
    g_autofree char *name = g_build_filename(group, "count_time", NULL), *unit = hdf5_unit(file->id, name);
    g_autoptr(GArray) times = hdf5_numbers(file->id, name);
    const double size = unit ? hdf5_unit_size(unit, TIME) : 1;

    if (!times || (times->len != frames && times->len != 1))
        return NULL;
    while (times->len < frames)
        numbers_add(times, NUMBER_AT(times, 0));
    for (guint i = 0; i < times->len; i++)
        if (!isfinite(NUMBER_AT(times, i) *= size) || NUMBER_AT(times, i) <= 0)
            return NULL;
    return g_steal_pointer(&times);
}

/* Without NXtomo's name for them, the angles are the one list beside the frames whose name tells. */
static gboolean name_angles(const ScanFile *file, const Detector *detector, gint64 frames, char **name, GError **error)
{
    g_autofree char *own = g_path_get_basename(detector->group), *plot = g_build_filename(detector->entry, own, NULL);
    g_autoptr(GPtrArray) members = hdf5_members(file->id, plot);

    for (const char *const *group = (const char *const[]){"sample", "data", NULL}; *group; group++) {
        *name = g_build_filename(detector->entry, *group, "rotation_angle", NULL);
        if (hdf5_has(file->id, *name))
            return TRUE;
        g_clear_pointer(name, g_free);
    }
    for (guint i = 0; i < members->len; i++) {
        const char *member = members->pdata[i];
        if (!g_regex_match_simple("theta|angle|rot|omega", member + strlen(plot), G_REGEX_CASELESS, 0) ||
            hdf5_length(file->id, member, 1) != frames)
            continue;
        /* A motor's measured positions go before those it was sent to. */
        if (*name && !g_str_has_prefix(member, *name))
            return tomo_fail(error, BF_ERROR_INPUT, "%s: both %s and %s may be the angles; give --angles %s:%s",
                             file->path, *name, member, file->path, *name);
        *name = *name ? *name : g_strdup(member);
    }
    return TRUE;
}

static void keep_views(GArray *angles, const GArray *keys)
{
    guint kept = 0;

    if (!angles || angles->len != keys->len)
        return;
    for (guint i = 0; i < keys->len; i++)
        if (g_array_index(keys, double, i) == PROJECTION)
            g_array_index(angles, double, kept++) = g_array_index(angles, double, i);
    g_array_set_size(angles, kept);
}

static gboolean take_detector(const ScanFile *file, const Detector *detector, GError **error)
{
    g_autofree char *data = g_build_filename(detector->group, "data", NULL), *angles = NULL;
    const gint64 frames = hdf5_length(file->id, data, 3);
    Scan *scan = file->search->scan;

    /* `read` will tell what is wrong with them. */
    if (frames <= 0) {
        take_frames(file, PROJECTIONS, data, NULL);
        return TRUE;
    }
    g_autoptr(GArray) keys = load_keys(file, detector->group, frames, error);
    if (!keys)
        return FALSE;
    g_autoptr(GArray) times = load_exposures(file, detector->group, frames), views = frames_of_kind(keys, PROJECTION);
    take_kind(file, PROJECTIONS, data, keys, PROJECTION, times);
    take_kind(file, FLATS, data, keys, FLAT, times);
    take_kind(file, FLATS_AFTER, data, keys, FLAT_AFTER, times);
    take_kind(file, DARKS, data, keys, DARK, times);
    take_nexus_facts(file, detector->entry, detector->group, views);

    if (lacks_angles(file->search) &&
        (!name_angles(file, detector, frames, &angles, error) || (angles && !take_angles(file, angles, error))))
        return FALSE;
    keep_views(scan->angles, keys);
    return TRUE;
}

gboolean take_detector_at(const ScanFile *file, const char *group, GError **error)
{
    return take_detector(file, &(Detector){.entry = (char *)group, .group = (char *)group}, error);
}

gboolean find_in_nexus(const ScanFile *file, const char *entry, GError **error)
{
    g_autoptr(GArray) detectors = find_detectors(file->id, entry);

    g_array_sort(detectors, by_merit);
    if (detectors->len == 0)
        return tomo_fail(error, BF_ERROR_INPUT,
                         "%s%s%s holds neither /exchange/data nor a NeXus detector with image keys; "
                         "give --projections %s:/DATASET, and likewise --flats and --darks",
                         file->path, entry ? ":" : "", entry ? entry : "", file->path);

    const Detector *best = &g_array_index(detectors, Detector, 0);
    if (detectors->len > 1 && best[1].merit == best->merit && !g_str_equal(best[1].entry, best->entry))
        return tomo_fail(error, BF_ERROR_INPUT, "%s holds several scans, such as %s and %s; name one, as in %s:%s",
                         file->path, best->entry, best[1].entry, file->path, best->entry);
    if (detectors->len > 1 && best[1].merit == best->merit && best->merit >= 8)
        return tomo_fail(error, BF_ERROR_INPUT,
                         "%s has frames in both %s and %s; give --projections %s:%s/data in place of the scan",
                         file->path, best->group, best[1].group, file->path, best->group);
    return take_detector(file, best, error);
}

static gboolean may_have_projections(hid_t file, const Detector *detector)
{
    g_autofree char *name = g_build_filename(detector->group, "image_key", NULL);
    g_autoptr(GArray) keys = hdf5_numbers(file, name);
    g_autoptr(GArray) views = keys && keys->len ? frames_of_kind(keys, PROJECTION) : NULL;

    return !views || views->len > 0;
}

void add_nexus_entries(hid_t file, GPtrArray *entries)
{
    g_autoptr(GPtrArray) all = hdf5_members(file, "/");
    guint scans = 0;

    for (guint i = 0; i < all->len; i++) {
        g_autoptr(GArray) detectors = find_detectors(file, all->pdata[i]);
        g_array_sort(detectors, by_merit);
        scans += detectors->len > 0;
        if (detectors->len > 0 && may_have_projections(file, &g_array_index(detectors, Detector, 0)))
            g_ptr_array_add(entries, g_strdup(all->pdata[i]));
    }
    if (scans == 1 && entries->len == 1)
        *(char *)entries->pdata[0] = '\0';
}
