/* The options that all running commands have, and executing a run as they say. */
#pragma once

#include "launcher.h"

extern const GOptionEntry common_options[];

/* Also starts listening for signals and joins an MPI job, so call it before any thread starts. */
BfResources *session_resources(void);
/* Without either. */
BfResources *session_resources_alone(void);
/* Whether this is the only process, or the first rank of a job. The others are always quiet. */
gboolean session_is_first(void);
gboolean session_is_quiet(void);
/* Whether --quiet was given. */
gboolean session_was_told_quiet(void);
/* From --share, or else from MPI; `index` counts from 0. */
void session_share(int *index, int *count);

/* Applies the limits, the share and --resume, and sends warnings to standard error. */
void session_configure(BfRun *run);

/* Configures and executes the run, with progress, until it ends or is interrupted. */
gboolean session_execute(BfRun *run, void *unused, GError **error);

/* The same for a small run whose result this process needs whole. */
gboolean session_probe(BfRun *run, void *unused, GError **error);
/* Replaces the values with those of the first rank. All ranks must call it. */
void session_agree(double *values, int count, void *unused);

/* New resources for each of the devices, or none if there is only one. From then on, the memory budgets are those of
 * one of `each` runs on each device. */
GPtrArray *session_split_devices(BfResources *resources, int each, GError **error);
/* These execute a run whole and in silence, whatever the share, and on any thread. */
gboolean session_execute_alone(BfRun *run, void *unused, GError **error);
gboolean session_probe_alone(BfRun *run, void *unused, GError **error);

/* Runs a whole graph, and says how long it took. */
gboolean session_run_graph(BfGraph *graph, GError **error);
