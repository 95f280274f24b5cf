/* The phases of planning, in order, and what they have in common. */
#pragma once

#include "regions.h"

gboolean bf_expand_graph(BfPlan *plan, const BfGraph *graph, GError **error);
gboolean bf_settle_formats(BfPlan *plan, GError **error);
void bf_fuse_pixels(BfPlan *plan);
/* Narrows what the sinks want to this run's share, less what earlier runs have stored. */
gboolean bf_choose_frames(BfPlan *plan, GError **error);
gboolean bf_cut_stages(BfPlan *plan, GError **error);

/* Takes over `values`. */
static inline BfStep *bf_plan_add_step(BfPlan *plan, const char *name, BfValues *values)
{
    BfStep *step = bf_step_new(plan->context, (int)plan->steps->len, name, values);
    g_ptr_array_add(plan->steps, step);
    return step;
}

/* fuse.c: checks a pixel filter. */
void bf_pixel_settle(BfStep *step);

/* share.c: the ranges within the stage's own that some sink still lacks, in order. */
GArray *bf_missing_ranges(const BfStage *stage);

/* size.c: finds sizes within the budgets, for parts of at most `most` frames; BF_ALL keeps the stage whole.
 * On failure its sizes are the least that would do. */
gboolean bf_fit_stage(BfStage *stage, gint64 most);
/* What the step declares for its duty, beyond its output. */
gint64 bf_duty_memory(const BfStep *step, const BfDuty *duty);
