/* Graphs in UFO's JSON form. */
#include "graph.h"
#include "text.h"
#include "ufo.h"

#include <sys/stat.h>

enum { LONGEST_FILE = 64 << 20 };

static JsonNode *member_of(JsonNode *node, const char *key)
{
    JsonNode *member =
        node && JSON_NODE_HOLDS_OBJECT(node) ? json_object_get_member(json_node_get_object(node), key) : NULL;
    return member && !JSON_NODE_HOLDS_NULL(member) ? member : NULL;
}

static const char *string_of(JsonNode *node, const char *key)
{
    JsonNode *member = member_of(node, key);
    return member && json_node_get_value_type(member) == G_TYPE_STRING ? json_node_get_string(member) : NULL;
}

static gboolean load_properties(BfNode *node, JsonNode *json, GError **error)
{
    if (!JSON_NODE_HOLDS_OBJECT(json))
        return bf_set_error(error, BF_ERROR_PIPELINE, "\"properties\" must be an object");

    g_autoptr(GList) names = json_object_get_members(json_node_get_object(json));
    for (const GList *name = names; name; name = name->next) {
        JsonNode *value = json_object_get_member(json_node_get_object(json), name->data);
        if (bf_values_find(node->values, name->data, NULL) < 0 &&
            bf_ufo_is_read_only(&node->values->plugin->filter, name->data))
            continue;
        const int index = bf_values_find(node->values, name->data, error);
        if (index < 0 || !bf_values_set_json(node->values, index, value, error))
            return FALSE;
        bf_ufo_decode_bit_depth(node->values, index);
    }
    return TRUE;
}

static gboolean load_node(BfGraph *graph, JsonNode *json, guint number, GError **error)
{
    const char *plugin = string_of(json, "plugin"), *name = string_of(json, "name");
    const char *package = string_of(json, "package");
    JsonNode *properties = member_of(json, "properties");

    if (!name)
        return bf_set_error(error, BF_ERROR_PIPELINE, "nodes[%u]%s%s has no \"name\" string", number,
                            plugin ? ", a " : "", plugin ? plugin : "");
    if (!plugin)
        return bf_set_error(error, BF_ERROR_PIPELINE, "node '%s' has no \"plugin\" string", name);
    if (package && *package)
        return bf_set_error(error, BF_ERROR_PIPELINE, "node '%s': UFO's package '%s' is not provided", name, package);
    BfNode *node = bf_graph_add(graph, plugin, name, error);
    return node && (!properties || bf_node_checked(node, load_properties(node, properties, error), error));
}

static gboolean port_of(JsonNode *input, int *port)
{
    guint64 number = 0;

    if (input && json_node_get_value_type(input) == G_TYPE_STRING) {
        if (!g_ascii_string_to_unsigned(json_node_get_string(input), 10, 0, G_MAXINT, &number, NULL))
            return FALSE;
    } else if (input) {
        const double value = JSON_NODE_HOLDS_VALUE(input) ? json_node_get_double(input) : -1;
        if (!(value >= 0 && value <= G_MAXINT) || value != (int)value)
            return FALSE;
        number = (guint64)value;
    }
    *port = (int)number;
    return TRUE;
}

static gboolean load_edge(BfGraph *graph, JsonNode *json, guint number, GError **error)
{
    const char *from = string_of(member_of(json, "from"), "name"), *to = string_of(member_of(json, "to"), "name");
    int port;

    if (!from || !to)
        return bf_set_error(error, BF_ERROR_PIPELINE, "edges[%u] has no \"%s\": {\"name\": ...}", number,
                            from ? "to" : "from");
    if (!port_of(member_of(member_of(json, "to"), "input"), &port))
        return bf_set_error(error, BF_ERROR_PIPELINE, "edges[%u]: the \"input\" of node '%s' must be a port number",
                            number, to);

    BfNode *producer = bf_graph_find(graph, from, error);
    BfNode *consumer = producer ? bf_graph_find(graph, to, error) : NULL;
    if (!consumer)
        g_prefix_error(error, "edges[%u]: ", number);
    return consumer && bf_graph_connect(graph, producer, consumer, port, error);
}

static gboolean load_list(BfGraph *graph, JsonNode *root, const char *key,
                          gboolean (*load)(BfGraph *, JsonNode *, guint, GError **), GError **error)
{
    JsonNode *list = member_of(root, key);

    if (!list || !JSON_NODE_HOLDS_ARRAY(list))
        return bf_set_error(error, BF_ERROR_PIPELINE, "a graph needs a list \"%s\"", key);
    for (guint i = 0; i < json_array_get_length(json_node_get_array(list)); i++)
        if (!load(graph, json_array_get_element(json_node_get_array(list), i), i, error))
            return FALSE;
    return TRUE;
}

static gboolean refuse_at(const char *text, const char *place, const char *cause, GError **error)
{
    int line = 1;
    for (; text < place; text++)
        line += *text == '\n';
    return bf_set_error(error, BF_ERROR_PIPELINE, "bad JSON at line %d: %s", line, cause);
}

/* The JSON parser recurses without a limit of its own, and of several values it keeps the last. */
static gboolean check_outline(const char *text, const char *end, GError **error)
{
    int depth = 0, graphs = 0;
    char quote = 0;

    for (const char *c = text; c < end && depth <= BF_MOST_NESTING; c++) {
        if (quote) {
            if (*c == '\\' && quote == '"')
                c++;
            else if (*c == quote)
                quote = 0;
        } else if (*c == '/' && c + 1 < end && (c[1] == '*' || c[1] == '/')) {
            const char *close = c[1] == '*' ? "*/" : "\n";
            const char *found = g_strstr_len(c + 2, end - (c + 2), close);
            c = found ? found + strlen(close) - 1 : end - 1;
        } else if (depth == 0 && !g_ascii_isspace(*c) && (*c != '{' || graphs++ > 0)) {
            return refuse_at(text, c, "a file holds one graph in braces, and no text outside them", error);
        } else if (*c == '"' || *c == '\'') {
            quote = *c;
        } else {
            depth += (*c == '[' || *c == '{') - (depth > 0 && (*c == ']' || *c == '}'));
        }
    }
    return depth <= BF_MOST_NESTING ||
           bf_set_error(error, BF_ERROR_PIPELINE, "the JSON nests deeper than %d levels", BF_MOST_NESTING);
}

static gboolean parse(JsonParser *parser, const char *text, gsize length, GError **error)
{
    g_autoptr(GError) syntax = NULL;

    if (length >= 3 && memcmp(text, "\xef\xbb\xbf", 3) == 0) {
        text += 3;
        length -= 3;
    }
    if (!g_utf8_validate_len(text, length, NULL))
        return bf_set_error(error, BF_ERROR_PIPELINE, "the text is not UTF-8; save it in that encoding");
    if (!check_outline(text, text + length, error))
        return FALSE;
    if (json_parser_load_from_data(parser, text, (gssize)length, &syntax))
        return TRUE;
    const char *place = g_str_has_prefix(syntax->message, "<data>:") ? syntax->message + strlen("<data>:") : NULL;
    return bf_set_error(error, BF_ERROR_PIPELINE, "bad JSON%s%s", place ? " at line " : ": ",
                        place ? place : syntax->message);
}

static void restore_bytes(JsonNode *node)
{
    g_autoptr(GList) children = JSON_NODE_HOLDS_OBJECT(node)  ? json_object_get_values(json_node_get_object(node))
                                : JSON_NODE_HOLDS_ARRAY(node) ? json_array_get_elements(json_node_get_array(node))
                                                              : NULL;

    for (const GList *child = children; child; child = child->next)
        restore_bytes(child->data);
    if (json_node_get_value_type(node) == G_TYPE_STRING) {
        g_autofree char *bytes = bf_restore_bytes(json_node_get_string(node));
        json_node_set_string(node, bytes);
    }
}

BfGraph *bf_graph_from_json(BfRegistry *registry, const char *text, gssize length, GError **error)
{
    g_autoptr(JsonParser) parser = json_parser_new();
    g_autoptr(BfGraph) graph = bf_graph_new(registry);

    if (!parse(parser, text, length < 0 ? strlen(text) : (gsize)length, error))
        return NULL;
    if (json_parser_get_root(parser))
        restore_bytes(json_parser_get_root(parser));
    if (!load_list(graph, json_parser_get_root(parser), "nodes", load_node, error) ||
        !load_list(graph, json_parser_get_root(parser), "edges", load_edge, error))
        return NULL;
    return g_steal_pointer(&graph);
}

BfGraph *bf_graph_load(BfRegistry *registry, const char *path, GError **error)
{
    g_autoptr(GError) reading = NULL;
    g_autofree char *text = NULL;
    struct stat file;
    gsize length;

    /* A pipe shows its size only when it has been read. */
    length = stat(path, &file) == 0 ? file.st_size : 0;
    if (length <= LONGEST_FILE && !g_file_get_contents(path, &text, &length, &reading)) {
        bf_set_error(error, BF_ERROR_PIPELINE, "%s", reading->message);
        return NULL;
    }
    if (length > LONGEST_FILE) {
        bf_set_error(error, BF_ERROR_PIPELINE, "%s: a graph file may have at most 64 MiB", path);
        return NULL;
    }
    BfGraph *graph = bf_graph_from_json(registry, text, (gssize)length, error);
    if (!graph)
        g_prefix_error(error, "%s: ", path);
    return graph;
}

static void dump_node(JsonBuilder *builder, const BfNode *node)
{
    const BfValues *values = node->values;
    const BfProperty *properties = values->plugin->filter.properties;

    json_builder_begin_object(builder);
    bf_json_string(builder, "plugin", values->plugin->filter.name);
    bf_json_string(builder, "name", node->name);
    bf_json_begin_object(builder, "properties");
    /* In the order of setting, which matters where one property overrides another. */
    for (int written = 0, next; TRUE; written = values->items[next].order) {
        next = -1;
        for (int i = 0; i < values->plugin->n_properties; i++)
            if (values->items[i].order > written && (next < 0 || values->items[i].order < values->items[next].order))
                next = i;
        if (next < 0)
            break;
        json_builder_set_member_name(builder, properties[next].name);
        bf_value_to_json(&values->items[next], &properties[next], builder);
    }
    json_builder_end_object(builder);
    json_builder_end_object(builder);
}

char *bf_graph_to_json(BfGraph *graph)
{
    g_autoptr(JsonBuilder) builder = json_builder_new();

    json_builder_begin_object(builder);
    bf_json_string(builder, "version", "2.0");
    bf_json_begin_array(builder, "nodes");
    for (guint i = 0; i < graph->nodes->len; i++)
        dump_node(builder, graph->nodes->pdata[i]);
    json_builder_end_array(builder);
    bf_json_begin_array(builder, "edges");
    for (guint i = 0; i < graph->edges->len; i++) {
        const BfEdge *edge = &g_array_index(graph->edges, BfEdge, i);
        json_builder_begin_object(builder);
        bf_json_begin_object(builder, "from");
        bf_json_string(builder, "name", bf_node_name(graph->nodes->pdata[edge->from]));
        json_builder_end_object(builder);
        bf_json_begin_object(builder, "to");
        bf_json_string(builder, "name", bf_node_name(graph->nodes->pdata[edge->to]));
        bf_json_int(builder, "input", edge->port);
        json_builder_end_object(builder);
        json_builder_end_object(builder);
    }
    json_builder_end_array(builder);
    json_builder_end_object(builder);
    return bf_json_text(builder);
}
