#include "series.h"

#include "common/names.h"

#include <fnmatch.h>

static const char *const IMAGES[] = {".tif", ".tiff", ".edf", ".fits", ".fit", ".fts", ".fz", NULL};

static int by_bytes(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

GPtrArray *folder_names(const char *folder)
{
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);

    for (const char *name; listing && (name = g_dir_read_name(listing));)
        if (*name != '.')
            g_ptr_array_add(names, g_strdup(name));
    g_ptr_array_sort(names, by_bytes);
    return names;
}

gboolean is_image_file(const char *name)
{
    return has_ending(name, IMAGES);
}

gboolean is_scan_file(const char *name)
{
    return has_ending(name, (const char *const[]){".nxs", ".nx", ".h5", ".hdf5", ".hdf", NULL});
}

typedef struct {
    Kind kind;
    int weight; /* "tomo_flat" and "dark_ref" are what their weightier word says */
    const char *words;
} Meaning;

static const Meaning *meaning_of(const char *word)
{
    static const Meaning meanings[] = {
        {NAMED_PROJECTIONS, 1, " tomo raw "},
        {NAMED_FLATS, 2, " ref refs refhst reference references "},
        {NAMED_PROJECTIONS, 3, " proj projs prj projection projections radio radios radiograph radiographs "},
        {NAMED_FLATS, 3, " flat flats flatfield flatfields ff white whites bright ob obs openbeam "},
        {NAMED_DARKS, 3, " dark darks darkfield darkfields darkhst darkend dc df di "},
        {NAMED_RESULTS, 3, " slice slices sino sinos sinogram sinograms rec reco recon reconstruction "},
    };
    g_autofree char *spaced = g_strconcat(" ", word, " ", NULL);

    for (gsize i = 0; i < G_N_ELEMENTS(meanings); i++)
        if (strstr(meanings[i].words, spaced))
            return &meanings[i];
    return NULL;
}

gboolean is_role_word(const char *name)
{
    g_autofree char *lower = g_ascii_strdown(name, -1);
    return meaning_of(lower) != NULL;
}

Kind kind_of(const char *name)
{
    g_autoptr(GString) spaced = g_string_new(NULL);
    Meaning best = {UNNAMED, 0, NULL};
    gboolean after = FALSE;

    for (const char *c = name; *c; c++) {
        if (c > name && g_ascii_isalnum(c[-1]) && g_ascii_isalnum(*c) &&
            (g_ascii_isdigit(c[-1]) != g_ascii_isdigit(*c) || (g_ascii_islower(c[-1]) && g_ascii_isupper(*c))))
            g_string_append_c(spaced, ' ');
        g_string_append_c(spaced, g_ascii_isalnum(*c) ? g_ascii_tolower(*c) : ' ');
    }
    g_string_replace(spaced, "open beam", "openbeam", 0);
    g_auto(GStrv) words = g_strsplit(spaced->str, " ", -1);
    for (char **word = words; *word; word++) {
        const Meaning *meaning = meaning_of(*word);
        if (meaning && meaning->weight >= best.weight) {
            best = *meaning;
            after |= g_strcmp0(word[1], "2") == 0;
        }
        after |= g_strv_contains((const char *[]){"after", "post", "end", "final", NULL}, *word);
    }
    return after && (best.kind == NAMED_FLATS || best.kind == NAMED_DARKS) ? best.kind + 1 : best.kind;
}

/* What follows a counter or goes before the name may be anything, but not a further digit or a word of ours. */
static gboolean is_copy(const char *name, GHashTable *originals)
{
    const char *ending = strrchr(name, '.');

    for (const char *end = name + 1; end <= ending; end++) {
        if (!g_ascii_isdigit(end[-1]) || g_ascii_isdigit(*end))
            continue;
        for (const char *start = name; start < end; start++) {
            g_autofree char *core = start == name || start[-1] == ' ' ? g_strndup(start, end - start) : NULL;
            if (!core || (start == name && end == ending) || !g_hash_table_contains(originals, core))
                continue;
            g_autofree char *added = g_strdup_printf("%.*s %.*s", (int)(start - name), name, (int)(ending - end), end);
            return kind_of(added) == UNNAMED && !g_regex_match_simple("^ [._-]\\d+$", added, G_REGEX_RAW, 0);
        }
    }
    return FALSE;
}

GHashTable *find_copies(const GPtrArray *names)
{
    g_autoptr(GHashTable) originals = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    GHashTable *copies = g_hash_table_new(g_str_hash, g_str_equal);

    for (guint i = 0; i < names->len; i++)
        if (is_image_file(names->pdata[i]))
            g_hash_table_add(originals,
                             g_strndup(names->pdata[i], strrchr(names->pdata[i], '.') - (char *)names->pdata[i]));
    for (guint i = 0; i < names->len; i++)
        if (is_image_file(names->pdata[i]) && is_copy(names->pdata[i], originals))
            g_hash_table_add(copies, names->pdata[i]);
    return copies;
}

/* The name up to its last number, or up to its ending if it has none. */
static char *stem_of(const char *name)
{
    const char *ending = strrchr(name, '.'), *end = ending;

    /* The ESRF counts first and then gives the view, as in ref0003_1500.edf. */
    if (g_regex_match_simple("^ref\\d{4}_\\d{4,}\\.\\w+$", name, G_REGEX_RAW, 0))
        return g_strdup("ref");
    while (end > name && !g_ascii_isdigit(end[-1]))
        end--;
    /* A word after the number, as in scan7_flat.tif, makes that part of the stem. */
    g_autofree char *tail = g_strndup(end, ending - end);
    if (end == name || (*tail && kind_of(tail) != UNNAMED))
        return g_strndup(name, ending - name);
    while (end > name && g_ascii_isdigit(end[-1]))
        end--;
    return g_strndup(name, end - name);
}

static gboolean matches_just(const char *pattern, const GPtrArray *members, const GPtrArray *names)
{
    guint count = 0;

    for (guint i = 0; i < members->len; i++)
        if (fnmatch(pattern, members->pdata[i], 0) != 0)
            return FALSE;
    for (guint i = 0; i < names->len; i++)
        count += fnmatch(pattern, names->pdata[i], 0) == 0;
    return count == members->len;
}

char *escape_pattern(const char *text)
{
    GString *literal = g_string_new(NULL);

    for (; *text; text++)
        g_string_append_printf(literal, "%s%c", strchr("*?[\\", *text) ? "\\" : "", *text);
    return g_string_free(literal, FALSE);
}

/* The shortest pattern that gives the members and no other of the names. */
static char *pattern_for(const char *stem, const GPtrArray *members, const GPtrArray *names)
{
    const char *first = members->pdata[0], *ending = strrchr(first, '.');
    g_autofree char *literal = escape_pattern(stem);
    g_autoptr(GString) start = g_string_new(literal);

    for (gsize digits = 0; digits <= strspn(first + strlen(stem), G_CSET_DIGITS); digits++) {
        g_autofree char *open = g_strconcat(start->str, "*", ending, NULL),
                        *shut = g_strconcat(start->str, ending, NULL);
        if (matches_just(open, members, names))
            return g_steal_pointer(&open);
        if (matches_just(shut, members, names))
            return g_steal_pointer(&shut);
        g_string_append(start, "[0-9]");
    }
    return NULL;
}

static void add(GArray *all, const char *folder, const char *name, Kind kind, guint files)
{
    g_array_append_vals(all, &(Series){g_build_filename(folder, name, NULL), kind, files}, 1);
}

/* The images of a folder by stem and ending. The keys are "STEM/ENDING". */
static GHashTable *group_images(const GPtrArray *names, GPtrArray *keys)
{
    GHashTable *groups = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);

    for (guint i = 0; i < names->len; i++) {
        char *name = names->pdata[i];
        if (!is_image_file(name))
            continue;
        g_autofree char *stem = stem_of(name), *key = g_strconcat(stem, "/", strrchr(name, '.'), NULL);
        GPtrArray *members = g_hash_table_lookup(groups, key);
        if (!members) {
            g_ptr_array_add(keys, key);
            g_hash_table_insert(groups, g_steal_pointer(&key), members = g_ptr_array_new());
        }
        g_ptr_array_add(members, name);
    }
    return groups;
}

/* Whether all are projections whose names differ in more than a counter, as in p_0001_12.5deg.tif. */
static gboolean are_loose_projections(const GPtrArray *keys, GHashTable *groups, Kind kind)
{
    for (guint i = 0; i < keys->len; i++) {
        const Kind own = kind_of(keys->pdata[i]);
        if ((own == UNNAMED ? kind : own) != NAMED_PROJECTIONS ||
            ((GPtrArray *)g_hash_table_lookup(groups, keys->pdata[i]))->len > 1)
            return FALSE;
    }
    return keys->len >= 16;
}

/* `kind` is what the folder's own name says. */
static void add_images(GArray *all, const char *folder, const GPtrArray *with_copies, Kind kind)
{
    g_autoptr(GHashTable) copies = find_copies(with_copies);
    g_autoptr(GPtrArray) keys = g_ptr_array_new(), names = g_ptr_array_new();

    for (guint i = 0; i < with_copies->len; i++)
        if (!g_hash_table_contains(copies, with_copies->pdata[i]))
            g_ptr_array_add(names, with_copies->pdata[i]);
    g_autoptr(GHashTable) groups = group_images(names, keys);

    /* Any images may be averaged, but two series of projections must not run together. */
    if (keys->len == 1 || (keys->len > 1 && kind > NAMED_PROJECTIONS) || are_loose_projections(keys, groups, kind)) {
        add(all, folder, NULL, kind == UNNAMED ? kind_of(keys->pdata[0]) : kind, names->len);
        return;
    }
    for (guint i = 0; i < keys->len; i++) {
        const GPtrArray *members = g_hash_table_lookup(groups, keys->pdata[i]);
        g_autofree char *stem = stem_of(members->pdata[0]);
        g_autofree char *pattern = members->len > 1 ? pattern_for(stem, members, names) : NULL;
        const Kind own = kind_of(stem);

        /* Without a pattern each file stands alone, and so the choice among them is the user's. */
        for (guint k = 0; k < (pattern ? 1 : members->len); k++)
            add(all, folder, pattern ? pattern : members->pdata[k], own == UNNAMED ? kind : own,
                pattern ? members->len : 1);
    }
}

static void clear_series(void *series)
{
    g_free(((Series *)series)->path);
}

GArray *series_among(const char *folder, const GPtrArray *names)
{
    GArray *all = g_array_new(FALSE, FALSE, sizeof(Series));

    g_array_set_clear_func(all, clear_series);
    add_images(all, folder, names, UNNAMED);
    return all;
}

GArray *series_find(const char *folder)
{
    g_autoptr(GPtrArray) names = folder_names(folder);
    GArray *all = series_among(folder, names);

    for (guint i = 0; i < names->len; i++) {
        g_autofree char *path = g_build_filename(folder, names->pdata[i], NULL);
        g_autoptr(GPtrArray) inside = is_image_file(path) ? NULL : folder_names(path);
        const Kind kind = inside ? kind_of(names->pdata[i]) : UNNAMED;
        const guint before = all->len;

        if (inside)
            add_images(all, path, inside, kind);
        /* Flats that are there but cannot be read must not pass for a scan without any. */
        if (all->len == before && (kind == NAMED_FLATS || kind == NAMED_DARKS) && g_file_test(path, G_FILE_TEST_IS_DIR))
            add(all, path, NULL, kind, 0);
    }
    return all;
}
