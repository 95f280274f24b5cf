/* Where the slices go, and in what form. */
#include "common/names.h"
#include "recipe.h"

char *output_path(const Output *output, const char *name)
{
    return g_build_filename(output->folder, name, NULL);
}

char *output_pattern(const Output *output, const char *name)
{
    g_autofree char *folder = g_canonicalize_filename(output->folder, NULL);
    GString *pattern = g_string_new(folder);

    g_string_replace(pattern, "%", "%%", 0);
    g_string_append_printf(pattern, "/%s", name);
    return g_string_free(pattern, FALSE);
}

gboolean output_save(const Output *output, const char *name, const void *bytes, gsize size, GError **error)
{
    g_autofree char *path = output_path(output, name);
    g_autoptr(GError) writing = NULL;

    return g_file_set_contents(path, bytes, (gssize)size, &writing) ||
           tomo_fail(error, BF_ERROR_OUTPUT, "%s", writing->message);
}

/* An application gets the levels that the files would hold, as floats. */
static void add_levels(Chain *chain, const Output *output)
{
    const int top = output->bits == 8 ? G_MAXUINT8 : G_MAXUINT16;
    char low[G_ASCII_DTOSTR_BUF_SIZE], factor[G_ASCII_DTOSTR_BUF_SIZE];
    g_autofree char *expression = g_strdup_printf(
        "floor(clamp((v - (%sf)) * %sf, 0.0f, %d.0f))", g_ascii_formatd(low, sizeof low, "%.9e", output->low),
        g_ascii_formatd(factor, sizeof factor, "%.9e", (float)top / (float)(output->high - output->low)), top);

    chain_add(chain, "calculate", "levels");
    chain_set(chain, "expression", expression);
}

gboolean output_is_slices(const Output *output)
{
    return !output->format || g_str_equal(output->format, "tiff");
}

static const char *volume_name(const Output *output)
{
    if (g_str_has_prefix(output->format, "hdf5"))
        return "volume.h5:/volume";
    return g_str_equal(output->format, "zarr") ? "volume.zarr" : "volume.tif";
}

static void set_format(Chain *chain, const Output *output)
{
    if (g_strcmp0(output->format, "hdf5-split") == 0)
        chain_set(chain, "hdf5-split", "true");
    if (output->compression)
        chain_set(chain, "zarr-compression", output->compression);
    if (output->ome_zarr_version)
        chain_set(chain, "ome-zarr-version", output->ome_zarr_version);
}

gint64 slice_number(const char *name)
{
    const gint64 number = g_str_has_prefix(name, "slice_") ? g_ascii_strtoll(name + strlen("slice_"), NULL, 10) : -1;
    g_autofree char *proper = g_strdup_printf("slice_%05ld.tif", number);

    return g_str_equal(name, proper) ? number : -1;
}

static void set_levels(Chain *chain, const Output *output)
{
    if (output->bits == 32)
        return;
    chain_set_number(chain, "bits", output->bits);
    /* --set is tried on a graph before the range is known. */
    chain_set_given(chain, "minimum", output->low);
    chain_set_given(chain, "maximum", output->high);
}

/* The pipeline that makes the recipe's samples, wherever they are stored. */
static char *recipe_text(const Session *session, const Recipe *recipe)
{
    const Scan files = scan_without_stacks(recipe->scan);
    Chain chain = chain_begin(session);
    Recipe from_files = *recipe;

    from_files.scan = &files;
    add_slices(&chain, &from_files, NULL);
    chain_add(&chain, "write", "slices");
    set_levels(&chain, &recipe->output);
    if (!chain.error)
        option_apply_settings(recipe->given, chain.graph, TRUE, &chain.error);
    g_autoptr(BfGraph) graph = chain_finish(&chain, NULL);
    return graph ? bf_graph_to_json(graph) : g_strdup("");
}

char *slice_provenance(const Session *session, const Recipe *recipe)
{
    Recipe whole = *recipe;

    whole.first_row = 0;
    whole.end_row = recipe_slices(recipe);
    g_autofree char *text = recipe_text(session, &whole);
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
    return g_strconcat("recipe ", digest, NULL);
}

static void add_labels(Chain *chain, const Session *session, const Recipe *recipe)
{
    g_autofree char *provenance =
        output_is_slices(&recipe->output) ? slice_provenance(session, recipe) : recipe_text(session, recipe);

    chain_add(chain, "annotate", "labels");
    if (recipe->voxel_size > 0)
        chain_set_list(chain, "voxel-size", &recipe->voxel_size, 1);
    chain_set(chain, "unit", recipe_unit(recipe));
    chain_set(chain, "provenance", provenance);
}

void add_output(Chain *chain, const Session *session, const Recipe *recipe)
{
    const Output *output = &recipe->output;
    const gboolean slices = output_is_slices(output);

    if (output->sink) {
        if (output->bits < 32)
            add_levels(chain, output);
        chain_add(chain, output->sink, "slices");
        return;
    }
    g_autofree char *pattern = output_pattern(output, slices ? "slice_%05i.tif" : volume_name(output));
    add_labels(chain, session, recipe);
    chain_add(chain, "write", "slices");
    chain_set(chain, "filename", pattern);
    if (slices) {
        chain_set_number(chain, "bytes-per-file", 0);
        chain_set_number(chain, "counter-start", (double)recipe->first_row);
    }
    set_format(chain, output);
    set_levels(chain, output);
}

char *output_slices(const Recipe *recipe, gint64 *first)
{
    g_autofree char *folder = g_canonicalize_filename(recipe->output.folder, NULL);
    int code;

    *first = 0;
    if (!output_is_slices(&recipe->output))
        return g_build_filename(folder, volume_name(&recipe->output), NULL);
    char *path = g_build_filename(folder, "slice_[0-9]*.tif", NULL);
    g_autoptr(GPtrArray) files = list_names(path, &code);
    /* Other --rows may have filled the folder too. */
    for (guint i = 0; i < files->len; i++)
        *first += g_ascii_strtoll(strrchr(files->pdata[i], '_') + 1, NULL, 10) < recipe->first_row;
    return path;
}
