#include "trees.h"

#include "common/names.h"

void trees_clear(Trees *trees)
{
    g_clear_pointer(&trees->roots, g_ptr_array_unref);
    g_free(trees->base);
    g_free(trees->output);
    finder_clear(&trees->finder);
}

static gboolean is_within(const char *path, const char *folder)
{
    return g_str_has_prefix(path, folder) && (g_str_equal(folder, "/") || strchr("/", path[strlen(folder)]));
}

/* As it was set directly; else NULL. */
static const char *direct_text(const BfTomo *tomo, const char *name)
{
    return g_hash_table_contains(tomo->settings.origins, name) ? NULL : g_hash_table_lookup(tomo->given.texts, name);
}

static gboolean take_roots(Trees *trees, const char *const *folders, GError **error)
{
    for (; *folders; folders++) {
        char *root = g_canonicalize_filename(*folders, NULL);
        g_ptr_array_add(trees->roots, root);
        if (!g_file_test(root, G_FILE_TEST_EXISTS))
            return tomo_fail(error, BF_ERROR_INPUT, "%s: there is no such folder or file", *folders);
        if (!trees->base)
            trees->base = g_file_test(root, G_FILE_TEST_IS_DIR) ? g_strdup(root) : g_path_get_dirname(root);
        while (!is_within(root, trees->base)) {
            g_autofree char *deeper = trees->base;
            trees->base = g_path_get_dirname(deeper);
        }
    }
    return trees->base || tomo_fail(error, BF_ERROR_PIPELINE, "give one or more folders with scans");
}

static gboolean is_same_folder(const char *a, const char *b)
{
    g_autofree char *real_a = realpath(a, NULL), *real_b = realpath(b, NULL);
    return real_a && real_b && g_str_equal(real_a, real_b);
}

gboolean trees_init(Trees *trees, BfTomo *model, const char *const *folders, GError **error)
{
    const char *marker = direct_text(model, direct_text(model, "sinograms") ? "sinograms" : "projections");
    g_autoptr(BfTomo) any = tomo_copy(model, model->session.resources);
    Options options;

    *trees = (Trees){model, .roots = g_ptr_array_new_with_free_func(g_free)};
    if (direct_text(model, "scan") || model->given.sink || model->given.sources[PROJECTIONS] ||
        model->given.sources[SINOGRAMS])
        return tomo_fail(error, BF_ERROR_PIPELINE, "a batch finds its scans in folders, and writes to --output");
    if (marker && g_path_is_absolute(marker))
        return tomo_fail(error, BF_ERROR_PIPELINE,
                         "in a batch, --projections and --sinograms are paths within each scan's folder, unlike %s",
                         marker);
    /* What the settings say of their own scan, such as its output, is not for a batch. */
    if (!take_roots(trees, folders, error) || !bf_tomo_set(any, "scan", "/", error) ||
        !options_parse(&any->given, model->session.registry, &options, error))
        return FALSE;
    tomo_tell_left_out(any, &model->session);
    trees->output = g_canonicalize_filename(options.output, NULL);
    trees->overwrite = options.overwrite;
    trees->finder = (Finder){.avoid = trees->output, .marker = marker};
    gboolean mixes = is_same_folder(trees->output, trees->base);
    for (guint i = 0; i < trees->roots->len; i++)
        mixes |= is_same_folder(trees->output, trees->roots->pdata[i]);
    return !mixes ||
           tomo_fail(error, BF_ERROR_PIPELINE,
                     "--output %s would put the results among the scans; give a folder of their own", options.output);
}

/* A file loses its ending, unless it is `exact`. */
static char *name_of(const Trees *trees, const Sighting *sighting, gboolean exact)
{
    const char *below = sighting->path + strlen(trees->base);
    g_autofree char *name = *below ? g_strdup(below + (*below == '/')) : g_path_get_basename(sighting->path);
    g_autofree char *entry = sighting->entry ? g_strdup(sighting->entry + 1) : NULL;

    if (sighting->is_file && !exact)
        *strrchr(name, '.') = '\0';
    /* An entry's name is the file's to choose, and must not lead out of the folder. */
    if (entry && *g_strdelimit(entry, "/", '_') == '.')
        *entry = '_';
    return g_build_filename(name, entry, NULL);
}

static int by_scan(const void *left, const void *right)
{
    const Sighting *a = *(Sighting *const *)left, *b = *(Sighting *const *)right;
    return g_str_equal(a->path, b->path) ? compare_naturally(a->scan, b->scan) : compare_naturally(a->path, b->path);
}

/* A file that is given as the flats or darks of all is no scan. */
static gboolean is_reference(const Trees *trees, const Sighting *sighting)
{
    for (Role role = FLATS; role <= DARKS; role++) {
        const char *given = g_hash_table_lookup(trees->model->given.texts, role_names[role]);
        if (given && is_same_folder(given, sighting->path))
            return TRUE;
    }
    return FALSE;
}

GPtrArray *trees_walk(Trees *trees, GPtrArray **names)
{
    GPtrArray *all = finder_walk(&trees->finder, trees->roots);
    g_autoptr(GHashTable) counts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

    g_ptr_array_sort(all, by_scan);
    /* One root may lie within another. */
    for (guint i = all->len; i-- > 0;)
        if ((i > 0 && by_scan(&all->pdata[i - 1], &all->pdata[i]) == 0) || is_reference(trees, all->pdata[i]))
            g_ptr_array_remove_index(all, i);
    for (guint i = 0; i < all->len; i++) {
        char *name = name_of(trees, all->pdata[i], FALSE);
        g_hash_table_replace(counts, name, GINT_TO_POINTER(GPOINTER_TO_INT(g_hash_table_lookup(counts, name)) + 1));
    }
    *names = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < all->len; i++) {
        g_autofree char *name = name_of(trees, all->pdata[i], FALSE);
        g_ptr_array_add(*names, name_of(trees, all->pdata[i], GPOINTER_TO_INT(g_hash_table_lookup(counts, name)) > 1));
    }
    return all;
}

/* A relative path that names nothing from here is meant within each scan's folder. */
static gboolean lies_in_scan(const Trees *trees, const BfTomoOption *option, const char *text)
{
    return option_gives_relative_path(option, text) && (text == trees->finder.marker || !names_something(text));
}

BfTomo *trees_tomo_for(const Trees *trees, const Sighting *sighting, const char *folder, BfResources *resources)
{
    BfTomo *tomo = tomo_copy(trees->model, resources);
    g_autofree char *own = sighting->is_file ? g_path_get_dirname(sighting->path) : g_strdup(sighting->scan);

    bf_tomo_set(tomo, "scan", sighting->scan, NULL);
    for (int i = 0; bf_tomo_option(i); i++) {
        const char *name = bf_tomo_option(i)->name, *text = direct_text(trees->model, name);
        if (text && !g_str_equal(name, "settings") && lies_in_scan(trees, bf_tomo_option(i), text)) {
            g_autofree char *path = g_build_filename(own, text, NULL);
            given_set(&tomo->given, name, path);
        }
    }
    if (sighting->projections)
        bf_tomo_set(tomo, "projections", sighting->projections, NULL);
    bf_tomo_set(tomo, "output", folder, NULL);
    return tomo;
}
