/* Compares a filter's whole run with cut ones, and says what its description lacks. */
#include "cuts.h"
#include "launcher.h"

#include <stdio.h>

typedef struct {
    Subject subject;
    const char *name, *kind;
    const Output *whole;
    GError *error; /* of the first run that failed; later ones are not made */
} Check;

/* With `spare`, the run makes that many more rows on each side than are compared. */
static gboolean all_agree(Check *check, const Cut *cuts, gsize count, gint64 spare)
{
    for (gsize i = 0; i < count && !check->error; i++) {
        Cut wider = cuts[i];
        if (spare) {
            wider.row = MAX(cuts[i].row - spare, 0);
            wider.rows = MIN(cuts[i].row + cuts[i].rows + spare, check->whole->height) - wider.row;
        }
        g_autoptr(Output) some = cut_run(&check->subject, wider, &check->error);
        if (some && !output_agrees(check->whole, some, cuts[i]))
            return FALSE;
    }
    return !check->error;
}

/* Each of these returns advice, or NULL if the filter passes. */

static char *try_again(Check *check)
{
    return all_agree(check, &(Cut){0}, 1, 0)
               ? NULL
               : g_strdup("Write every sample of the output, and read no memory that another work item writes.");
}

static char *try_batches(Check *check)
{
    const Cut cuts[] = {{.batch = 1}, {.batch = 2}, {.batch = 4}};

    if (all_agree(check, cuts, G_N_ELEMENTS(cuts), 0))
        return NULL;
    return g_strdup("Treat all `count` frames of a batch, and number them from its `first`. If frames are only ever "
                    "made together, declare .granule; if one depends on another, declare .kind = BF_STREAM.");
}

static char *try_frames(Check *check)
{
    const gint64 length = check->whole->frames->len;
    const Cut cuts[] = {
        {.part = 1}, {.first = length - 1, .frames = 1}, {.first = length / 3, .frames = (length + 1) / 2}};

    if (all_agree(check, cuts, G_N_ELEMENTS(cuts), 0))
        return NULL;
    if (g_str_equal(check->kind, "stream"))
        return g_strdup("Make .needs ask for every frame that the wanted ones depend on, or leave .needs out.");
    if (g_str_equal(check->kind, "source"))
        return g_strdup("Make each frame from its index alone, or leave the stream's length unknown.");
    return g_strdup("It remembers earlier frames: declare .kind = BF_STREAM, or take from frame 0 in .estimate.");
}

static char *try_rows(Check *check)
{
    const gint64 height = check->whole->height;
    const Cut cuts[] = {{.row = height / 2, .rows = 1},
                        {.row = height / 3, .rows = (height + 2) / 3},
                        {.row = 0, .rows = 1},
                        {.row = height - 1, .rows = 1}};

    if (all_agree(check, cuts, G_N_ELEMENTS(cuts), 0))
        return NULL;
    for (gint64 spare = 1; spare < height / 2; spare++)
        if (all_agree(check, cuts, G_N_ELEMENTS(cuts), spare))
            return g_strdup_printf("It reads beyond the rows that it asks for: add %ld to .margin, or to each side of "
                                   "the rows in its own .needs.",
                                   spare);
    return g_strdup(
        "No margin mends that. Leave .needs out to get whole frames, or count rows from the batch's `row`.");
}

static gboolean try_all(Check *check, GError **error)
{
    static const struct {
        const char *how;
        char *(*try)(Check *check);
    } trials[] = {{"run again", try_again},
                  {"in smaller batches", try_batches},
                  {"cut by frames", try_frames},
                  {"cut by rows", try_rows}};

    for (gsize i = 0; i < G_N_ELEMENTS(trials); i++) {
        g_autofree char *advice = trials[i].try(check);
        if (check->error) {
            g_set_error(error, BF_ERROR, BF_ERROR_FAILED, "%s fails when it is %s: %s", check->name, trials[i].how,
                        check->error->message);
            g_clear_error(&check->error);
            return FALSE;
        }
        if (advice) {
            g_set_error(error, BF_ERROR, BF_ERROR_FAILED, "%s gives other values when it is %s. %s", check->name,
                        trials[i].how, advice);
            return FALSE;
        }
        printf("%s gives the same bits when it is %s\n", check->name, trials[i].how);
        fflush(stdout);
    }
    return TRUE;
}

/* [noise ! CHAIN, noise ! CHAIN] ! NAME KEY=VALUE... */
static GPtrArray *words_for(char **arguments, guint inputs, char **chains, const int size[3])
{
    GPtrArray *words = g_ptr_array_new_with_free_func(g_free);
    const guint given = chains ? g_strv_length(chains) : 0, ports = MAX(inputs, given);

    for (guint port = 0; port < ports; port++) {
        g_ptr_array_add(words, g_strdup_printf("%s " NOISE " width=%d height=%d number=%d seed=%u", port ? "," : "[",
                                               size[0], size[1], size[2], port));
        if (port < given && *chains[port])
            g_ptr_array_add(words, g_strconcat("! ", chains[port], NULL));
    }
    g_ptr_array_add(words, g_strdup_printf("%s '%s'", ports ? "] !" : "", arguments[0]));
    for (char **setting = arguments + 1; *setting; setting++)
        g_ptr_array_add(words, g_strdup(*setting));
    return words;
}

static gboolean check_filter(char ***argv, GError **error)
{
    g_auto(GStrv) chains = NULL;
    g_autofree char *devices = NULL;
    int size[] = {33, 41, 9};
    const GOptionEntry entries[] = {
        {"input", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &chains, "Filters between the noise and an input; once for each",
         "CHAIN"},
        {"width", 0, 0, G_OPTION_ARG_INT, &size[0], "Width of the noise (default: 33)", "N"},
        {"height", 0, 0, G_OPTION_ARG_INT, &size[1], "Its height, above twice the margin (default: 41)", "N"},
        {"frames", 0, 0, G_OPTION_ARG_INT, &size[2], "Its frames (default: 9)", "N"},
        {"devices", 0, 0, G_OPTION_ARG_FILENAME, &devices, "The devices to use, as for a run", "LIST"},
        {0},
    };

    if (!parse_options(&check_filter_command, entries, FALSE, argv, error))
        return FALSE;
    const char *name = (*argv)[1];
    if (!name)
        return usage_error(error, "check-filter takes a filter's name, and then its properties");
    if (MIN(size[0], MIN(size[1], size[2])) < 1)
        return usage_error(error, "--width, --height and --frames must be at least 1");
    g_autoptr(BfRegistry) registry = load_registry();
    g_autofree char *text = bf_registry_to_json(registry, name, error);
    if (!text || !cuts_register(registry, error))
        return FALSE;
    g_autoptr(JsonNode) root = json_from_string(text, NULL);
    JsonObject *filter = json_object_get_object_member(json_node_get_object(root), name);
    const char *kind = json_object_get_string_member(filter, "kind");
    if (g_str_equal(kind, "sink"))
        return usage_error(error, "%s is a sink, so it has no output to compare", name);

    g_autoptr(BfResources) resources = bf_resources_new(devices);
    g_autoptr(GPtrArray) words = words_for(*argv + 1, json_object_get_int_member(filter, "inputs"), chains, size);
    Check check = {.subject = {registry, resources, words}, .name = name, .kind = kind};
    g_autoptr(Output) whole = cut_run(&check.subject, (Cut){0}, error);
    if (!whole)
        return FALSE;
    if (whole->frames->len == 0)
        return usage_error(error, "%s emits nothing to compare; give it other properties or more --frames", name);
    check.whole = whole;
    return try_all(&check, error);
}

const Command check_filter_command = {"check-filter", "NAME [KEY=VALUE...]",
                                      "Test that a filter gives the same bits when a run is cut up",
                                      "beamflow check-filter median-filter size=5", check_filter};
