#include "members.h"

#include "json-text.h"
#include "recipe/recipe.h"

static JsonNode *member(JsonObject *object, const char *name)
{
    return object ? json_object_get_member(object, name) : NULL;
}

static const char *text_of(JsonNode *node)
{
    return node && JSON_NODE_HOLDS_VALUE(node) ? json_node_get_string(node) : NULL;
}

static JsonObject *object_of(JsonNode *node)
{
    return node && JSON_NODE_HOLDS_OBJECT(node) ? json_node_get_object(node) : NULL;
}

const char *member_text(JsonObject *object, const char *name)
{
    return text_of(member(object, name));
}

double member_number(JsonObject *object, const char *name)
{
    JsonNode *node = member(object, name);
    return node && JSON_NODE_HOLDS_VALUE(node) && !text_of(node) ? json_node_get_double(node) : NAN;
}

JsonObject *member_object(JsonObject *object, const char *name)
{
    return object_of(member(object, name));
}

guint member_length(JsonObject *object, const char *name)
{
    JsonNode *node = member(object, name);
    return node && JSON_NODE_HOLDS_ARRAY(node) ? json_array_get_length(json_node_get_array(node)) : 0;
}

static JsonNode *element(JsonObject *object, const char *name, guint index)
{
    return index < member_length(object, name)
               ? json_array_get_element(json_object_get_array_member(object, name), index)
               : NULL;
}

const char *member_text_at(JsonObject *object, const char *name, guint index)
{
    return text_of(element(object, name, index));
}

JsonObject *member_object_at(JsonObject *object, const char *name, guint index)
{
    return object_of(element(object, name, index));
}

void member_set_text(JsonObject *object, const char *name, const char *text)
{
    g_autofree char *valid = text ? g_utf8_make_valid(text, -1) : NULL;

    if (valid)
        json_object_set_string_member(object, name, valid);
    else
        json_object_set_null_member(object, name);
}

void member_set_number(JsonObject *object, const char *name, double number)
{
    if (isfinite(number))
        json_object_set_double_member(object, name, number);
    else
        json_object_set_null_member(object, name);
}

void member_set_numbers(JsonObject *object, const char *name, const GArray *numbers, gboolean whole)
{
    JsonArray *list = json_array_new();

    for (guint i = 0; i < numbers->len; i++) {
        if (whole)
            json_array_add_int_element(list, (gint64)NUMBER_AT(numbers, i));
        else if (isfinite(NUMBER_AT(numbers, i)))
            json_array_add_double_element(list, NUMBER_AT(numbers, i));
        else
            json_array_add_null_element(list);
    }
    json_object_set_array_member(object, name, list);
}

static JsonArray *array_for(JsonObject *object, const char *name)
{
    if (!json_object_has_member(object, name))
        json_object_set_array_member(object, name, json_array_new());
    return json_object_get_array_member(object, name);
}

void member_add_text(JsonObject *object, const char *name, const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text ? text : "", -1);
    json_array_add_string_element(array_for(object, name), valid);
}

void member_add_object(JsonObject *object, const char *name, JsonObject *element)
{
    json_array_add_object_element(array_for(object, name), element);
}

JsonObject *object_load(const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL), *text = NULL;
    g_autoptr(JsonNode) root = g_file_get_contents(path, &text, NULL, NULL) ? json_from_string(text, NULL) : NULL;

    return object_of(root) ? json_node_dup_object(root) : NULL;
}

gboolean object_save(JsonObject *object, const char *folder, const char *name, GError **error)
{
    g_autoptr(JsonNode) root = json_node_init_object(json_node_alloc(), object);
    g_autofree char *text = bf_json_print(root, TRUE);

    return output_save(&(Output){.folder = folder}, name, text, strlen(text), error);
}
