/* Finds a scan's frames, and their sizes. */
#include "angles.h"
#include "common/angles.h"
#include "layout.h"
#include "series.h"

#include <math.h>

/* Cuts FILE:NAME after FILE and returns NAME; NULL for any other path. */
static const char *split_name(char *path)
{
    for (char *colon = strchr(path, ':'); colon && !g_file_test(path, G_FILE_TEST_EXISTS);
         colon = strchr(colon + 1, ':')) {
        *colon = 0;
        if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
            return colon + 1;
        *colon = ':';
    }
    return NULL;
}

static gboolean find_layout(Search *search, const char *scan, GError **error)
{
    g_autofree char *path = g_canonicalize_filename(scan, NULL);
    const char *name = split_name(path);
    g_autofree char *entry = name ? g_canonicalize_filename(name, "/") : NULL;

    if (g_file_test(path, G_FILE_TEST_IS_DIR))
        return find_in_folder(search, path, error);
    if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return find_in_file(search, path, entry, error);
    return tomo_fail(error, BF_ERROR_INPUT, "%s: there is no such folder or file", scan);
}

void scan_clear(Scan *scan)
{
    for (Role role = 0; role < ROLES; role++)
        frames_clear(&scan->frames[role]);
    g_clear_pointer(&scan->angles, g_array_unref);
    g_free(scan->angles_origin);
}

static gboolean measure(Search *search, Role role, GError **error)
{
    Frames *frames = &search->scan->frames[role];
    const Frames *model = &search->scan->frames[PROJECTIONS];

    if (!frames->path && !frames->filter)
        return TRUE;
    if (!frames_measure(search->session, frames, role_names[role], error))
        return FALSE;
    if (!frames->places)
        drop_copies(search, frames);
    else if (frames->places->len != frames->count)
        return tomo_fail(error, BF_ERROR_INPUT,
                         "%s has frames besides the sets of flats; say which to use with --flats", frames->path);
    session_note(search->session, "%s: %ld of %ld x %ld in %s%s%s", role_names[role], frames->count, frames->width,
                 frames->height, frames->filter ? "memory" : frames->path, frames->ranges ? ", images " : "",
                 frames->ranges ? frames->ranges : "");
    return !model->count || (frames->width == model->width && frames->height == model->height) ||
           tomo_fail(error, BF_ERROR_INPUT, "the %s are %ld x %ld, but the projections are %ld x %ld", role_names[role],
                     frames->width, frames->height, model->width, model->height);
}

/* --flats and --darks may name a whole scan's file, or frames that have image keys. */
static gboolean take_given(Search *search, Role role, GError **error)
{
    const char *given = search->options->paths[role];
    Frames *frames = &search->scan->frames[role];
    char *end;

    frames->filter = search->options->given->sources[role];
    if (!given || frames->filter)
        return TRUE;
    const double level = g_ascii_strtod(given, &end);
    if (role == DARKS && !*end && isfinite(level) && !g_file_test(given, G_FILE_TEST_EXISTS)) {
        search->scan->dark_level = level;
        session_note(search->session, "darks: a level of %g", level);
        return TRUE;
    }
    frames->path = g_canonicalize_filename(given, NULL);
    g_autofree char *file = g_strdup(frames->path);
    const char *name = split_name(file);
    return role == PROJECTIONS || role == SINOGRAMS || !is_scan_file(file) ||
           take_references_at(search, role, file, name, error);
}

static gboolean take_given_angles(Search *search, GError **error)
{
    g_autofree char *path = g_strdup(search->options->angles);
    const char *name = path ? split_name(path) : NULL;
    Scan *scan = search->scan;

    if (search->options->given->angles) {
        scan->angles = g_array_ref(search->options->given->angles);
        scan->angles_origin = g_strdup("the list");
    } else if (name) {
        return take_angles_at(search, path, name, error);
    } else if (path) {
        scan->angles = angles_load(path, error);
        scan->angles_origin = g_steal_pointer(&path);
        return scan->angles != NULL;
    }
    return TRUE;
}

static gboolean check_angles(Search *search, GError **error)
{
    Scan *scan = search->scan;
    const double arc = given_or(search->options->arc, 180);
    gboolean turns = scan->views == 1;

    if (!scan->angles) {
        scan->angles = g_array_new(FALSE, FALSE, sizeof(double));
        for (gint64 i = 0; i < scan->views; i++)
            g_array_append_vals(scan->angles, &(double){even_angle(arc, i, scan->views, search->options->endpoint)}, 1);
        session_note(search->session, "angles: even steps over %.10g degrees", arc);
        return TRUE;
    }
    if (scan->angles->len != scan->views)
        return tomo_fail(error, BF_ERROR_INPUT,
                         "%s has %u angles, but there are %ld projections; give --angles or --arc", scan->angles_origin,
                         scan->angles->len, scan->views);
    const double *angles = &g_array_index(scan->angles, double, 0);
    for (gint64 i = 0; i < scan->views; i++) {
        if (!isfinite(angles[i]))
            return tomo_fail(error, BF_ERROR_INPUT, "%s: angle %ld is not a number", scan->angles_origin, i + 1);
        turns |= angles[i] != angles[0];
    }
    if (!turns)
        return tomo_fail(error, BF_ERROR_INPUT, "%s: all angles are %g; give --angles or --arc", scan->angles_origin,
                         angles[0]);
    session_note(search->session, "angles: %g to %g degrees in %s", angles[0], angles[scan->views - 1],
                 scan->angles_origin);
    return TRUE;
}

static gboolean check_roles(const Search *search, GError **error)
{
    gboolean has[ROLES];

    for (Role role = 0; role < ROLES; role++)
        has[role] = search->scan->frames[role].path || search->scan->frames[role].filter;
    if (has[SINOGRAMS])
        return !(has[PROJECTIONS] || has[FLATS] || has[FLATS_AFTER] || has[DARKS]) ||
               tomo_fail(error, BF_ERROR_PIPELINE, "--sinograms goes without --projections, --flats and --darks");
    if (!has[PROJECTIONS])
        return tomo_fail(error, BF_ERROR_PIPELINE, "found no projections; give %s--projections or --sinograms",
                         search->options->scan ? "" : "a scan, ");
    if (has[FLATS_AFTER] && !has[FLATS])
        return tomo_fail(error, BF_ERROR_PIPELINE, "--flats-after goes with --flats");
    return !has[DARKS] || has[FLATS] ||
           tomo_fail(error, BF_ERROR_PIPELINE, "there are darks but no flats; give --flats");
}

gboolean scan_find(Session *session, const Options *options, Scan *scan, GError **error)
{
    Search *search = &(Search){session, options, scan};

    for (Role role = 0; role < ROLES; role++)
        if (!take_given(search, role, error))
            return FALSE;
    if (!take_given_angles(search, error) || (options->scan && !find_layout(search, options->scan, error)) ||
        !check_roles(search, error))
        return FALSE;
    for (Role role = 0; role < ROLES; role++)
        if (!measure(search, role, error))
            return FALSE;
    if (options->scan && scan->frames[PROJECTIONS].count && !scan->frames[DARKS].count && !is_given(search, DARKS))
        session_note(search->session, "%s: none found", scan->frames[FLATS].count ? "darks" : "flats and darks");
    if (scan->energy > 0)
        session_note(search->session, "energy: %g keV", scan->energy);
    if (scan->distance > 0)
        session_note(search->session, "distance to the detector: %g m", scan->distance);
    if (scan->propagation_distance > 0)
        session_note(search->session, "propagation distance: %g m", scan->propagation_distance);
    if (scan->detector_pixel > 0)
        session_note(search->session, "pixel size: %g m", scan->detector_pixel);
    if (scan->sample_pixel > 0)
        session_note(search->session, "pixel size at the sample: %g m", scan->sample_pixel);
    if (scan->flipped_across || scan->flipped_down)
        session_note(search->session, "flipped: %s%s%s", scan->flipped_across ? "left to right" : "",
                     scan->flipped_across && scan->flipped_down ? " and " : "",
                     scan->flipped_down ? "top to bottom" : "");

    const gboolean transposed = scan->frames[SINOGRAMS].count > 0;
    scan->columns = transposed ? scan->frames[SINOGRAMS].width : scan->frames[PROJECTIONS].width;
    scan->rows = transposed ? scan->frames[SINOGRAMS].count : scan->frames[PROJECTIONS].height;
    scan->views = transposed ? scan->frames[SINOGRAMS].height : scan->frames[PROJECTIONS].count;
    if (!transposed)
        follow_names(search);
    return check_angles(search, error);
}
