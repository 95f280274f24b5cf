/* Chunks that span several images. The batches that need one share a single decoding of it. */
#pragma once

#include "sequence.h"

typedef struct Slabs Slabs;

/* In `describe`. They live as long as the run. */
Slabs *slabs_new(BfTask *task, const GArray *frames);
/* Of the frames of bf_out() from `index` on, how many are best read without a slab. */
gint64 slabs_skip(BfTask *task, Slabs *slabs, gint64 index);
/* Fills frames of bf_out() from `index` on, and returns how many; 0 if the caller has to read them itself. */
gint64 slabs_fill(BfTask *task, Slabs *slabs, gint64 index);
