/* The projectors of a parallel beam that is square to the axis, by the Fourier method. A layer of the image is a slice,
 * and one of the data its sinogram. */
#pragma once

#include "gridding.h"
#include "pages.h"
#include "scene.h"

typedef struct {
    Projector projector;
    Gridding gridding;
    gint64 columns;
} Planar;

/* In `describe`: fails if the slice lies too far from the axis. */
void planar_check(const Scene *scene, BfTask *task);
void planar_start(Planar *planar, BfTask *task, const Scene *scene);
/* The scratch for that many slices at once. */
gsize planar_memory(const Scene *scene, gint64 slices);

/* Between up to GRIDDING_SLICES frames each. Values that are not finite count as zero. */
void planar_forward(const Planar *planar, BfTask *task, BfFrames *slices, BfFrames *sinograms);
void planar_adjoint(const Planar *planar, BfTask *task, BfFrames *sinograms, BfFrames *slices);

/* The rest of a frame filter whose bf_shared() is a Scene and whose bf_state() is a Planar. */
gsize planar_filter_memory(BfTask *task, const BfRegion *region, gint64 batch);
void planar_filter_start(BfTask *task);
#define PLANAR_FILTER                                                                                                  \
    .kind = BF_FRAME, .granule = 2, .batch = GRIDDING_SLICES, .shared_size = sizeof(Scene),                            \
    .state_size = sizeof(Planar), .memory = planar_filter_memory, .start = planar_filter_start
