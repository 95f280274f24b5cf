/* For a look at a file that may be no TIFF at all, about which libtiff would print. */
#pragma once

#include <glib.h>
#include <tiffio.h>

static inline int tiff_say_nothing(TIFF *tiff G_GNUC_UNUSED, void *data G_GNUC_UNUSED, const char *module G_GNUC_UNUSED,
                                   const char *format G_GNUC_UNUSED, va_list args G_GNUC_UNUSED)
{
    return 1;
}

/* Unmapped, with strips as the file has them; or NULL. */
static inline TIFF *tiff_open_quietly(const char *path)
{
    TIFFOpenOptions *options = TIFFOpenOptionsAlloc();

    TIFFOpenOptionsSetErrorHandlerExtR(options, tiff_say_nothing, NULL);
    TIFFOpenOptionsSetWarningHandlerExtR(options, tiff_say_nothing, NULL);
    TIFF *tiff = TIFFOpenExt(path, "rmc", options);
    TIFFOpenOptionsFree(options);
    return tiff;
}
