/* A scan as JSON, for applications. */
#include "beamflow-scan.h"
#include "json-text.h"
#include "scan/scan.h"
#include "tomo.h"

static void add_value(JsonBuilder *builder, double value, gboolean known)
{
    if (known)
        json_builder_add_double_value(builder, value);
    else
        json_builder_add_null_value(builder);
}

static void add_numbers(JsonBuilder *builder, const char *name, const GArray *numbers)
{
    json_builder_set_member_name(builder, name);
    if (!numbers) {
        json_builder_add_null_value(builder);
        return;
    }
    json_builder_begin_array(builder);
    for (guint i = 0; i < numbers->len; i++)
        add_value(builder, NUMBER_AT(numbers, i), isfinite(NUMBER_AT(numbers, i)));
    json_builder_end_array(builder);
}

static void add_frames(JsonBuilder *builder, Role role, const Frames *frames)
{
    json_builder_begin_object(json_builder_set_member_name(builder, role_names[role]));
    json_builder_add_int_value(json_builder_set_member_name(builder, "count"), frames->count);
    json_builder_add_int_value(json_builder_set_member_name(builder, "width"), frames->width);
    json_builder_add_int_value(json_builder_set_member_name(builder, "height"), frames->height);
    json_builder_add_string_value(json_builder_set_member_name(builder, "path"), frames->path);
    json_builder_add_string_value(json_builder_set_member_name(builder, "image-ranges"), frames->ranges);
    add_numbers(builder, "indices", frames->indices);
    add_numbers(builder, "exposures", frames->exposures);
    json_builder_end_object(builder);
}

static void add_measure(JsonBuilder *builder, const char *name, double value)
{
    add_value(json_builder_set_member_name(builder, name), value, value > 0 && isfinite(value));
}

static void add_geometry(JsonBuilder *builder, const Scan *scan)
{
    json_builder_begin_object(json_builder_set_member_name(builder, "geometry"));
    add_measure(builder, "energy", scan->energy);
    add_measure(builder, "distance", scan->distance);
    add_measure(builder, "source_distance", scan->source_distance);
    add_measure(builder, "propagation_distance", scan->propagation_distance);
    add_measure(builder, "pixel_size", scan->detector_pixel);
    add_measure(builder, "sample_pixel_size", scan->sample_pixel);
    json_builder_add_boolean_value(json_builder_set_member_name(builder, "flipped_left_right"), scan->flipped_across);
    json_builder_add_boolean_value(json_builder_set_member_name(builder, "flipped_top_bottom"), scan->flipped_down);
    json_builder_add_boolean_value(json_builder_set_member_name(builder, "half_acquisition"), scan->half_acquisition);
    json_builder_end_object(builder);
}

static char *text_of(const Scan *scan)
{
    g_autoptr(JsonBuilder) builder = json_builder_begin_object(json_builder_new());

    json_builder_begin_object(json_builder_set_member_name(builder, "frames"));
    for (Role role = 0; role < ROLES; role++)
        if (scan->frames[role].count)
            add_frames(builder, role, &scan->frames[role]);
    json_builder_end_object(builder);
    json_builder_add_int_value(json_builder_set_member_name(builder, "views"), scan->views);
    json_builder_add_int_value(json_builder_set_member_name(builder, "rows"), scan->rows);
    json_builder_add_int_value(json_builder_set_member_name(builder, "columns"), scan->columns);
    add_numbers(builder, "angles", scan->angles);
    add_geometry(builder, scan);
    g_autoptr(JsonNode) root = json_builder_get_root(json_builder_end_object(builder));
    return bf_json_print(root, TRUE);
}

char *bf_tomo_scan_to_json(BfTomo *tomo, GError **error)
{
    Session *session = &tomo->session;
    g_autoptr(BfMemo) memo = session->memo = bf_memo_new();
    g_auto(Scan) scan = {0};
    Given given = tomo->given;
    Options options;

    /* So that no output is missed. */
    if (!g_hash_table_contains(given.texts, "output"))
        given.sink = "null";
    const gboolean found =
        options_parse(&given, session->registry, &options, error) && scan_find(session, &options, &scan, error);
    session->memo = NULL;
    return found ? text_of(&scan) : NULL;
}
