/* The viewer's start and end. */
#include "viewer.h"

#include "json-text.h"

/* What a page needs to know of the options that it may set. */
static void describe_options(JsonObject *start, char **options)
{
    JsonObject *values = json_object_new(), *known = json_object_new();

    for (int i = 0; bf_tomo_option(i); i++) {
        const BfTomoOption *option = bf_tomo_option(i);
        const char *value = options_find(options, option->name);
        if (!option_is_tunable(option->name))
            continue;
        JsonObject *entry = json_object_new();
        json_object_set_string_member(entry, "argument", option->argument);
        json_object_set_string_member(entry, "help", option->help);
        json_object_set_object_member(known, option->name, entry);
        if (value && (option->argument || g_str_equal(value, "true")))
            set_text(values, option->name, value);
    }
    json_object_set_object_member(start, "options", values);
    json_object_set_object_member(start, "tunable", known);
}

static JsonNode *open_scan(Viewer *viewer, GError **error)
{
    static const char *const several[] = {"try-axis", "try", "views-per-volume"};
    char **options = viewer->launch.options;

    for (gsize i = 0; i < G_N_ELEMENTS(several); i++) {
        if (options_find(options, several[i])) {
            refuse(error, "view shows one volume, so it goes without --%s; the page has sweeps and --views",
                   several[i]);
            return NULL;
        }
    }
    viewer->output = options_find(options, "output");
    viewer->tuner = bf_tuner_new(viewer->launch.registry, viewer->launch.resources);
    g_autoptr(BfTomo) tomo = options_to_tomo(&viewer->launch, options, error);
    g_autofree char *scan = tomo ? bf_tuner_describe(viewer->tuner, tomo, error) : NULL;
    JsonNode *start = scan ? json_from_string(scan, error) : NULL;
    if (start)
        describe_options(json_node_get_object(start), options);
    return start;
}

static gboolean open_files(Viewer *viewer, GError **error)
{
    char **options = viewer->launch.options;
    const char *name = options_find(options, "scan");

    /* A scan's folder may be an output too, and then any option says that the scan is meant. */
    viewer->volume = name && !options[2] && folder_is_output(name) ? name : NULL;
    if (viewer->volume && !volume_check(viewer, error))
        return FALSE;
    g_autoptr(JsonNode) start = viewer->volume ? json_from_string("{}", NULL) : open_scan(viewer, error);
    if (!start)
        return FALSE;
    name = name ? name : options_find(options, "projections");
    set_text(json_node_get_object(start), "name", name ? name : options_find(options, "sinograms"));
    if (viewer->output)
        set_text(json_node_get_object(start), "output", viewer->output);
    viewer->start = bf_json_print(start, FALSE);
    return TRUE;
}

static GStrv options_in_force(const Launch *launch, GError **error)
{
    g_autoptr(BfTomo) tomo = bf_tomo_new(launch->registry, launch->resources);

    for (char **pair = launch->options; *pair; pair += 2)
        if (!bf_tomo_set(tomo, pair[0], pair[1], error))
            return NULL;
    return bf_tuner_options(tomo);
}

static gboolean stop(Viewer *viewer)
{
    server_stop(viewer);
    const gboolean unfinished = job_free(viewer->job);
    g_clear_pointer(&viewer->tuner, bf_tuner_free);
    g_strfreev(viewer->launch.options);
    g_free(viewer->start);
    g_free(viewer->token);
    g_free(viewer);
    return unfinished;
}

static Viewer *start(const Launch *launch, char **address, int *port, GError **error)
{
    Viewer *viewer = g_new(Viewer, 1);

    *viewer = (Viewer){.launch = *launch, .job = job_new(&viewer->launch)};
    viewer->launch.options = options_in_force(launch, error);
    if (!viewer->launch.options || !open_files(viewer, error) || !server_start(viewer, port, error)) {
        stop(viewer);
        return NULL;
    }
    *address = g_strdup_printf("http://127.0.0.1:%d/%s/", *port, viewer->token);
    return viewer;
}

BF_API const ViewerModule bf_viewer_module = {start, stop};
