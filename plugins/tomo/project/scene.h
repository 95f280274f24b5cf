/* What a projector sees: a grid of voxels, a detector and the views of one on the other. */
#pragma once

#include "filtering.h"

typedef struct {
    gint64 views, columns, rows;
    gint64 size[3];
    double axis;
    double x, y, z; /* of voxel (0, 0, 0): from the axis, with y pointing up, and the row that it lies over there */
    double *angles; /* radians */
    Beam beam;
    double support; /* unless it is 0, no voxel beyond this distance from the axis matters */
} Scene;

/* clang-format off */
#define FORWARD_PROPERTIES                                                                                             \
    BF_UINT("number", 0, 0, 1 << 20, "Views; 0 counts the angles, or else takes as many as there are columns"),        \
    BF_UINT("columns", 0, 0, 65536, "Width of the detector; 0 takes the slice's"),                                     \
    PLACE_PROPERTIES
#define ADJOINT_PROPERTIES SLICE_PROPERTIES, PLACE_PROPERTIES
/* clang-format on */

/* In `describe` of a filter that takes slices and has FORWARD_PROPERTIES. The scene has one row and slice so far. */
void scene_from_slices(Scene *scene, BfTask *task);
/* Likewise for one that takes `views` views and has ADJOINT_PROPERTIES. It sets the size of the output. */
void scene_from_views(Scene *scene, BfTask *task, gint64 views);

Pose scene_pose(const Scene *scene, gint64 view);
/* How far the farthest voxel lies from the axis. */
double scene_radius(const Scene *scene);
