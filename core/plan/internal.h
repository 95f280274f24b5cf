/* Filters that the core puts into graphs itself. */
#pragma once

#include "task/task.h"

/* Several edges into one port. The lane does its work. */
extern const BfPlugin bf_gather_plugin;

/* The two ends of a staged edge. */
extern const BfPlugin bf_stage_in_plugin, bf_stage_out_plugin;
/* The store between them, once the run is prepared. */
BfStore *bf_staged_store(const BfStep *end);
