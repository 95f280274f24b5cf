/* What the commands of `beamflow` share. */
#pragma once

#include <beamflow.h>
#include <json-glib/json-glib.h>

typedef struct {
    const char *name, *arguments, *summary, *example;
    /* FALSE, with an error, unless all went well. */
    gboolean (*main)(char ***argv, GError **error);
} Command;

extern const Command run_command, launch_command, check_command, plugins_command, devices_command, phantom_command,
    reconstruct_command, new_plugin_command, check_filter_command, as_ufo_command, batch_command, view_command;

/* Sets an error for a wrong call and returns FALSE. */
gboolean usage_error(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Takes the command's own options, and with `common` those of session.h, out of `argv`. What
 * remains are the program's name and the arguments. */
gboolean parse_options(const Command *command, const GOptionEntry *entries, gboolean common, char ***argv,
                       GError **error);

/* Loads the filters, and warns of modules that were passed over. */
BfRegistry *load_registry(void);

/* The folder that holds the libraries now, wherever they were installed. */
char *library_folder(void);

/* The JSON schema of pipeline files, from what bf_registry_to_json() gives. */
char *pipeline_schema(JsonObject *filters);

/* Fails unless `option` may put JSON at the path: a file that is there must not be data, nor the loaded pipeline. */
gboolean check_replaceable(const char *option, const char *path, GError **error);

/* Saves the graph's JSON form. */
gboolean dump_graph(BfGraph *graph, const char *path, GError **error);

/* Loads a file and applies NODE.PROPERTY=VALUE settings, which may be NULL. */
BfGraph *load_graph(BfRegistry *registry, const char *path, char **settings, GError **error);
