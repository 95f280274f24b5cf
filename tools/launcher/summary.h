/* What a run did, in a few lines on standard error. */
#pragma once

#include <beamflow.h>

/* The work of each device, of every rank if their summaries were merged. */
void summary_print(BfRun *run, gboolean ranks);
/* A line for each result that a node published. */
void summary_print_results(BfRun *run);
