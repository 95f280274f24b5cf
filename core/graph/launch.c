/* The launch syntax:
 *
 *   pipeline = chain { chain }
 *   chain    = ( task | "[" chain { "," chain } "]" ) { "!" task }
 *   task     = NAME { KEY "=" value }
 *   value    = WORD | WORD { "," WORD }      the second form only for a list property
 */
#include "graph.h"
#include "text.h"
#include "ufo.h"

static const char SEPARATORS[] = " =!,[]";

typedef struct {
    BfGraph *graph;
    BfParseFlags flags;
    const char *text, *at;
    const gboolean *kept; /* for each byte: it is a separator that counts as an ordinary character */
    GError **error;
} Parser;

static gboolean fail_here(Parser *parser, const char *expected)
{
    g_autofree char *rest = g_utf8_make_valid(parser->at, (gssize)strnlen(parser->at, 40));
    if (!*parser->at)
        return bf_set_error(parser->error, BF_ERROR_PIPELINE, "expected %s at the end of the pipeline", expected);
    return bf_set_error(parser->error, BF_ERROR_PIPELINE,
                        "expected %s at \"%s\"; a value with one of = ! , [ ] needs single quotes, as in "
                        "expression=\"'fmax(v, 0)'\"",
                        expected, rest);
}

static gboolean ends_word(const Parser *parser, const char *at)
{
    return !*at || (strchr(SEPARATORS, *at) && !parser->kept[at - parser->text]);
}

static gboolean accept(Parser *parser, char separator)
{
    parser->at += strspn(parser->at, " ");
    if (*parser->at != separator)
        return FALSE;
    parser->at++;
    return TRUE;
}

/* Appends the next word without its quotes. FALSE, with an error, if there is none. */
static gboolean read_word(Parser *parser, GString *word, const char *expected)
{
    const char *start = parser->at;
    gboolean quoted = FALSE;

    for (; *parser->at && (quoted || !ends_word(parser, parser->at)); parser->at++) {
        if (*parser->at == '\'' && !parser->kept[parser->at - parser->text])
            quoted = !quoted;
        else
            g_string_append_c(word, *parser->at);
    }
    if (quoted)
        return fail_here(parser, "a closing single quote");
    return parser->at > start || fail_here(parser, expected);
}

static gboolean starts_number(const char *text)
{
    char *end;
    g_ascii_strtod(text, &end);
    return *text != ' ' && end > text && (!*end || strchr(SEPARATORS, *end));
}

/* Scripts print whole numbers as 432.0. */
static gboolean means_the_same(const char *given, const char *read)
{
    if (!g_str_has_prefix(given, read))
        return g_ascii_strcasecmp(given, read) == 0;
    const char *rest = given + strlen(read);
    return !*rest || (*rest == '.' && rest[1 + strspn(rest + 1, "0")] == '\0');
}

static void convert_laxly(Parser *parser, const BfNode *node, const BfProperty *property, GString *value)
{
    /* A decimal comma stays an error: UFO would drop the rest of the pipeline. */
    if (strchr(value->str, ',') && !bf_type_is_list(property->type))
        return;
    g_auto(GStrv) words = g_strsplit(value->str, ",", -1);
    gboolean loses = FALSE;
    for (char **word = words; *word; word++) {
        g_autofree char *given = *word;
        *word = bf_ufo_reads(property->type, given);
        loses |= !means_the_same(given, *word);
    }
    g_autofree char *read = g_strjoinv(",", words);
    if (loses)
        g_ptr_array_add(parser->graph->warnings, g_strdup_printf("node '%s': %s=%s is taken as %s, as UFO takes it",
                                                                 node->name, property->name, value->str, read));
    g_string_assign(value, read);
}

static gboolean parse_setting(Parser *parser, BfNode *node, const char *key)
{
    g_autoptr(GString) value = g_string_new(NULL);
    g_autoptr(GError) unknown = NULL;
    const int index = bf_values_find(node->values, key, &unknown);

    if (!read_word(parser, value, "a value"))
        return FALSE;
    /* No filter's name is a number, so "x=1,5" is a list or a decimal comma, never a new chain. */
    while (*parser->at == ',' && starts_number(parser->at + 1)) {
        g_string_append_c(value, *parser->at++);
        if (!read_word(parser, value, "a number"))
            return FALSE;
    }
    if (index < 0 && (parser->flags & BF_PARSE_LENIENT)) {
        g_ptr_array_add(parser->graph->warnings, g_strdup_printf("node '%s': %s", node->name, unknown->message));
        return TRUE;
    }
    if (parser->flags & BF_PARSE_LENIENT)
        convert_laxly(parser, node, &node->values->plugin->filter.properties[index], value);
    return bf_node_set(node, key, value->str, parser->error);
}

static BfNode *parse_task(Parser *parser)
{
    g_autoptr(GString) word = g_string_new(NULL);

    parser->at += strspn(parser->at, " ");
    BfNode *node =
        read_word(parser, word, "a filter's name") ? bf_graph_add(parser->graph, word->str, NULL, parser->error) : NULL;
    while (node) {
        const char *before = parser->at += strspn(parser->at, " ");
        if (ends_word(parser, before))
            break;
        if (!read_word(parser, g_string_truncate(word, 0), "a property"))
            return NULL;
        if (*parser->at != '=') {
            parser->at = before; /* the next chain begins */
            break;
        }
        parser->at++;
        if (!parse_setting(parser, node, word->str))
            return NULL;
    }
    return node;
}

/* Returns the chain's last node. */
static BfNode *parse_chain(Parser *parser, int depth)
{
    g_autoptr(GPtrArray) ends = g_ptr_array_new();
    const gboolean group = accept(parser, '[');

    if (depth > BF_MOST_NESTING) {
        bf_set_error(parser->error, BF_ERROR_PIPELINE, "the groups nest deeper than %d levels", BF_MOST_NESTING);
        return NULL;
    }
    do {
        BfNode *end = group ? parse_chain(parser, depth + 1) : parse_task(parser);
        if (!end)
            return NULL;
        g_ptr_array_add(ends, end);
    } while (group && accept(parser, ','));
    if (group && !accept(parser, ']')) {
        fail_here(parser, "',' or ']'");
        return NULL;
    }

    gboolean joined = !group;
    for (; accept(parser, '!'); joined = TRUE) {
        BfNode *next = parse_task(parser);
        for (guint port = 0; next && port < ends->len; port++)
            if (!bf_graph_connect(parser->graph, ends->pdata[port], next, (int)port, parser->error))
                return NULL;
        if (!next)
            return NULL;
        g_ptr_array_set_size(ends, 1);
        ends->pdata[0] = next;
    }
    return joined || fail_here(parser, "'!' after a group") ? ends->pdata[0] : NULL;
}

/* A shell word that begins with KEY= keeps its spaces, and the separators among them: nobody who
 * quotes expression="fmax(v, 0)" means a new chain. One that holds " ! " or single quotes is
 * written for UFO, which knows no shell words. */
static void append_word(GString *text, GArray *kept, const char *word, gboolean may_keep)
{
    const gsize key = strspn(word, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-_");
    const gboolean whole =
        may_keep && key > 0 && word[key] == '=' && strchr(word, ' ') && !strchr(word, '\'') && !strstr(word, " ! ");
    const gsize start = text->len;

    g_string_append(g_string_append(text, word), " ");
    g_array_set_size(kept, text->len + 1);
    for (gsize i = key + 1; whole && word[i]; i++)
        g_array_index(kept, gboolean, start + i) = TRUE;
}

static BfGraph *parse_words(BfRegistry *registry, const char *const *words, BfParseFlags flags, gboolean may_keep,
                            GError **error)
{
    g_autoptr(BfGraph) graph = bf_graph_new(registry);
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(GArray) kept = g_array_new(FALSE, TRUE, sizeof(gboolean));

    for (; *words; words++)
        append_word(text, kept, *words, may_keep);
    Parser parser = {graph, flags, text->str, text->str, (const gboolean *)(void *)kept->data, error};
    do {
        if (!parse_chain(&parser, 0))
            return NULL;
    } while (parser.at[strspn(parser.at, " ")]);

    /* A graph ignores a node without edges. On a command line it is a forgotten '!'. */
    g_autofree gboolean *linked = g_new0(gboolean, graph->nodes->len);
    for (guint i = 0; i < graph->edges->len; i++)
        linked[g_array_index(graph->edges, BfEdge, i).from] = linked[g_array_index(graph->edges, BfEdge, i).to] = TRUE;
    for (guint i = 0; i < graph->nodes->len; i++) {
        if (!linked[i]) {
            bf_set_error(error, BF_ERROR_PIPELINE, "node '%s': it is connected to nothing; is a '!' missing?",
                         bf_node_name(graph->nodes->pdata[i]));
            return NULL;
        }
    }
    return g_steal_pointer(&graph);
}

BfGraph *bf_graph_parse(BfRegistry *registry, const char *const *words, BfParseFlags flags, GError **error)
{
    /* An old script may pass "path=in number=5" as one word, so what UFO can read keeps its meaning. */
    BfGraph *graph = flags & BF_PARSE_LENIENT ? parse_words(registry, words, flags, FALSE, NULL) : NULL;
    return graph ? graph : parse_words(registry, words, flags, TRUE, error);
}
