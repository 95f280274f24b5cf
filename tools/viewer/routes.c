/* What a page can ask for. */
#include "viewer.h"

#include "json-text.h"

#include <errno.h>

#define JSON_TYPE "application/json"
#define SETTINGS_FILE "settings.ini"

gboolean refuse(GError **error, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *message = g_strdup_vprintf(format, args);
    va_end(args);
    g_set_error_literal(error, BF_ERROR, BF_ERROR_PIPELINE, message);
    return FALSE;
}

gboolean answer_text(Request *request, const char *type, char *text)
{
    request->type = type;
    request->body = text ? g_bytes_new_take(text, strlen(text)) : NULL;
    return text != NULL;
}

gboolean answer_object(Request *request, JsonObject *object)
{
    g_autoptr(JsonNode) root = json_node_new(JSON_NODE_OBJECT);

    json_node_take_object(root, object);
    return answer_text(request, JSON_TYPE, bf_json_print(root, FALSE));
}

void set_text(JsonObject *object, const char *name, const char *text)
{
    g_autofree char *shown = g_utf8_make_valid(text, -1);
    json_object_set_string_member(object, name, shown);
}

gboolean take_numbers(Request *request, const char *name, gint64 *numbers, guint count, GError **error)
{
    const char *text = g_hash_table_lookup(request->query, name);
    g_auto(GStrv) words = g_strsplit(text ? text : "", ",", -1);
    gboolean ok = g_strv_length(words) == count;

    for (guint i = 0; ok && i < count; i++)
        ok = g_ascii_string_to_signed(words[i], 10, 0, G_MAXINT, &numbers[i], NULL);
    if (text && !ok)
        return refuse(error, "%s=%s must be %s", name, text,
                      count > 1 ? "whole numbers from 0" : "a whole number from 0");
    g_hash_table_remove(request->query, name);
    return TRUE;
}

gboolean request_execute(BfRun *run, void *data, GError **error)
{
    Request *request = data;

    bf_run_cancel_on(run, &request->cancelled);
    return request->viewer->launch.execute(run, NULL, error);
}

static BfTomo *tomo_of(Request *request, GError **error)
{
    g_auto(GStrv) options = options_of(request, error);
    BfTomo *tomo = options ? options_to_tomo(&request->viewer->launch, options, error) : NULL;

    if (tomo)
        bf_tomo_set_runner(tomo, request_execute, request);
    return tomo;
}

static gboolean serve_start(Request *request, GError **error G_GNUC_UNUSED)
{
    return answer_text(request, JSON_TYPE, g_strdup(request->viewer->start));
}

static gboolean serve_picture(Request *request, BfPictureKind kind, GError **error)
{
    Framing framing;
    gint64 at = 0;

    if (!take_numbers(request, "at", &at, 1, error) || !take_framing(request, &framing, error))
        return FALSE;
    g_autoptr(BfTomo) tomo = tomo_of(request, error);
    BfPicture *picture = tomo ? bf_tuner_picture(request->viewer->tuner, tomo, kind, at, error) : NULL;
    return picture && answer_picture(request, picture, &framing, error);
}

static gboolean serve_slice(Request *request, GError **error)
{
    return serve_picture(request, BF_PICTURE_SLICE, error);
}

static gboolean serve_sinogram(Request *request, GError **error)
{
    return serve_picture(request, BF_PICTURE_SINOGRAM, error);
}

static gboolean serve_projection(Request *request, GError **error)
{
    return serve_picture(request, BF_PICTURE_PROJECTION, error);
}

static gboolean serve_check(Request *request, GError **error)
{
    g_autoptr(BfTomo) tomo = tomo_of(request, error);
    return tomo && answer_text(request, JSON_TYPE, bf_tuner_check(request->viewer->tuner, tomo, error));
}

static gboolean serve_command(Request *request, GError **error)
{
    g_auto(GStrv) options = options_of(request, error);

    if (!options)
        return FALSE;
    g_autofree char *command = options_to_command(options), *settings = options_to_settings(options);
    JsonObject *object = json_object_new();
    set_text(object, "command", command);
    set_text(object, "settings", settings);
    return answer_object(request, object);
}

static GStrv options_for_writing(const Request *request, GError **error)
{
    if (request->viewer->output)
        return options_of(request, error);
    refuse(error, "the viewer writes only under --output; start it with --output DIR");
    return NULL;
}

static gboolean save_settings(Request *request, GError **error)
{
    Viewer *viewer = request->viewer;
    g_auto(GStrv) options = options_for_writing(request, error);
    g_autoptr(BfTomo) tomo = options ? tomo_of(request, error) : NULL;
    /* A file that works is never replaced by one that does not. */
    g_autofree char *accepted = tomo ? bf_tuner_describe(viewer->tuner, tomo, error) : NULL;

    if (!accepted)
        return FALSE;
    g_autofree char *path = g_build_filename(viewer->output, SETTINGS_FILE, NULL), *text = options_to_settings(options);
    if (g_mkdir_with_parents(viewer->output, 0777) != 0)
        return refuse(error, "cannot make the folder %s: %s", viewer->output, g_strerror(errno));
    if (!g_file_set_contents(path, text, -1, error))
        return FALSE;
    JsonObject *object = json_object_new();
    set_text(object, "path", path);
    return answer_object(request, object);
}

static gboolean serve_progress(Request *request, GError **error G_GNUC_UNUSED)
{
    return answer_object(request, job_state(request->viewer->job));
}

static gboolean start_volume(Request *request, GError **error)
{
    GStrv options = options_for_writing(request, error);
    return options && job_start(request->viewer->job, options, error) && serve_progress(request, error);
}

static gboolean cancel_volume(Request *request, GError **error)
{
    job_cancel(request->viewer->job);
    return serve_progress(request, error);
}

static const Route routes[] = {
    {"GET", "start", serve_start, .computes = FALSE},
    {"GET", "slice", serve_slice, .computes = TRUE, .needs_scan = TRUE},
    {"GET", "sinogram", serve_sinogram, .computes = TRUE, .needs_scan = TRUE},
    {"GET", "projection", serve_projection, .computes = TRUE, .needs_scan = TRUE},
    {"GET", "check", serve_check, .computes = TRUE, .needs_scan = TRUE},
    {"GET", "command", serve_command, .needs_scan = TRUE},
    {"POST", "save", save_settings, .needs_scan = TRUE},
    {"POST", "reconstruct", start_volume, .needs_scan = TRUE},
    {"POST", "cancel", cancel_volume, .needs_scan = TRUE},
    {"GET", "progress", serve_progress, .needs_scan = TRUE},
    {"GET", "volume", serve_volume, .computes = FALSE},
    {"GET", "cut", serve_cut, .computes = TRUE},
};

const Route *route_find(const char *method, const char *name)
{
    for (gsize i = 0; i < G_N_ELEMENTS(routes); i++)
        if (g_str_equal(routes[i].method, method) && g_str_equal(routes[i].name, name))
            return &routes[i];
    return NULL;
}
