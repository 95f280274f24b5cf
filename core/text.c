#include "text.h"

#include "json-text.h"

#include <math.h>

G_DEFINE_QUARK(beamflow - error, bf_error)

const char *bf_version(void)
{
    return PACKAGE_VERSION;
}

gboolean bf_set_error(GError **error, BfError code, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_propagate_error(error, g_error_new_valist(BF_ERROR, (int)code, format, args));
    va_end(args);
    return FALSE;
}

char *bf_quote(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    GString *quoted = g_string_new("\"");

    for (const char *c = valid; *c; c++) {
        if (*c == '"' || *c == '\\' || *c == '\n')
            g_string_append_c(quoted, '\\');
        g_string_append_c(quoted, *c == '\n' ? 'n' : g_ascii_iscntrl(*c) ? ' ' : *c);
    }
    return g_string_free(g_string_append_c(quoted, '"'), FALSE);
}

static const char BYTE_MARK[] = "\xef\xb7\x90";

char *bf_restore_bytes(const char *text)
{
    if (!strstr(text, BYTE_MARK))
        return g_strdup(text);
    GString *bytes = g_string_new(NULL);
    while (*text) {
        const char *digits = g_str_has_prefix(text, BYTE_MARK) ? text + strlen(BYTE_MARK) : "";
        const gboolean marked = g_ascii_xdigit_value(digits[0]) >= 8 && g_ascii_isxdigit(digits[1]);
        const int byte = marked ? 16 * g_ascii_xdigit_value(digits[0]) + g_ascii_xdigit_value(digits[1]) : *text;
        g_string_append_c(bytes, (char)byte);
        text = marked ? digits + 2 : text + 1;
    }
    return g_string_free(bytes, FALSE);
}

char *bf_json_text(JsonBuilder *builder)
{
    g_autoptr(JsonNode) root = json_builder_get_root(builder);
    g_autofree char *bytes = bf_json_print(root, TRUE);

    if (g_utf8_validate(bytes, -1, NULL) && !strstr(bytes, BYTE_MARK))
        return g_steal_pointer(&bytes);
    GString *text = g_string_new(NULL);
    for (const char *c = bytes; *c;) {
        const gboolean plain = (gint32)g_utf8_get_char_validated(c, -1) >= 0 && !g_str_has_prefix(c, BYTE_MARK);
        const char *next = plain ? g_utf8_next_char(c) : c + 1;
        if (plain)
            g_string_append_len(text, c, next - c);
        else
            g_string_append_printf(text, "%s%02x", BYTE_MARK, (guint8)*c);
        c = next;
    }
    return g_string_free(text, FALSE);
}

static JsonBuilder *member(JsonBuilder *builder, const char *key)
{
    return key ? json_builder_set_member_name(builder, key) : builder;
}

void bf_json_string(JsonBuilder *builder, const char *key, const char *value)
{
    if (value)
        json_builder_add_string_value(member(builder, key), value);
    else
        json_builder_add_null_value(member(builder, key));
}

void bf_json_int(JsonBuilder *builder, const char *key, gint64 value)
{
    json_builder_add_int_value(member(builder, key), value);
}

void bf_json_bool(JsonBuilder *builder, const char *key, gboolean value)
{
    json_builder_add_boolean_value(member(builder, key), value);
}

void bf_json_double(JsonBuilder *builder, const char *key, double value)
{
    if (isfinite(value))
        json_builder_add_double_value(member(builder, key), value);
    else
        bf_json_string(builder, key, isnan(value) ? "nan" : value > 0 ? "inf" : "-inf");
}

void bf_json_begin_object(JsonBuilder *builder, const char *key)
{
    json_builder_begin_object(member(builder, key));
}

void bf_json_begin_array(JsonBuilder *builder, const char *key)
{
    json_builder_begin_array(member(builder, key));
}
