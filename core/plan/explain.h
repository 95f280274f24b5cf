/* A plan as JSON, as text and as DOT. */
#pragma once

#include "plan.h"

/* `stored` is NULL, or by the index of the step the frames that each sink has stored. */
void bf_explain_stage(JsonBuilder *builder, const BfStage *stage, const gint64 *stored);
char *bf_tell_plan(const BfPlan *plan);
char *bf_draw_plan(const BfPlan *plan);
