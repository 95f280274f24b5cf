#include "overview.h"

#include "recipe/folder.h"

enum { THUMBNAIL_SIDE = 256 };

gboolean thumbnail_save(const Output *output, const Image *slice, GError **error)
{
    const Image small = image_shrink(slice, THUMBNAIL_SIDE);
    g_autoptr(GBytes) png = image_to_png(&small, image_contrast(&small, 0.005));

    g_free(small.values);
    return output_save(output, THUMBNAIL, g_bytes_get_data(png, NULL), g_bytes_get_size(png), error);
}

JsonObject *row_new(const char *name, const char *scan)
{
    static const char *const unknown[] = {"verdict", "message", "axis",   "axis_uncertainty", "axis_jump",
                                          "columns", "date",    "report", "thumbnail"};
    g_autofree char *url = g_uri_escape_string(name, "/", FALSE);
    JsonObject *row = json_object_new();

    member_set_text(row, "name", name);
    member_set_text(row, "url", url);
    member_set_text(row, "scan", scan);
    member_set_text(row, "state", "waiting");
    for (gsize i = 0; i < G_N_ELEMENTS(unknown); i++)
        json_object_set_null_member(row, unknown[i]);
    json_object_set_array_member(row, "warnings", json_array_new());
    json_object_set_array_member(row, "warning_codes", json_array_new());
    return row;
}

void row_set_state(JsonObject *row, const char *state, const char *message)
{
    member_set_text(row, "state", state);
    member_set_text(row, "message", message);
    if (g_str_equal(state, "failed"))
        member_set_text(row, "verdict", "failed");
}

void row_set_files(JsonObject *row, const char *report, const char *thumbnail)
{
    g_autofree char *page = g_build_filename(member_text(row, "name"), report, NULL);
    g_autofree char *picture = g_build_filename(member_text(row, "name"), thumbnail, NULL);

    member_set_text(row, "report", page);
    member_set_text(row, "thumbnail", picture);
}

void row_take_report(JsonObject *row, JsonObject *report)
{
    JsonObject *inputs = member_object(report, "inputs"), *first = member_object_at(report, "volumes", 0);
    JsonObject *frames = member_object(inputs, member_object(inputs, "sinograms") ? "sinograms" : "projections");

    row_set_state(row, "finished", NULL);
    row_set_files(row, "report.html", member_text(first, "thumbnail") ? member_text(first, "thumbnail") : THUMBNAIL);
    member_set_text(row, "verdict", member_text(report, "verdict"));
    member_set_text(row, "date", member_text(report, "date"));
    member_set_number(row, "axis", member_number(report, "axis"));
    member_set_number(row, "axis_uncertainty", member_number(report, "axis_uncertainty"));
    json_object_set_int_member(row, "columns", (gint64)given_or(member_number(frames, "width"), 0));
    for (guint i = 0; i < member_length(report, "warnings"); i++) {
        member_add_text(row, "warnings", member_text_at(report, "warnings", i));
        member_add_text(row, "warning_codes", member_text_at(report, "warning_codes", i));
    }
}

static void copy_members(JsonObject *from, JsonObject *to, const char *const *names)
{
    for (; *names; names++)
        if (json_object_has_member(from, *names))
            json_object_set_member(to, *names, json_object_dup_member(from, *names));
}

/* All volumes have these in common. The options are those of the series. */
static void begin_report(JsonObject *report, JsonObject *first, const Options *options, double axis_uncertainty)
{
    JsonObject *given = json_object_new();

    copy_members(first, report,
                 (const char *[]){"format", "version", "verdict", "scan", "date", "working_directory", "axis", "inputs",
                                  "volume", NULL});
    member_set_number(report, "axis_uncertainty", axis_uncertainty);
    for (int i = 0; bf_tomo_option(i); i++)
        if (option_text(options, bf_tomo_option(i)->name))
            member_set_text(given, bf_tomo_option(i)->name, option_text(options, bf_tomo_option(i)->name));
    if (member_text(member_object(first, "options"), "set"))
        member_set_text(given, "set", member_text(member_object(first, "options"), "set"));
    json_object_set_object_member(report, "options", given);
    json_object_set_array_member(report, "warnings", json_array_new());
    json_object_set_array_member(report, "warning_codes", json_array_new());
}

/* A warning that several volumes have is told with the first. */
static void add_warnings(JsonObject *report, JsonObject *row, GHashTable *told)
{
    for (guint i = 0; i < member_length(row, "warnings"); i++) {
        g_autofree char *text = g_strconcat(member_text(row, "name"), ": ", member_text_at(row, "warnings", i), NULL);
        if (!g_hash_table_add(told, (char *)member_text_at(row, "warnings", i)))
            continue;
        member_add_text(report, "warnings", text);
        member_add_text(report, "warning_codes", member_text_at(row, "warning_codes", i));
        member_set_text(report, "verdict", "doubtful");
    }
}

gboolean overview_write(const Options *options, const GPtrArray *volumes, double axis_uncertainty, GError **error)
{
    const Output output = {.folder = options->output};
    g_autoptr(JsonObject) report = json_object_new();
    g_autoptr(GPtrArray) rows = g_ptr_array_new();
    g_autoptr(GHashTable) told = g_hash_table_new(g_str_hash, g_str_equal);

    for (guint i = 0; i < volumes->len; i++) {
        g_autofree char *folder = output_path(&output, volumes->pdata[i]);
        g_autoptr(JsonObject) own = object_load(folder, "report.json");
        if (!own)
            return TRUE;
        if (i == 0)
            begin_report(report, own, options, axis_uncertainty);
        JsonObject *row = row_new(volumes->pdata[i], member_text(own, "scan"));
        row_take_report(row, own);
        member_set_text(row, "views", member_text(member_object(own, "options"), "views"));
        member_set_text(report, "date", member_text(own, "date"));
        member_add_object(report, "volumes", row);
        add_warnings(report, row, told);
        g_ptr_array_add(rows, row);
    }
    g_autofree char *title = g_path_get_basename(member_text(report, "scan") ? member_text(report, "scan") : "");
    g_autoptr(GString) page = overview_page(title, "Volume", rows, FALSE);
    return output_save(&output, "report.html", page->str, page->len, error) &&
           object_save(report, output.folder, "report.json", error);
}

gboolean overview_remove(const char *folder, GError **error)
{
    const Output output = {.folder = folder};
    g_autoptr(JsonObject) old = object_load(folder, "report.json");

    if (old && !member_length(old, "volumes"))
        return tomo_fail(error, BF_ERROR_OUTPUT, "%s holds a single volume; give the series a folder of its own",
                         folder);
    return folder_remove_file(&output, "report.json", error) && folder_remove_file(&output, "report.html", error);
}
