/* What the files of the viewer's module share. */
#pragma once

#include "module.h"

#include <json-glib/json-glib.h>
#include <tuner/beamflow-tuner.h>

typedef struct Job Job;

struct Viewer {
    Launch launch;      /* its options are those in force at the start, and the viewer's own */
    const char *output; /* or NULL */
    const char *volume; /* the folder of a finished one; NULL when a scan is tuned */
    char *start;        /* what a page begins with, as JSON */
    struct MHD_Daemon *daemon;
    char *token;
    Job *job;

    GMutex turn; /* held by the one request that computes */
    BfTuner *tuner;
    GMutex lock; /* for these two */
    int *newest; /* the flag that cancels the last such request */
    gboolean stopping;
};

typedef struct {
    Viewer *viewer;
    GHashTable *query; /* by name, as UTF-8 */
    int cancelled;
    /* The answer. */
    GBytes *body;
    const char *type;
    char *picture; /* its size and place, as JSON */
} Request;

typedef gboolean (*Handler)(Request *request, GError **error);

/* server.c */
gboolean server_start(Viewer *viewer, int *port, GError **error);
void server_stop(Viewer *viewer);

/* routes.c */
typedef struct {
    const char *method, *name;
    Handler handler;
    gboolean computes; /* it waits for its turn, and a newer one cancels it */
    gboolean needs_scan;
} Route;

/* NULL if there is none. */
const Route *route_find(const char *method, const char *name);
gboolean refuse(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* These take over the text or the object. */
gboolean answer_text(Request *request, const char *type, char *text);
gboolean answer_object(Request *request, JsonObject *object);
/* Takes `count` whole numbers with commas between out of the query. Without them, `numbers` stay. */
gboolean take_numbers(Request *request, const char *name, gint64 *numbers, guint count, GError **error);
/* Runs within the limits, until a newer request comes. */
gboolean request_execute(BfRun *run, void *request, GError **error);
/* File names need not be UTF-8, but JSON must. */
void set_text(JsonObject *object, const char *name, const char *text);

/* options.c: options are names and values in turn. */
const char *options_find(char **options, const char *name);
/* Those that a request may give. */
gboolean option_is_tunable(const char *name);
/* The caller's: all that is left in the query, and those from the start that no request may give. */
GStrv options_of(const Request *request, GError **error);
BfTomo *options_to_tomo(const Launch *launch, char **options, GError **error);
char *options_to_command(char **options);
char *options_to_settings(char **options);

/* picture.c: what the query asks for of a picture. */
typedef struct {
    gint64 crop[4], shrink;
} Framing;

gboolean take_framing(Request *request, Framing *framing, GError **error);
/* Takes over the picture. */
gboolean answer_picture(Request *request, BfPicture *picture, const Framing *framing, GError **error);

/* job.c: the one reconstruction of the whole volume. */
Job *job_new(const Launch *launch);
/* Takes over the options. */
gboolean job_start(Job *job, GStrv options, GError **error);
void job_cancel(Job *job);
JsonObject *job_state(Job *job);
/* Cancels it and waits. Returns whether that left a volume unfinished. */
gboolean job_free(Job *job);

/* volume.c: a finished output. */
gboolean folder_is_output(const char *folder);
gboolean volume_check(const Viewer *viewer, GError **error);
gboolean serve_volume(Request *request, GError **error);
gboolean serve_cut(Request *request, GError **error);

/* Made from page/: names and texts in turn. */
extern const char *const page_files[];
