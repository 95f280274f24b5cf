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

void add_output(Chain *chain, const Recipe *recipe)
{
    const Output *output = &recipe->output;
    const gboolean hdf5 = g_strcmp0(output->format, "hdf5") == 0;

    if (output->sink) {
        if (output->bits < 32)
            add_levels(chain, output);
        chain_add(chain, output->sink, "slices");
        return;
    }
    g_autofree char *pattern = output_pattern(output, hdf5 ? "volume.h5:/volume" : "slice_%05i.tif");
    chain_add(chain, "write", "slices");
    chain_set(chain, "filename", pattern);
    if (!hdf5) {
        chain_set_number(chain, "bytes-per-file", 0);
        chain_set_number(chain, "counter-start", (double)recipe->first_row);
    }
    if (output->bits < 32) {
        chain_set_number(chain, "bits", output->bits);
        chain_set_number(chain, "minimum", output->low);
        chain_set_number(chain, "maximum", output->high);
    }
}

char *output_slices(const Recipe *recipe, gint64 *first)
{
    g_autofree char *folder = g_canonicalize_filename(recipe->output.folder, NULL);
    char *path = g_build_filename(folder, "slice_[0-9]*.tif", NULL);
    int code;
    g_autoptr(GPtrArray) files = list_names(path, &code);

    *first = 0;
    if (g_strcmp0(recipe->output.format, "hdf5") == 0) {
        g_free(path);
        return g_build_filename(folder, "volume.h5:", "volume", NULL);
    }
    /* Other --rows may have filled the folder too. */
    for (guint i = 0; i < files->len; i++)
        *first += g_ascii_strtoll(strrchr(files->pdata[i], '_') + 1, NULL, 10) < recipe->first_row;
    return path;
}
