/* Small helpers for messages. */
#pragma once

#include <beamflow.h>
#include <json-glib/json-glib.h>

/* Sets an error in our domain and returns FALSE. */
gboolean bf_set_error(GError **error, BfError code, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* "; did you mean 'x'?" for the nearest of `names`, or "" if none is near. */
char *bf_suggest(const char *typed, const GPtrArray *names);

/* `text` between double quotes, escaped so that C and DOT read it as one string. */
char *bf_quote(const char *text);

/* The bytes that a string in bf_json_text() stands for. */
char *bf_restore_bytes(const char *text);

/* Indented JSON of what the builder holds. File names need not be UTF-8, so any other byte becomes the
 * noncharacter U+FDD0 and two hexadecimal digits. */
char *bf_json_text(JsonBuilder *builder);
void bf_json_string(JsonBuilder *builder, const char *key, const char *value);
void bf_json_int(JsonBuilder *builder, const char *key, gint64 value);
void bf_json_bool(JsonBuilder *builder, const char *key, gboolean value);
/* JSON has no infinities, so those become strings. A NULL key adds to an array. */
void bf_json_double(JsonBuilder *builder, const char *key, double value);
void bf_json_begin_object(JsonBuilder *builder, const char *key);
void bf_json_begin_array(JsonBuilder *builder, const char *key);
