#include "ufo.h"

#include "session.h"

#include <stdio.h>

/* Spells -t and --quieter as common options. -t may stand among other letters, as in -qt. */
static void translate(char ***argv, UfoFlags *flags)
{
    GPtrArray *words = g_ptr_array_new();

    for (char **word = *argv; *word; word++) {
        if (g_regex_match_simple("^-q*t[qt]*$", *word, G_REGEX_RAW, 0)) {
            g_ptr_array_add(words, g_strdup("--trace="));
            if (strchr(*word, 'q'))
                g_ptr_array_add(words, g_strdup("--quiet"));
        } else if (g_str_equal(*word, "--quieter")) {
            g_ptr_array_add(words, g_strdup("--quiet"));
            flags->quieter = TRUE;
        } else {
            g_ptr_array_add(words, g_strdup(*word));
        }
    }
    g_ptr_array_add(words, NULL);
    g_strfreev(*argv);
    *argv = (char **)g_ptr_array_free(words, FALSE);
}

gboolean parse_ufo_options(const Command *command, const GOptionEntry *entries, UfoFlags *flags, char ***argv,
                           GError **error)
{
    g_autofree char *scheduler = NULL;
    const GOptionEntry ufo_entries[] = {
        {"scheduler", 's', 0, G_OPTION_ARG_STRING, &scheduler, "UFO's option; it has no effect", "dynamic|fixed"},
        {"quieter", 0, 0, G_OPTION_ARG_NONE, &flags->quieter, "Print no progress and no time", NULL},
        {"version", 'v', 0, G_OPTION_ARG_NONE, &flags->version, "Print the version", NULL},
    };
    g_autoptr(GArray) all = g_array_new(TRUE, TRUE, sizeof(GOptionEntry));

    for (; entries->long_name; entries++)
        g_array_append_vals(all, entries, 1);
    g_array_append_vals(all, ufo_entries, G_N_ELEMENTS(ufo_entries));
    translate(argv, flags);
    return parse_options(command, &g_array_index(all, GOptionEntry, 0), TRUE, argv, error);
}

gboolean print_version(void)
{
    return printf("beamflow %s\n", bf_version()) > 0;
}

static gboolean run_and_report(BfGraph *graph, const UfoFlags *flags, GError **error)
{
    const gint64 began = g_get_monotonic_time();
    g_autoptr(BfResources) resources = session_resources();
    g_autoptr(BfRun) run = bf_run_new(graph, resources);

    if (!session_execute(run, NULL, error))
        return FALSE;
    if (!flags->quieter && session_is_first())
        printf("Finished in %.5fs\n", (double)(g_get_monotonic_time() - began) / G_USEC_PER_SEC);
    return TRUE;
}

static const Command ufo_launch_command, ufo_runjson_command;

static gboolean launch(char ***argv, GError **error)
{
    UfoFlags flags = {0};
    g_autofree char *dump = NULL;
    const GOptionEntry entries[] = {
        {"dump", 'd', 0, G_OPTION_ARG_FILENAME, &dump, "Write the graph and stop", "FILE"},
        {0},
    };

    if (!parse_ufo_options(&ufo_launch_command, entries, &flags, argv, error))
        return FALSE;
    if (flags.version)
        return print_version();
    g_autoptr(BfRegistry) registry = load_registry();
    g_autoptr(BfGraph) graph = bf_graph_parse(registry, (const char *const *)*argv + 1, BF_PARSE_LENIENT, error);
    return graph && (dump ? dump_graph(graph, dump, error) : run_and_report(graph, &flags, error));
}

static gboolean run_json(char ***argv, GError **error)
{
    UfoFlags flags = {0};

    if (!parse_ufo_options(&ufo_runjson_command, (const GOptionEntry[]){{0}}, &flags, argv, error))
        return FALSE;
    if (flags.version)
        return print_version();
    const guint files = g_strv_length(*argv) - 1;
    if (files == 0)
        return usage_error(error, "Usage: ufo-runjson [OPTION...] FILE");
    if (files > 1)
        fprintf(stderr, "ufo-runjson: warning: only the last file, %s, is run\n", (*argv)[files]);
    g_autoptr(BfRegistry) registry = load_registry();
    g_autoptr(BfGraph) graph = load_graph(registry, (*argv)[files], NULL, error);
    return graph && run_and_report(graph, &flags, error);
}

static const Command ufo_launch_command = {"ufo-launch", "TASK [KEY=VALUE...] ! TASK...",
                                           "Run a pipeline written on the command line, with Beamflow",
                                           "ufo-launch read path=in/ ! write filename=out.tif", launch};
static const Command ufo_runjson_command = {"ufo-runjson", "FILE", "Run a pipeline file, with Beamflow",
                                            "ufo-runjson fbp.json", run_json};

int ufo_main(char **arguments)
{
    static const Command *const commands[] = {&ufo_launch_command, &ufo_runjson_command, &ufo_query_command};
    g_auto(GStrv) copy = g_strdupv(arguments);
    g_autoptr(GError) error = NULL;
    gsize i = 0;

    while (i < G_N_ELEMENTS(commands) && !g_str_equal(arguments[0], commands[i]->name))
        i++;
    if (i == G_N_ELEMENTS(commands))
        usage_error(&error, "Beamflow provides only ufo-launch, ufo-runjson and ufo-query");
    else if (commands[i]->main(&copy, &error) && fflush(stdout) == 0 && !ferror(stdout))
        return 0;
    fprintf(stderr, "%s: %s\n", arguments[0], error ? error->message : "cannot write to standard output");
    return 1;
}
