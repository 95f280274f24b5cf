/* The ways in which beamlines lay out a scan. Each fills in what the options leave open. */
#pragma once

#include "scan.h"

#include <hdf5.h>

typedef struct {
    Session *session;
    const Options *options;
    Scan *scan;
} Search;

static inline gboolean is_given(const Search *search, Role role)
{
    return search->options->paths[role] || search->options->given->sources[role];
}

/* Whether the options leave it to the layout. The user's own flats are not mixed with the scan's. */
static inline gboolean lacks(const Search *search, Role role)
{
    return !is_given(search, role) && !is_given(search, SINOGRAMS) && !(role == FLATS_AFTER && is_given(search, FLATS));
}

static inline gboolean lacks_angles(const Search *search)
{
    const Options *options = search->options;
    return !options->angles && !options->given->angles && isnan(options->arc) && !options->endpoint;
}

/* frames.c */
void frames_clear(Frames *frames);
/* Fills in their size, count and sample type. */
gboolean frames_measure(Session *session, Frames *frames, const char *name, GError **error);

/* names.c: leaves out stray copies of files. */
void drop_copies(Search *search, Frames *frames);
/* Gives each file its own angle, and each flat its place, where the numbers in the names tell. */
void follow_names(Search *search);

/* layout-folder.c */
gboolean find_in_folder(Search *search, const char *folder, GError **error);
gboolean is_angle_file(const char *name);

/* layout-hdf5.c: `entry` is a group to look in, or NULL. */
gboolean find_in_file(Search *search, const char *path, const char *entry, GError **error);
/* The entry of each scan in the file, or "" if it has just one. A file that cannot be opened counts as one scan. */
GPtrArray *scan_file_entries(const char *path, gboolean *opened);
/* Takes the angles from a dataset of the file. */
gboolean take_angles_at(Search *search, const char *path, const char *name, GError **error);

/* Takes one role from a scan's file, or with a `name` from that dataset by its image keys, if it has any. */
gboolean take_references_at(Search *search, Role role, const char *path, const char *name, GError **error);

typedef struct {
    Search *search;
    const char *path;
    hid_t id;
} ScanFile;

/* Sets the path of a role that is lacking; `ranges` may be NULL. */
void take_frames(const ScanFile *file, Role role, const char *name, const char *ranges);
gboolean take_angles(const ScanFile *file, const char *name, GError **error);

/* nexus-facts.c: what the entry records of the geometry. `views` are the indices of the projections. */
void take_nexus_facts(const ScanFile *file, const char *entry, const char *detector, const GArray *views);

/* layout-nexus.c: takes the frames of the detector in `group`. */
gboolean take_detector_at(const ScanFile *file, const char *group, GError **error);
gboolean find_in_nexus(const ScanFile *file, const char *entry, GError **error);
/* Adds the entries that have projections, as scan_file_entries() names them. */
void add_nexus_entries(hid_t file, GPtrArray *entries);
