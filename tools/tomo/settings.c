#include "settings.h"

enum { DIRECT = G_MAXINT };

void settings_init(Settings *settings)
{
    *settings = (Settings){.scans = g_ptr_array_new_with_free_func(g_free),
                           .origins = g_hash_table_new(g_str_hash, g_str_equal),
                           .left_out = g_ptr_array_new()};
}

void settings_copy(const Settings *from, Settings *to)
{
    GHashTableIter iter;
    void *name, *origin;

    for (guint i = 0; i < from->scans->len; i++)
        g_ptr_array_add(to->scans, g_strdup(from->scans->pdata[i]));
    for (g_hash_table_iter_init(&iter, from->origins); g_hash_table_iter_next(&iter, &name, &origin);)
        g_hash_table_insert(to->origins, name, origin);
    g_ptr_array_extend(to->left_out, from->left_out, NULL, NULL);
    to->sets = from->sets;
}

void settings_clear(Settings *settings)
{
    g_ptr_array_unref(settings->scans);
    g_hash_table_unref(settings->origins);
    g_ptr_array_unref(settings->left_out);
}

static gboolean names_a_scan(const char *name)
{
    return g_strv_contains((const char *[]){"scan", "projections", "sinograms", NULL}, name);
}

static gboolean belongs_to_a_scan(const char *name)
{
    return names_a_scan(name) ||
           g_strv_contains((const char *[]){"flats", "flats-after", "darks", "angles", "shifts", "output", NULL}, name);
}

/* The higher wins. 0 if the option is not set. */
static int rank_of(const Settings *settings, const Given *given, const char *name)
{
    const int origin = GPOINTER_TO_INT(g_hash_table_lookup(settings->origins, name));
    return origin ? origin : g_hash_table_contains(given->texts, name) ? DIRECT : 0;
}

/* The same for each way to write one path. */
static char *scan_identity(const char *path)
{
    char *real = realpath(path, NULL);
    return real ? real : g_canonicalize_filename(path, NULL);
}

gboolean settings_load(Settings *settings, const char *path, BfRegistry *registry, Given *given, GError **error)
{
    g_autoptr(GPtrArray) pairs = settings_read(path, registry, error);
    char *scan = NULL;

    if (!pairs)
        return FALSE;
    for (guint i = 0; i < pairs->len; i += 2) {
        const char *name = option_find(pairs->pdata[i])->name, *value = pairs->pdata[i + 1];
        if (names_a_scan(name) && (!scan || g_str_equal(name, "scan"))) {
            g_free(scan);
            scan = scan_identity(value);
        }
        if (g_str_equal(name, "set")) {
            g_ptr_array_insert(given->settings, (int)settings->sets++, g_strdup(value));
        } else if (rank_of(settings, given, name) != DIRECT) {
            g_hash_table_insert(given->texts, (char *)name, g_strdup(value));
            g_hash_table_insert(settings->origins, (char *)name, GINT_TO_POINTER(settings->scans->len + 1));
        }
    }
    g_ptr_array_add(settings->scans, scan);
    return TRUE;
}

/* Whether the file of that rank is about one scan, and something above it names another. */
static gboolean is_about_another_scan(const Settings *settings, const Given *given, int rank)
{
    const char *own = settings->scans->pdata[rank - 1];

    for (const char *const *name = (const char *[]){"scan", "projections", "sinograms", NULL}; own && *name; name++) {
        if (rank_of(settings, given, *name) > rank) {
            g_autofree char *other = scan_identity(g_hash_table_lookup(given->texts, *name));
            return !g_str_equal(own, other);
        }
    }
    return own && (given->sources[PROJECTIONS] || given->sources[SINOGRAMS]);
}

static gboolean is_unset(const Given *given, const char *name)
{
    const char *list = g_hash_table_lookup(given->texts, "unset");
    g_auto(GStrv) names = g_strsplit(list ? list : "", ",", -1);

    return g_strv_contains((const char *const *)names, name);
}

static gboolean is_overruled(const Settings *settings, const Given *given, const char *name, int rank)
{
    for (int i = 0; bf_tomo_option(i); i++) {
        const char *other = bf_tomo_option(i)->name;
        if (rank_of(settings, given, other) > rank &&
            option_displaces(other, g_hash_table_lookup(given->texts, other), name))
            return TRUE;
    }
    for (Role role = 0; role < ROLES; role++)
        if (given->sources[role] &&
            (g_str_equal(name, role_names[role]) || option_displaces(role_names[role], "", name)))
            return TRUE;
    return is_unset(given, name) || (given->sink && g_str_equal(name, "output")) ||
           (given->angles && (g_str_equal(name, "angles") || option_displaces("angles", "", name)));
}

void settings_yield(Settings *settings, Given *given)
{
    for (int i = 0; bf_tomo_option(i); i++) {
        const char *name = bf_tomo_option(i)->name;
        const int rank = rank_of(settings, given, name);
        if (rank == 0 || rank == DIRECT)
            continue;
        const gboolean foreign = belongs_to_a_scan(name) && is_about_another_scan(settings, given, rank);
        if (foreign && !names_a_scan(name))
            g_ptr_array_add(settings->left_out, (char *)name);
        if (foreign || is_overruled(settings, given, name, rank)) {
            g_hash_table_remove(settings->origins, name);
            g_hash_table_remove(given->texts, name);
        }
    }
    if (is_unset(given, "set")) {
        g_ptr_array_remove_range(given->settings, 0, settings->sets);
        settings->sets = 0;
    }
}
