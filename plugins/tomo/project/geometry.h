/* The one geometry: a table with a pose for each view. Parallel, cone and laminographic beams, and UFO's
 * conventions, only fill it differently, and every back-projector takes it.
 * x runs along the detector's rows, y along the beam and z along the row index. */
#pragma once

#include <beamflow-plugin.h>

/* The quantities of a pose, in detector pixels and radians. Each triple is x, y, z. The numbers are
 * those of general-backproject's `parameter`. */
enum {
    AXIS_ANGLE = 0,
    VOLUME_ANGLE = 3,
    DETECTOR_ANGLE = 6,
    DETECTOR_POSITION = 9,
    SOURCE_POSITION = 12, /* an infinite y means a parallel beam */
    CENTER_COLUMN = 15,
    CENTER_ROW = 16,
    QUANTITIES = 17,
};
enum { X, Y, Z };

/* Where everything stands for one view. Voxel (i, j, k) is the point origin + (i, j, k) * step. */
typedef struct {
    double of[QUANTITIES];
    double origin[3], step[3];
    double weight;   /* not negative */
    gboolean is_fan; /* the rays spread along the rows, but not from row to row */
} Pose;

/* Four linear forms of (i, j, k, 1). The voxel lies over (u / w, v / w), where the centre of pixel
 * (0, 0) is (0.5, 0.5). The sample counts 1 / d^2 times, or not at all unless d > 0. */
typedef struct {
    double u[4], v[4], w[4], d[4];
    gboolean is_fan; /* then the row is v itself */
} Projection;

Projection projection_of(const Pose *pose);

/* The same for a parallel beam that is square to the axis, where a row gives a slice. Pixel (i, j) lies over the
 * column `origin + i * across + j * down`, with the centre of column 0 at 0. */
typedef struct {
    double across, down, origin;
} ColumnMap;

ColumnMap column_map_of(const Pose *pose);

/* Whether only the row changes with k. */
gboolean projection_is_upright(const Projection *projection);

/* Widens [span[0], span[1]] to hold v / w of all voxels from `low` to `high`. */
void projection_span(const Projection *projection, const double low[3], const double high[3], double span[2]);
