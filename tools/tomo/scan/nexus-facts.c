/* What a NeXus entry records of the geometry. */
#include "hdf5-values.h"
#include "layout.h"

#define NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})

static gboolean is_on(const ScanFile *file, const char *group, const char *member)
{
    g_autofree char *name = g_build_filename(group, member, NULL), *text = hdf5_text(file->id, name);
    return text ? g_ascii_strcasecmp(text, "true") == 0 : hdf5_number(file->id, group, member) > 0;
}

/* The detector's turn about an axis, from 0 to 360 degrees. */
static double turn_about(const ScanFile *file, const char *detector, const char *axis)
{
    g_autofree char *member = g_strconcat("transformations/", axis, NULL),
                    *name = g_build_filename(detector, member, NULL);
    g_autofree char *unit = hdf5_unit(file->id, name);
    const double turn = given_or(hdf5_number(file->id, detector, member), 0);

    return fmod(fabs(unit && g_str_has_prefix(unit, "rad") ? turn * 180 / G_PI : turn) + 0.005, 360) - 0.005;
}

/* In NeXus, y points up and z along the beam. */
static void take_flips(const ScanFile *file, const char *detector)
{
    Scan *scan = file->search->scan;

    scan->flipped_across = is_on(file, detector, "x_flipped") || fabs(turn_about(file, detector, "ry") - 180) < 0.01;
    scan->flipped_down = is_on(file, detector, "y_flipped") || fabs(turn_about(file, detector, "rx") - 180) < 0.01;
    for (const char *const *axis = NAMES("rx", "ry", "rz"); *axis; axis++) {
        const double turn = turn_about(file, detector, *axis);
        if (turn > 0.01 && (fabs(turn - 180) >= 0.01 || g_str_equal(*axis, "rz")))
            session_warn(file->search->session, "detector-turned",
                         "%s:%s/transformations/%s turns the detector by %g degrees, which is not undone; "
                         "the volume may be mirrored or turned, so compare it with the sample",
                         file->path, detector, *axis, turn);
    }
}

static void review_translations(const ScanFile *file, const char *entry, const GArray *views)
{
    const Scan *scan = file->search->scan;
    const double pixel =
        scan->sample_pixel > 0 ? scan->sample_pixel : given_or(file->search->options->pixel_size, scan->detector_pixel);

    for (const char *const *member = NAMES("x_translation", "y_translation", "z_translation"); *member && views->len;
         member++) {
        g_autofree char *name = g_build_filename(entry, "sample", *member, NULL), *unit = hdf5_unit(file->id, name);
        g_autoptr(GArray) all = hdf5_numbers(file->id, name);
        if (!all || (all->len != views->len && all->len <= NUMBER_AT(views, views->len - 1)))
            continue;
        g_autoptr(GArray) places = numbers_pick(all, all->len == views->len ? NULL : views);
        const double range = numbers_quantile(places, 1) - numbers_quantile(places, 0),
                     size = hdf5_unit_size(unit, LENGTH);
        /* Without a scale, a micrometre or a thousandth of the unit is taken to be more than an encoder's noise. */
        if (size == 0 ? range > 1e-3 : range * size > (pixel > 0 ? pixel : 1e-6))
            session_warn(file->search->session, "sample-translated",
                         "%s:%s moves the sample by %g%s%s during the scan. Translations are not undone, so the "
                         "slices may be blurred; if it stood still for some views, choose those with --views",
                         file->path, name, range, unit ? " " : "", unit ? unit : "");
    }
}

void take_nexus_facts(const ScanFile *file, const char *entry, const char *detector, const GArray *views)
{
    g_autofree char *name = g_build_filename(detector, "field_of_view", NULL), *field = hdf5_text(file->id, name);
    Scan *scan = file->search->scan;

    scan->energy = hdf5_quantity(file->id, entry,
                                 NAMES("instrument/beam/incident_energy", "beam/incident_energy",
                                       "sample/beam/incident_energy", "instrument/monochromator/energy"),
                                 ENERGY);
    scan->distance = hdf5_quantity(file->id, detector, NAMES("distance"), LENGTH);
    scan->source_distance = hdf5_quantity(file->id, entry, NAMES("instrument/source/distance"), LENGTH);
    scan->propagation_distance = hdf5_quantity(file->id, entry, NAMES("sample/propagation_distance"), LENGTH);
    scan->detector_pixel = hdf5_quantity(file->id, detector, NAMES("x_pixel_size"), LENGTH);
    scan->sample_pixel = hdf5_quantity(file->id, entry, NAMES("sample/x_pixel_size"), LENGTH);
    scan->half_acquisition =
        is_on(file, detector, "half_acquisition") || (field && g_ascii_strcasecmp(field, "half") == 0);
    take_flips(file, detector);
    review_translations(file, entry, views);
}
