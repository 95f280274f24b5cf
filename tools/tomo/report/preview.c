#include "preview.h"

Preview *preview_new(const Recipe *recipe, GError **error)
{
    const Window *window = &recipe->window;
    const gint64 slices = recipe->end_row - recipe->first_row, columns = recipe_columns(recipe);
    const gint64 step = (MAX(window->width, window->height) - 1) / PREVIEW_SIDE + 1;
    const gint64 width = (window->width - 1) / step + 1, height = (window->height - 1) / step + 1;
    const Image sinogram = {columns, recipe->views.count, floats_try_new(columns * recipe->views.count)};

    if (!sinogram.values) {
        tomo_fail(error, BF_ERROR_MEMORY, "there is no host memory for a sinogram of %ld x %ld", columns,
                  sinogram.height);
        return NULL;
    }
    /* It is large, and comes whole or not at all. */
    sinogram.values[0] = NAN;
    Preview *preview = g_new(Preview, 1);
    *preview =
        (Preview){.sinogram = sinogram, .slice = image_new(width, height), .cuts = image_new(width + height, slices)};
    preview->taps = (Taps){recipe->first_row + slices / 2, slices / 2,          step, sinogram.values,
                           preview->slice.values,          preview->cuts.values};
    return preview;
}

void preview_free(Preview *preview)
{
    g_free(preview->sinogram.values);
    g_free(preview->slice.values);
    g_free(preview->cuts.values);
    g_free(preview);
}
