/* Options as texts. */
#include "options.h"

void given_init(Given *given)
{
    *given = (Given){.texts = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free),
                     .settings = g_ptr_array_new_with_free_func(g_free)};
}

void given_clear(Given *given)
{
    g_hash_table_unref(given->texts);
    for (Role role = 0; role < ROLES; role++)
        g_free(given->sources[role]);
    g_free(given->sink);
    g_ptr_array_unref(given->settings);
    g_clear_pointer(&given->angles, g_array_unref);
}

void given_copy(const Given *from, Given *to)
{
    GHashTableIter iter;
    void *name, *text;

    for (g_hash_table_iter_init(&iter, from->texts); g_hash_table_iter_next(&iter, &name, &text);)
        g_hash_table_insert(to->texts, name, g_strdup(text));
    for (guint i = 0; i < from->settings->len; i++)
        g_ptr_array_add(to->settings, g_strdup(from->settings->pdata[i]));
    for (Role role = 0; role < ROLES; role++)
        to->sources[role] = g_strdup(from->sources[role]);
    to->sink = g_strdup(from->sink);
    to->angles = from->angles ? g_array_ref(from->angles) : NULL;
}

void given_set(Given *given, const char *name, const char *text)
{
    if (text)
        g_hash_table_insert(given->texts, (char *)option_find(name)->name, g_strdup(text));
    else
        g_hash_table_remove(given->texts, name);
}

void given_set_number(Given *given, const char *name, double number)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE];

    if (g_ascii_strtod(g_ascii_formatd(text, sizeof text, "%.12g", number), NULL) != number)
        g_ascii_dtostr(text, sizeof text, number);
    given_set(given, name, text);
}
