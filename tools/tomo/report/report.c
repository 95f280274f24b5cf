/* report.json. It is written last, so a folder that has one is complete. */
#include "report.h"
#include "recipe/rings.h"

#include <errno.h>
#include <glib/gstdio.h>
#include <math.h>

enum { REPORT_FORMAT = 1 };

gboolean report_remove(const Output *output, GError **error)
{
    for (const char *const *name = (const char *[]){"report.json", "report.html", NULL}; *name; name++) {
        g_autofree char *path = output_path(output, *name);
        if (g_unlink(path) != 0 && errno != ENOENT)
            return tomo_fail(error, BF_ERROR_OUTPUT, "cannot replace %s: %s", path, g_strerror(errno));
    }
    return TRUE;
}

void warn_of_counts(Session *session, BfRun *run)
{
    const double repaired = result_of(run, "repair", "repaired");
    const double saturated = result_of(run, "saturation", "saturated");

    if (repaired > 0)
        session_warn(session, "samples-repaired",
                     "%.0f samples had no finite or positive value, and were interpolated from their neighbours",
                     repaired);
    if (saturated > 0)
        session_warn(session, "saturated",
                     "%.0f samples are saturated, so the attenuation along their rays is not known", saturated);
}

static void warn_of_clipping(Session *session, const Recipe *recipe, const Image *cuts)
{
    gint64 clipped = 0;

    for (gint64 i = 0; i < cuts->width * cuts->height; i++)
        clipped += cuts->values[i] < recipe->output.low || cuts->values[i] > recipe->output.high;
    if (clipped * 2000 > cuts->width * cuts->height)
        session_warn(
            session, "clipped", "%.2g %% of the vertical cuts lie outside the range %g:%g and are clipped; see --range",
            100.0 * (double)clipped / (double)(cuts->width * cuts->height), recipe->output.low, recipe->output.high);
}

static JsonObject *add_object(JsonObject *parent, const char *name)
{
    JsonObject *object = json_object_new();
    json_object_set_object_member(parent, name, object);
    return object;
}

/* NAN becomes null. */
static void add_number(JsonObject *object, const char *name, double number)
{
    if (isfinite(number))
        json_object_set_double_member(object, name, number);
    else
        json_object_set_null_member(object, name);
}

static void add_count(JsonObject *object, const char *name, double count)
{
    if (isfinite(count))
        json_object_set_int_member(object, name, (gint64)count);
    else
        json_object_set_null_member(object, name);
}

/* File names need not be UTF-8, but JSON must. */
static void add_text(JsonObject *object, const char *name, const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    json_object_set_string_member(object, name, valid);
}

static void add_frames(JsonObject *inputs, const char *name, const Frames *frames)
{
    if (!frames->count)
        return;
    JsonObject *object = add_object(inputs, name);
    add_text(object, "path", frames->path ? frames->path : "");
    if (frames->ranges)
        add_text(object, "ranges", frames->ranges);
    json_object_set_int_member(object, "frames", frames->count);
    json_object_set_int_member(object, "width", frames->width);
    json_object_set_int_member(object, "height", frames->height);
}

static void add_inputs(JsonObject *report, const Outcome *outcome)
{
    JsonObject *inputs = add_object(report, "inputs"), *options = add_object(report, "options");

    for (Role role = 0; role < ROLES; role++) {
        g_autofree char *key = g_strdelimit(g_strdup(role_names[role]), "-", '_');
        add_frames(inputs, key, &outcome->recipe->scan->frames[role]);
    }
    for (int i = 0; bf_tomo_option(i); i++)
        if (option_text(outcome->options, bf_tomo_option(i)->name))
            add_text(options, bf_tomo_option(i)->name, option_text(outcome->options, bf_tomo_option(i)->name));
}

static void add_axis(JsonObject *report, const Outcome *outcome)
{
    const AxisFinding *found = &outcome->findings->axis;

    add_number(report, "axis", outcome->recipe->axis);
    add_number(report, "axis_uncertainty", isnan(outcome->options->axis) ? found->uncertainty : NAN);
    add_number(report, "tilt", found->curve ? found->tilt : NAN);
    add_number(report, "tilt_uncertainty", found->curve ? found->tilt_uncertainty : NAN);
    JsonObject *estimates = add_object(report, "axis_estimates");
    add_number(estimates, "mirror", found->curve ? found->mirror : NAN);
    add_number(estimates, "wedge", found->curve ? found->wedge : NAN);
}

static void add_volume_facts(JsonObject *report, const Recipe *recipe)
{
    JsonObject *volume = add_object(report, "volume");
    const gboolean levels = recipe->output.bits < 32;

    json_object_set_int_member(volume, "width", recipe->window.width);
    json_object_set_int_member(volume, "height", recipe->window.height);
    json_object_set_int_member(volume, "slices", recipe->end_row - recipe->first_row);
    json_object_set_int_member(volume, "first_slice", recipe->first_row);
    json_object_set_string_member(volume, "unit", recipe_unit(recipe));
    add_number(volume, "voxel_size", recipe->voxel_size > 0 ? recipe->voxel_size : NAN);
    json_object_set_int_member(volume, "bits", recipe->output.bits);
    add_number(volume, "minimum", levels ? recipe->output.low : NAN);
    add_number(volume, "maximum", levels ? recipe->output.high : NAN);
}

static void add_measurements(JsonObject *report, const Outcome *outcome)
{
    JsonObject *counts = add_object(report, "counts");

    add_count(counts, "dead", result_of(outcome->run, "check-flats", "dead"));
    add_count(counts, "saturated", result_of(outcome->run, "saturation", "saturated"));
    add_count(counts, "repaired", result_of(outcome->run, "repair", "repaired"));
    add_count(counts, "zingers", result_of(outcome->run, "zingers", "replaced"));
    add_number(report, "flat_drift", result_of(outcome->run, "check-flats", "drift"));
    add_number(report, "ring_change", ring_change(outcome->run));

    JsonObject *timings = add_object(report, "timings");
    add_number(timings, "scan", outcome->finding_seconds);
    add_number(timings, "probes", outcome->probing_seconds);
    add_number(timings, "run", outcome->running_seconds);
}

static void add_warning(JsonArray *warnings, JsonArray *codes, const BfWarning *warning)
{
    g_autofree char *valid = g_utf8_make_valid(warning->message, -1);

    json_array_add_string_element(warnings, valid);
    json_array_add_string_element(codes, warning->code);
}

static void add_run(JsonObject *report, const Outcome *outcome)
{
    g_autofree char *raw = bf_run_to_json(outcome->run), *text = g_utf8_make_valid(raw, -1);
    JsonNode *node = json_from_string(text, NULL);
    JsonArray *warnings = json_array_new(), *codes = json_array_new();

    for (guint i = 0; i < outcome->session->warnings->len; i++)
        add_warning(warnings, codes, &g_array_index(outcome->session->warnings, BfWarning, i));
    for (int i = 0; bf_run_warning(outcome->run, i); i++)
        add_warning(warnings, codes, bf_run_warning(outcome->run, i));
    json_object_set_array_member(report, "warnings", warnings);
    json_object_set_array_member(report, "warning_codes", codes);
    json_object_set_member(report, "devices", json_object_dup_member(json_node_get_object(node), "devices"));
    json_object_set_member(report, "run", node);
}

gboolean report_write(const Outcome *outcome, GError **error)
{
    const Recipe *recipe = outcome->recipe;
    g_autofree char *graph = bf_graph_to_json(outcome->graph), *valid_graph = g_utf8_make_valid(graph, -1);
    g_autoptr(JsonNode) root = json_node_new(JSON_NODE_OBJECT);
    JsonObject *report = json_object_new();

    if (recipe->output.bits < 32)
        warn_of_clipping(outcome->session, recipe, &outcome->preview->cuts);
    json_node_take_object(root, report);
    json_object_set_int_member(report, "format", REPORT_FORMAT);
    json_object_set_string_member(report, "version", bf_version());
    add_axis(report, outcome);
    add_inputs(report, outcome);
    add_volume_facts(report, recipe);
    add_measurements(report, outcome);
    add_run(report, outcome);
    json_object_set_member(report, "graph", json_from_string(valid_graph, NULL));

    g_autoptr(GString) page = report_page(outcome, report);
    g_autofree char *text = json_to_string(root, TRUE);
    return output_save(&recipe->output, "pipeline.json", graph, strlen(graph), error) &&
           output_save(&recipe->output, "report.html", page->str, page->len, error) &&
           output_save(&recipe->output, "report.json", text, strlen(text), error);
}
