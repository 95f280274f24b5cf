/* What an application holds: settings, then a plan, then its execution. */
#pragma once

#include "execution.h"

struct BfRun {
    BfGraph *graph;
    BfContext context;

    gint64 limits[BF_N_LIMITS];
    char *trace_path;
    gboolean timestamps;
    BfProgressFunc on_progress;
    void *progress_data;
    BfWarningFunc on_warning;
    void *warning_data;
    guint warnings_told;
    BfStartFunc on_start;
    void *start_data;

    BfPlan *plan;
    gboolean prepared;
    BfExecution *execution;

    /* For the queries after executing. */
    GArray *devices;  /* BfDeviceUse */
    GArray *results;  /* BfRunResult */
    JsonNode *shares; /* what each did, once they are merged */
};

/* summary.c: fills in the lists above from the execution. */
void bf_run_list_devices(BfRun *run);
void bf_run_list_results(BfRun *run);
/* Passes new warnings to the application. */
void bf_run_tell_warnings(BfRun *run);
