/* What the filters that remove stripes from sinograms share. */
#pragma once

#include <beamflow-plugin.h>

/* A `describe`. */
static inline void require_sinograms(BfTask *task)
{
    if (bf_input(task, 0)->depth > 1 || bf_input(task, 0)->is_complex)
        bf_fail(task, BF_ERROR_PIPELINE, "it takes real 2-D sinograms");
}

/* For each sinogram of the batch, `rows` unfilled rows of its width. */
static inline BfFrames *new_profiles(BfTask *task, gint64 rows)
{
    return bf_new_shaped(task, bf_in(task, 0)->count, bf_in(task, 0)->width, rows, 1);
}

static inline gsize profiles_bytes(BfTask *task, gint64 rows, gint64 batch)
{
    return sizeof(float) * bf_output(task)->width * rows * batch;
}
