/* What our own reconstructors share: their properties, the views' angles and the ramp filter. */
#pragma once

#include "common/choices.h"
#include "geometry.h"
#include "turn.h"

extern const BfChoice ramp_windows[], paddings[];

/* clang-format off */
#define SLICE_PROPERTIES                                                                                               \
    BF_UINT("width", 0, 0, 65536, "Width of the slice; 0 takes the detector's"),                                       \
    BF_UINT("height", 0, 0, 65536, "Height of the slice; 0 takes the detector's width")
#define PLACE_PROPERTIES                                                                                               \
    BF_DOUBLE("axis", 0, -1e9, 1e9, "Column of the axis, with the centre of column 0 at 0; if unset, the middle"),     \
    BF_DOUBLE("center-x", 0, -1e9, 1e9, "How far the slice's centre lies to the right of the axis", .unit = "pixels"), \
    BF_DOUBLE("center-y", 0, -1e9, 1e9, "How far the slice's centre lies above the axis", .unit = "pixels")
#define SCALE_PROPERTY BF_DOUBLE("scale", 1, -DBL_MAX, DBL_MAX, "Factor on the attenuation per pixel")
#define RECONSTRUCTION_PROPERTIES                                                                                      \
    BF_ENUM("filter", 0, ramp_windows, "Window on the ramp, from sharpest to smoothest"),                              \
    BF_ENUM("padding", ADDRESS_EDGE, paddings, "What lies beyond the detector"),                                       \
    SLICE_PROPERTIES,                                                                                                  \
    PLACE_PROPERTIES,                                                                                                  \
    SCALE_PROPERTY
#define BEAM_PROPERTIES                                                                                                \
    BF_DOUBLE("source-to-detector", 0, 0, 1e15, "Length of the central ray; 0 means a parallel beam",                  \
              .unit = "detector pixels"),\
    BF_DOUBLE("center-row", 0, -1e9, 1e9,                                                                             \
              "Row of the central ray, with the centre of row 0 at 0; if unset, the middle"),\
    BF_DOUBLE("tilt", 0, -89, 89, "How far the axis's end at row 0 leans towards the detector", .unit = "degrees"),    \
    BF_BOOL("counterclockwise", FALSE, "The sample turns so that its side next to the source moves to higher columns"),\
    BF_BOOL("fan", FALSE, "Each row is a fan beam of its own, in the plane of its slice")
#define NUMBER_PROPERTY BF_UINT("number", 0, 0, 1 << 20, "Projections; 0 counts the angles, or else the stream")
/* clang-format on */

typedef struct {
    gint64 length, left; /* of a padded row, and where the detector begins in it */
    double axis;         /* in the padded row */
    double x, y;         /* of the slice's pixel (0, 0) from the axis, with y pointing up */
    double *angles;      /* radians */
    double *gain;        /* for each bin of a padded row; it undoes the FFT's factor too */
} Filtering;

typedef struct {
    double distance; /* from the source to the detector, in its pixels; infinite for a parallel beam */
    double center_row, tilt;
    double sense; /* of the rotation: 1 or -1 */
    gboolean is_fan;
} Beam;

/* In `describe`: these read the property `axis`, and BEAM_PROPERTIES, for a detector of that size. */
double axis_describe(BfTask *task, gint64 columns);
Beam beam_describe(BfTask *task, gint64 columns, gint64 rows);

/* In `describe` of a filter that takes projections: how many there will be. */
gint64 count_projections(BfTask *task);
/* In `describe`: reads those properties and sets the size of the output. */
void filtering_describe(Filtering *filtering, BfTask *task, gint64 views);
/* The pose of a view in that beam, without its weight. */
Pose filtering_pose(const Filtering *filtering, const Beam *beam, gint64 view);
/* The weighted poses in a parallel beam, which the task keeps. */
Pose *filtering_parallel_poses(const Filtering *filtering, BfTask *task, gint64 count);

/* The gain on the device, held. */
BfFrames *filtering_upload(const Filtering *filtering, BfTask *task);
/* Filters complex, padded rows in place. */
void filtering_apply(BfTask *task, BfFrames *rows, BfFrames *gain);
/* The same for the first `count` rows of `length` in any memory. */
void filtering_convolve(BfTask *task, BfFrames *rows, BfFrames *gain, gint64 length, gint64 count);
