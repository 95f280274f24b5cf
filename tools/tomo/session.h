/* The way to the application: notes, warnings, and running graphs. */
#pragma once

#include "beamflow-tomo.h"

/* Where a batch steps in. Any may be NULL. */
typedef struct {
    /* Once the recipe is decided, and before anything is written. */
    gboolean (*approve)(void *data, GError **error);
    /* Once a run that writes slices is planned; this may wait. And after each such run, begun or not. */
    gboolean (*before_run)(void *data, GError **error);
    void (*after_run)(void *data);
    void *data;
} Hooks;

typedef struct {
    BfRegistry *registry;
    BfResources *resources;
    BfMemo *memo; /* of the scan in hand */
    int cancelled;

    BfWarningFunc on_note, on_warning;
    BfWarningFunc on_report; /* of slices that go to the application */
    void *report_data;
    void *note_data, *warning_data;
    BfTomoRunner runner, probe_runner;
    void *runner_data, *probe_data;
    BfTomoAgree agree;
    void *agree_data;
    GArray *warnings; /* BfWarning */

    gboolean is_muted;  /* the application hears nothing, though warnings are kept */
    const char *prefix; /* of all that it hears, or NULL */
    gboolean is_listed; /* the output gets a row in a table, and so a thumbnail */
    gboolean resumes;   /* where the output's folder allows it */
    Hooks hooks;
} Session;

void session_init(Session *session, BfRegistry *registry, BfResources *resources);
void session_clear(Session *session);

gboolean tomo_fail(GError **error, BfError code, const char *format, ...) G_GNUC_PRINTF(3, 4);
void session_note(Session *session, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Tells the user now, and again in the report. The code is a constant that never changes. */
void session_warn(Session *session, const char *code, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* A run that knows the scan's index, and that bf_tomo_cancel() reaches. */
BfRun *session_new_run(Session *session, BfGraph *graph);
/* Runs a small graph whole, in parts of `part` frames unless that is 0. Takes over the graph, which may
 * be NULL after an error. The caller's run, or NULL. */
BfRun *session_probe(Session *session, BfGraph *graph, gint64 part, GError **error);
/* Makes values that a probe found the same in all processes. */
void session_agree(const Session *session, double *values, int count);

/* A result, or NAN if there is none. */
double result_of(BfRun *run, const char *node, const char *result);
