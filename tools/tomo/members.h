/* Members of JSON objects. Those that were read from files may be missing or of any type. */
#pragma once

#include <json-glib/json-glib.h>

/* Each takes a NULL object, and gives NULL or NAN for what is not there. */
const char *member_text(JsonObject *object, const char *name);
double member_number(JsonObject *object, const char *name);
JsonObject *member_object(JsonObject *object, const char *name);
guint member_length(JsonObject *object, const char *name);
/* Of the array `name`. */
const char *member_text_at(JsonObject *object, const char *name, guint index);
JsonObject *member_object_at(JsonObject *object, const char *name, guint index);

/* NULL and NAN become null. Bytes that are no UTF-8 are replaced. */
void member_set_text(JsonObject *object, const char *name, const char *text);
void member_set_number(JsonObject *object, const char *name, double number);
/* A list of doubles, which may be written as `whole` numbers. */
void member_set_numbers(JsonObject *object, const char *name, const GArray *numbers, gboolean whole);
/* These add to the array `name`, and make it if need be. The second takes over the element. */
void member_add_text(JsonObject *object, const char *name, const char *text);
void member_add_object(JsonObject *object, const char *name, JsonObject *element);

/* The caller's, or NULL if the file holds no object. */
JsonObject *object_load(const char *folder, const char *name);
gboolean object_save(JsonObject *object, const char *folder, const char *name, GError **error);
