/* What ring removal did in a run. */
#pragma once

#include "recipe.h"

/* About the relative L2 norm of the change to the slices, or NAN if no rings were removed. */
double ring_change(BfRun *run);
void warn_of_rings(Session *session, const Recipe *recipe, BfRun *run);
