/* The projectors of any beam, by Joseph's method: a ray takes one bilinear sample in each plane of voxels that it
 * crosses. The adjoint gathers the same weights for each voxel.
 *
 * A layer of the data is a projection. A layer of the image has one y; in it z runs fastest, so that neighbouring rays
 * of a column read neighbouring floats. Each run of z has zeros on both sides, and begins at a multiple of four. */
#pragma once

#include "pages.h"
#include "scene.h"

enum { RAYS_BEFORE = 4 };

typedef struct {
    Projector projector;
    Scene scene;
    Shape image, data;
    gboolean is_upright;
    gint64 stair; /* planes in which a ray keeps its z; see rays-stairs.cl */
    float *forms; /* for each view */

    /* rays_start() fills in the rest. */
    BfProgram *program, *layout;
    gboolean on_stairs; /* it has the kernels that gain by that */
    BfFrames *table;
    gint64 lanes, each; /* neighbours in z or in a column that work together, and how many each of them takes */
    gint64 data_group, image_group; /* pages that are summed at once, so that paged input is loaded less often */
} Rays;

/* In `describe`. Fails if the source comes too close. */
void rays_prepare(Rays *rays, BfTask *task, const Scene *scene);
/* The least scratch, with the pages that it gets and gives. */
gsize rays_memory(const Rays *rays);
/* On a copy of what was prepared. If the filter lacks some of its room, this takes a part of what it has. */
void rays_start(Rays *rays, BfTask *task, gsize *room);

/* Puts slices into the image, from `first` on. */
void rays_put_slices(const Rays *rays, BfTask *task, const Pages *image, BfFrames *slices, gint64 first);
/* Fills slices with the voxels from `corner` on, times `scale`. What lies outside the image is zero. */
void rays_get_slices(const Rays *rays, BfTask *task, const Pages *image, BfFrames *slices, const gint64 corner[3],
                     double scale);
