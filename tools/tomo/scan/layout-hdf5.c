/* Scans in HDF5 files, and the Data Exchange layout. */
#include "angles.h"
#include "common/hdf5-lock.h"
#include "hdf5-values.h"
#include "layout.h"

#include <math.h>

void take_frames(const ScanFile *file, Role role, const char *name, const char *ranges)
{
    Frames *frames = &file->search->scan->frames[role];

    if (!lacks(file->search, role) || !hdf5_has(file->id, name) || (ranges && !*ranges))
        return;
    frames->path = g_strconcat(file->path, ":", name, NULL);
    frames->ranges = g_strdup(ranges);
}

gboolean take_angles(const ScanFile *file, const char *name, GError **error)
{
    g_autofree char *unit = hdf5_unit(file->id, name);
    Scan *scan = file->search->scan;

    scan->angles_origin = g_strconcat(file->path, ":", name, NULL);
    scan->angles = hdf5_numbers(file->id, name);
    if (!scan->angles)
        return tomo_fail(error, BF_ERROR_INPUT,
                         "%s is missing, a dead link or no list of angles; give --angles or --arc",
                         scan->angles_origin);
    if (unit && !g_str_has_prefix(unit, "rad") && !g_str_has_prefix(unit, "deg") && !g_str_equal(unit, "\xc2\xb0"))
        return tomo_fail(error, BF_ERROR_INPUT,
                         "%s: the unit '%s' is neither degrees nor radians; give --angles or --arc",
                         scan->angles_origin, unit);
    const gboolean guessed = !unit && angles_look_like_radians(scan->angles);
    if (guessed)
        session_warn(file->search->session, "angles-radians",
                     "%s has no unit and spans less than 7, so it is taken as radians", scan->angles_origin);
    if (guessed || (unit && g_str_has_prefix(unit, "rad")))
        angles_to_degrees(scan->angles);
    return TRUE;
}

/* Scans that took no flats or darks often keep an empty or unwritten dataset for them. */
static void take_references(const ScanFile *file, Role role, const char *group, const char *member)
{
    g_autofree char *name = g_build_filename(group, member, NULL);

    if (hdf5_length(file->id, name, 3) != 0 && !hdf5_is_unwritten(file->id, name))
        take_frames(file, role, name, NULL);
}

static double either_number(const ScanFile *file, const char *group, const char *name, const char *other)
{
    return given_or(hdf5_number(file->id, group, name), hdf5_number(file->id, group, other));
}

/* TomoScan records how it meant to turn. */
static gboolean take_steps(const ScanFile *file, gint64 views)
{
    static const char group[] = "/process/acquisition/rotation";
    const double start = either_number(file, group, "rotation_start", "start"),
                 step = either_number(file, group, "rotation_step", "step");
    const double meant = hdf5_number(file->id, group, "num_angles");
    Scan *scan = file->search->scan;

    if (!isfinite(start) || !isfinite(step) || step == 0 || views < 1)
        return FALSE;
    scan->angles_origin = g_strconcat(file->path, ":", group, NULL);
    scan->angles = numbers_new();
    for (gint64 i = 0; i < views; i++)
        numbers_add(scan->angles, start + step * (double)i);
    if (fabs(meant - (double)views) > 0)
        session_warn(file->search->session, "views-missing",
                     "%s counts %g angles, but there are %ld projections, which are taken for the first; "
                     "if frames were dropped on the way, give --angles",
                     scan->angles_origin, meant, views);
    return TRUE;
}

/* TomoScan can expose the flats for a time of their own. */
static void take_exposures(const ScanFile *file)
{
    static const char group[] = "/process/acquisition/flat_fields";
    g_autofree char *different = hdf5_text(file->id, "/process/acquisition/flat_fields/different_flat_exposure");
    const double times[] = {[PROJECTIONS] = hdf5_number(file->id, "/measurement/instrument/detector", "exposure_time"),
                            [FLATS] = hdf5_number(file->id, group, "flat_exposure_time")};

    if (g_strcmp0(different, "Different") != 0 || !(times[PROJECTIONS] > 0 && times[FLATS] > 0))
        return;
    for (Role role = PROJECTIONS; role <= FLATS; role++) {
        if (lacks(file->search, role)) {
            file->search->scan->frames[role].exposures = numbers_new();
            numbers_add(file->search->scan->frames[role].exposures, times[role]);
        }
    }
}

static gboolean find_in_exchange(const ScanFile *file, const char *group, GError **error)
{
    static const char *const energies[] = {"monochromator/energy", NULL};
    static const char *const distances[] = {"sample/detector_distance", "sample_motor_stack/detector_distance",
                                            "camera_motor_stack/setup/camera_distance", "detector_motor_stack/setup/z",
                                            NULL};
    /* The camera's own pixel_size leaves out the magnification. */
    static const char *const pixels[] = {"detection_system/objective/resolution", "objective/resolution",
                                         "detector/actual_pixel_size_x", "detector/x_actual_pixel_size", NULL};
    g_autofree char *data = g_build_filename(group, "data", NULL), *theta = g_build_filename(group, "theta", NULL);
    Scan *scan = file->search->scan;

    take_frames(file, PROJECTIONS, data, NULL);
    take_references(file, FLATS, group, "data_white");
    take_references(file, DARKS, group, "data_dark");
    scan->energy = hdf5_quantity(file->id, "/measurement/instrument", energies, ENERGY);
    scan->distance = hdf5_quantity(file->id, "/measurement/instrument", distances, LENGTH);
    scan->detector_pixel = hdf5_quantity(file->id, "/measurement/instrument", pixels, LENGTH);
    take_exposures(file);
    if (!lacks_angles(file->search))
        return TRUE;
    /* A scan that was cut off may not have got to write its angles. */
    if ((!hdf5_has(file->id, theta) || hdf5_is_unwritten(file->id, theta)) &&
        take_steps(file, hdf5_length(file->id, data, 3)))
        return TRUE;
    return !hdf5_has(file->id, theta) || take_angles(file, theta, error);
}

static gboolean find_layout(const ScanFile *file, const char *entry, GError **error)
{
    g_autofree char *data = g_build_filename(entry ? entry : "/exchange", "data", NULL);
    const gboolean exchange = entry ? g_str_has_prefix(entry, "/exchange") : TRUE;

    if (exchange && hdf5_has(file->id, data))
        return find_in_exchange(file, entry ? entry : "/exchange", error);
    return find_in_nexus(file, entry, error);
}

static gboolean with_file(Search *search, const char *path, const char *name,
                          gboolean (*func)(const ScanFile *, const char *, GError **), GError **error)
{
    hdf5_lock();
    const ScanFile file = {search, path, H5Fopen(path, H5F_ACC_RDONLY, H5P_DEFAULT)};
    const htri_t is_hdf5 = file.id >= 0 ? 1 : H5Fis_hdf5(path);
    const gboolean ok = file.id >= 0 ? func(&file, name, error)
                                     : tomo_fail(error, BF_ERROR_INPUT, "%s %s", path,
                                                 is_hdf5 > 0    ? "is damaged, cut short or still being written"
                                                 : is_hdf5 == 0 ? "is no HDF5 file; give a stack of images with "
                                                                  "--projections or --sinograms"
                                                                : "cannot be read");
    H5Fclose(file.id);
    hdf5_unlock();
    return ok;
}

gboolean find_in_file(Search *search, const char *path, const char *entry, GError **error)
{
    return with_file(search, path, entry, find_layout, error);
}

GPtrArray *scan_file_entries(const char *path, gboolean *opened)
{
    GPtrArray *entries = g_ptr_array_new_with_free_func(g_free);

    hdf5_lock();
    const hid_t file = H5Fopen(path, H5F_ACC_RDONLY, H5P_DEFAULT);
    *opened = file >= 0;
    if (file >= 0 && !hdf5_has(file, "/exchange/data"))
        add_nexus_entries(file, entries);
    if (entries->len == 0 && (file < 0 || hdf5_has(file, "/exchange")))
        g_ptr_array_add(entries, g_strdup(""));
    H5Fclose(file);
    hdf5_unlock();
    return entries;
}

gboolean take_angles_at(Search *search, const char *path, const char *name, GError **error)
{
    return with_file(search, path, name, take_angles, error);
}

static gboolean find_by_keys(const ScanFile *file, const char *name, GError **error)
{
    g_autofree char *group = g_path_get_dirname(name), *keys = g_build_filename(group, "image_key", NULL);

    return !g_str_has_suffix(name, "/data") || !hdf5_has(file->id, keys) || take_detector_at(file, group, error);
}

gboolean take_references_at(Search *search, Role role, const char *path, const char *name, GError **error)
{
    /* An arc, so that the other file needs no angles. Its warnings are not about this scan. */
    const Options none = {.given = &(Given){0}, .arc = 180};
    g_auto(Scan) other = {0};
    Session quiet;

    session_init(&quiet, NULL, NULL);
    const gboolean ok =
        with_file(&(Search){&quiet, &none, &other}, path, name, name ? find_by_keys : find_layout, error);
    session_clear(&quiet);
    /* A scan that was taken just for its flats may call them projections. */
    const Role there = role == FLATS_AFTER && !other.frames[role].path ? FLATS : role;
    Frames *found =
        &other.frames[other.frames[there].path || other.frames[FLATS].path || other.frames[DARKS].path ? there
                                                                                                       : PROJECTIONS];
    if (!ok || (name && !other.frames[PROJECTIONS].path && !other.frames[FLATS].path && !other.frames[DARKS].path))
        return ok;
    if (!found->path)
        return tomo_fail(error, BF_ERROR_INPUT, "%s has no %s, by its layout and image keys", path, role_names[role]);
    frames_clear(&search->scan->frames[role]);
    /* Where they lay among another scan's views means nothing here. */
    g_clear_pointer(&found->places, g_array_unref);
    search->scan->frames[role] = *found;
    *found = (Frames){0};
    return TRUE;
}
