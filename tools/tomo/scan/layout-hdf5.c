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

/* Scans that took no flats or darks often keep an empty dataset for them. */
static void take_references(const ScanFile *file, Role role, const char *group, const char *member)
{
    g_autofree char *name = g_build_filename(group, member, NULL);

    if (hdf5_length(file->id, name, 3) != 0)
        take_frames(file, role, name, NULL);
}

static gboolean find_in_exchange(const ScanFile *file, const char *group, GError **error)
{
    static const char *const energies[] = {"monochromator/energy", NULL};
    static const char *const distances[] = {"sample/detector_distance", "camera_motor_stack/setup/camera_distance",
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
    scan->pixel_size = hdf5_quantity(file->id, "/measurement/instrument", pixels, LENGTH);
    return !lacks_angles(file->search) || !hdf5_has(file->id, theta) || take_angles(file, theta, error);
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

gboolean take_angles_at(Search *search, const char *path, const char *name, GError **error)
{
    return with_file(search, path, name, take_angles, error);
}
