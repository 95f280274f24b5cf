/* A JSON schema (draft 7) of pipeline files, made from the filters' descriptions. */
#include "launcher.h"

#include "json-text.h"

/* clang-format off */
static const char skeleton[] =
    "{\"$schema\": \"http://json-schema.org/draft-07/schema#\", \"title\": \"Beamflow pipeline\","
    " \"type\": \"object\", \"required\": [\"nodes\", \"edges\"],"
    " \"properties\": {"
    "   \"nodes\": {\"type\": \"array\", \"items\": {\"$ref\": \"#/definitions/node\"}},"
    "   \"edges\": {\"type\": \"array\", \"items\": {\"type\": \"object\", \"required\": [\"from\", \"to\"],"
    "     \"properties\": {\"from\": {\"$ref\": \"#/definitions/end\"}, \"to\": {\"$ref\": \"#/definitions/end\"}}}}},"
    " \"definitions\": {"
    "   \"end\": {\"type\": \"object\", \"required\": [\"name\"], \"properties\": {"
    "     \"name\": {\"type\": \"string\", \"description\": \"The name of a node\"},"
    "     \"input\": {\"type\": [\"integer\", \"string\"], \"minimum\": 0, \"pattern\": \"^[0-9]+$\"}}},"
    "   \"node\": {\"type\": \"object\", \"required\": [\"plugin\", \"name\"], \"allOf\": [], \"properties\": {"
    "     \"plugin\": {\"enum\": []}, \"name\": {\"type\": \"string\"}}}}}";

/* The loader also takes a value as text, and null for the default. */
#define NUMERIC "\"pattern\": \"^ *[-+]?([0-9.]+([eE][-+]?[0-9]+)?|inf) *$\""
static const char *schema_of_type(const char *type)
{
    if (g_str_has_suffix(type, "[]"))
        return "{\"type\": [\"array\", \"number\", \"string\", \"null\"], " NUMERIC ","
               " \"items\": {\"type\": [\"number\", \"string\"], " NUMERIC "}}";
    if (g_str_equal(type, "bool"))
        return "{\"enum\": [true, false, \"true\", \"false\", 1, 0, null]}";
    if (g_str_equal(type, "enum"))
        return "{\"enum\": []}";
    if (g_str_equal(type, "string"))
        return "{\"type\": [\"string\", \"null\"]}";
    if (g_str_equal(type, "pointer"))
        return "{\"type\": \"null\"}";
    if (g_str_equal(type, "float") || g_str_equal(type, "double"))
        return "{\"type\": [\"number\", \"string\", \"null\"], " NUMERIC "}";
    return "{\"type\": [\"integer\", \"string\", \"null\"], " NUMERIC "}";
}
/* clang-format on */

/* The member at a path of keys that dots separate. */
static JsonNode *at(JsonNode *node, const char *path)
{
    g_auto(GStrv) keys = g_strsplit(path, ".", -1);
    for (char **key = keys; *key; key++)
        node = json_object_get_member(json_node_get_object(node), *key);
    return node;
}

static void add_choices(JsonArray *choices, JsonObject *values)
{
    g_autoptr(GList) names = json_object_get_members(values);
    g_autoptr(GHashTable) numbers = g_hash_table_new(NULL, NULL);

    for (const GList *name = names; name; name = name->next)
        json_array_add_string_element(choices, name->data);
    for (const GList *name = names; name; name = name->next) {
        const gint64 number = json_object_get_int_member(values, name->data);
        if (g_hash_table_add(numbers, GINT_TO_POINTER(number)))
            json_array_add_int_element(choices, number);
    }
    json_array_add_null_element(choices);
}

static JsonNode *property_schema(JsonObject *property)
{
    static const char *const bounds[] = {"minimum", "maximum"};
    JsonNode *node = json_from_string(schema_of_type(json_object_get_string_member(property, "type")), NULL);
    JsonObject *schema = json_node_get_object(node);

    json_object_set_member(schema, "description", json_object_dup_member(property, "help"));
    json_object_set_member(schema, "default", json_object_dup_member(property, "default"));
    for (guint i = 0; json_object_has_member(property, "range") && i < G_N_ELEMENTS(bounds); i++) {
        JsonNode *bound = json_array_get_element(json_object_get_array_member(property, "range"), i);
        /* An infinite one is text. */
        if (json_node_get_value_type(bound) != G_TYPE_STRING)
            json_object_set_member(schema, bounds[i], json_node_copy(bound));
    }
    if (json_object_has_member(property, "values"))
        add_choices(json_object_get_array_member(schema, "enum"), json_object_get_object_member(property, "values"));
    return node;
}

static JsonNode *filter_rule(const char *name, JsonObject *filter)
{
    JsonNode *rule = json_from_string(
        "{\"if\": {\"required\": [\"plugin\"], \"properties\": {\"plugin\": {}}},"
        " \"then\": {\"properties\": {\"plugin\": {}, \"properties\": {\"type\": [\"object\", \"null\"],"
        "   \"additionalProperties\": false, \"properties\": {}, \"patternProperties\": {\"^num-processed$\": {}}}}}}",
        NULL);
    JsonObject *named = json_node_get_object(at(rule, "then.properties.properties.properties"));
    JsonObject *respelt = json_node_get_object(at(rule, "then.properties.properties.patternProperties"));
    JsonArray *properties = json_object_get_array_member(filter, "properties");

    json_object_set_string_member(json_node_get_object(at(rule, "if.properties.plugin")), "const", name);
    json_object_set_member(json_node_get_object(at(rule, "then.properties.plugin")), "description",
                           json_object_dup_member(filter, "summary"));
    for (guint i = 0; i < json_array_get_length(properties); i++) {
        JsonObject *property = json_array_get_object_element(properties, i);
        const char *key = json_object_get_string_member(property, "name");
        g_autofree char *literal = g_regex_escape_string(key, -1), *pattern = g_strdup_printf("^%s$", literal);

        json_object_set_member(named, key, property_schema(property));
        /* Underscores are valid too, but editors should not offer them. */
        if (strchr(key, '-'))
            json_object_set_member(respelt, g_strdelimit(pattern, "-", '_'), property_schema(property));
    }
    return rule;
}

char *pipeline_schema(JsonObject *filters)
{
    g_autoptr(JsonNode) root = json_from_string(skeleton, NULL);
    g_autoptr(GList) names = json_object_get_members(filters);

    for (const GList *name = names; name; name = name->next) {
        json_array_add_string_element(json_node_get_array(at(root, "definitions.node.properties.plugin.enum")),
                                      name->data);
        json_array_add_element(json_node_get_array(at(root, "definitions.node.allOf")),
                               filter_rule(name->data, json_object_get_object_member(filters, name->data)));
    }
    return bf_json_print(root, TRUE);
}
