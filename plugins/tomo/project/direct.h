/* Direct back-projection in a parallel beam, between any frames on the device. */
#pragma once

#include "geometry.h"

/* Slices that the kernel makes at once. */
enum { DIRECT_SLICES = 8 };

typedef struct {
    BfKernel *pack, *backproject;
    BfFrames *views;
} Direct;

void direct_start(Direct *direct, BfTask *task, const Pose *poses, gint64 count, gboolean nearest);

/* Makes a plane of `out` from each plane of `rows`. With an `interleave` of 2, each plane of `rows`
 * is complex and holds two sinograms. */
void direct_backproject(const Direct *direct, BfTask *task, BfFrames *rows, int interleave, BfFrames *out);

gsize direct_memory(gint64 columns, gint64 views);
