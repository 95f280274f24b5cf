/* What the filters that remove stripes from sinograms share. */
#pragma once

#include <beamflow-plugin.h>

/* A `describe`. */
static inline void require_real_planes(BfTask *task)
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

/* A work-group for each of `count` lists. On a CPU, barriers cost more than they gain. */
static inline BfGrid group_for_each(BfTask *task, gint64 count)
{
    const gint64 group = bf_device(task)->is_cpu ? 1 : MIN(bf_device(task)->max_group, 256);
    return (BfGrid){{count * group, 1, 1}, {group, 1, 1}};
}

/* The rows of profiles that each of the functions below takes. */
enum { DEFECT_ROWS = 3, CHANGE_ROWS = 4 };

typedef struct {
    BfFrames *marks;      /* a row that is 0 but at the columns to interpolate */
    BfFrames *statistics; /* that they were told by */
} Defects;

/* For a program with destripe-defects.cl. A defect stands `snr` times out of the `radius` columns on each side. */
Defects find_defects(BfTask *task, double snr, gint64 radius);

/* For a program with destripe-change.cl: adds to these results, once bf_out() is filled. */
extern const BfResult change_results[];
void report_change(BfTask *task);
