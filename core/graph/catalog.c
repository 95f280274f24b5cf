/* The filters' descriptions as JSON. Help, completion and the reference page are made from this. */
#include "text.h"
#include "values.h"

static void describe_property(JsonBuilder *builder, const BfProperty *property, const BfValue *value)
{
    json_builder_begin_object(builder);
    bf_json_string(builder, "name", property->name);
    bf_json_string(builder, "type", bf_type_name(property->type));
    json_builder_set_member_name(builder, "default");
    bf_value_to_json(value, property, builder);
    if (property->type >= BF_TYPE_INT && property->type <= BF_TYPE_DOUBLE) {
        bf_json_begin_array(builder, "range");
        bf_number_to_json(property->min, property->type, builder);
        bf_number_to_json(property->max, property->type, builder);
        json_builder_end_array(builder);
    }
    if (property->type == BF_TYPE_ENUM) {
        bf_json_begin_object(builder, "values");
        for (const BfChoice *choice = property->choices; choice->name; choice++)
            bf_json_int(builder, choice->name, choice->value);
        json_builder_end_object(builder);
    }
    if (property->unit)
        bf_json_string(builder, "unit", property->unit);
    bf_json_string(builder, "help", property->help ? property->help : "");
    json_builder_end_object(builder);
}

static void describe_filter(JsonBuilder *builder, const BfPlugin *plugin)
{
    static const char *const kinds[] = {"pixel", "frame", "stream", "source", "sink"};
    static const char *const merges[] = {"sum", "min", "max", "last"};
    const BfFilter *filter = &plugin->filter;
    g_autoptr(BfValues) defaults = bf_values_new(plugin);

    bf_json_begin_object(builder, filter->name);
    bf_json_string(builder, "summary", filter->summary ? filter->summary : "");
    bf_json_string(builder, "kind", kinds[filter->kind]);
    bf_json_int(builder, "inputs", filter->inputs);
    bf_json_bool(builder, "inputs_vary", (filter->flags & BF_INPUTS_VARY) != 0);
    bf_json_bool(builder, "on_device", bf_filter_uses_device(filter));
    bf_json_begin_array(builder, "properties");
    for (int i = 0; i < plugin->n_properties; i++)
        describe_property(builder, &filter->properties[i], &defaults->items[i]);
    json_builder_end_array(builder);
    bf_json_begin_array(builder, "results");
    for (const BfResult *result = filter->results; result->name; result++) {
        json_builder_begin_object(builder);
        bf_json_string(builder, "name", result->name);
        bf_json_string(builder, "merge", merges[result->merge % G_N_ELEMENTS(merges)]);
        bf_json_string(builder, "help", result->help ? result->help : "");
        json_builder_end_object(builder);
    }
    json_builder_end_array(builder);
    json_builder_end_object(builder);
}

char *bf_registry_to_json(BfRegistry *registry, const char *name, GError **error)
{
    g_autoptr(JsonBuilder) builder = json_builder_new();
    g_autoptr(GPtrArray) names = bf_registry_names(registry);

    if (name && !bf_registry_find(registry, name, error))
        return NULL;
    json_builder_begin_object(builder);
    for (guint i = 0; i < names->len; i++)
        if (!name || g_str_equal(name, names->pdata[i]))
            describe_filter(builder, bf_registry_find(registry, names->pdata[i], NULL));
    json_builder_end_object(builder);
    return bf_json_text(builder);
}
