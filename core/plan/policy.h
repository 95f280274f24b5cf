/* The planner's choices. Any answer here gives the same bits, so they can be tuned freely. */
#pragma once

#include "plan.h"

/* What is known of a stage that cannot be cut into parts as it stands. */
typedef struct {
    gboolean fits;          /* the budgets, in one part */
    gboolean can_split;     /* it is long enough for parts, once the steps that must run once are staged */
    gboolean frees_holder;  /* that would leave its hungriest step, such as a transposition, free to be cut */
    gboolean frees_solver;  /* or a step that wishes for room, as an iterative method does */
    gboolean staged_anyway; /* those steps feed nothing but staging stores already */
} BfUncut;

typedef enum {
    BF_RUN_WHOLE,      /* in one part */
    BF_STAGE_FIRST,    /* run the steps that must run once as an earlier stage */
    BF_ISOLATE_HOLDER, /* give the hungriest step a stage of its own, where it can always be cut */
} BfRemedy;

BfRemedy bf_choose_remedy(const BfStage *stage, const BfUncut *facts);

/* The longest part that is good for speed, if the whole stage would hold `held` bytes at once. */
gint64 bf_choose_part(const BfStage *stage, gint64 held);

/* Sets the plan's budgets from its limits and the machine. */
void bf_choose_budgets(BfPlan *plan);
