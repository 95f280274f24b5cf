/* JSON as text. */
#pragma once

#include <json-glib/json-glib.h>

/* The caller's, indented. json-glib 1.6 writes 1e+20 as 1e+20.0, which is no JSON. Only a number ends a line so. */
static inline char *bf_json_indented(JsonNode *root)
{
    g_autofree char *text = json_to_string(root, TRUE);
    g_autoptr(GRegex) broken = g_regex_new("(\\de[-+]\\d+)\\.0(,?)$", G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);

    return g_regex_replace(broken, text, -1, 0, "\\1\\2", 0, NULL);
}
