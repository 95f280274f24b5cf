#include "session.h"

#include <stdio.h>

static gboolean check(char ***argv, GError **error)
{
    g_auto(GStrv) settings = NULL;
    gboolean dot = FALSE, json = FALSE;
    const GOptionEntry entries[] = {
        {"set", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &settings, "Change a property; may be repeated",
         "NODE.PROPERTY=VALUE"},
        {"dot", 0, 0, G_OPTION_ARG_NONE, &dot, "Print the graph for Graphviz", NULL},
        {"json", 0, 0, G_OPTION_ARG_NONE, &json, "Print the plan as JSON", NULL},
        {0},
    };

    if (!parse_options(&check_command, entries, TRUE, argv, error))
        return FALSE;
    if (g_strv_length(*argv) != 2)
        return usage_error(error, "check takes one pipeline file");
    g_autoptr(BfRegistry) registry = load_registry();
    g_autoptr(BfGraph) graph = load_graph(registry, (*argv)[1], settings, error);
    if (!graph)
        return FALSE;
    g_autoptr(BfResources) resources = session_resources();
    g_autoptr(BfRun) run = bf_run_new(graph, resources);
    session_configure(run);
    if (!bf_run_plan(run, error))
        return FALSE;

    g_autofree char *text = dot ? bf_run_to_dot(run) : json ? bf_run_to_json(run) : bf_run_to_text(run);
    puts(text);
    return TRUE;
}

const Command check_command = {"check", "FILE.json", "Validate a pipeline file and show its plan, without running it",
                               "beamflow check fbp.json --memory 2G", check};
