/* JSON as text. */
#pragma once

#include <json-glib/json-glib.h>

/* The caller's. json-glib 1.6 writes 1e-08 as 1e-08.0, which is no JSON. The pattern passes over strings. */
static inline char *bf_json_print(JsonNode *root, gboolean indented)
{
    g_autofree char *text = json_to_string(root, indented);
    g_autoptr(GRegex) broken =
        g_regex_new("\"(?:[^\"\\\\]++|\\\\.)*+\"(*SKIP)(*FAIL)|(e[-+]\\d+)\\.0", G_REGEX_RAW, 0, NULL);

    return g_regex_replace(broken, text, -1, 0, "\\1", 0, NULL);
}
