#include "imagej.h"

gint64 imagej_images(const char *bytes, gsize size)
{
    g_autofree char *text = g_strndup(bytes, size);
    const char *entry = text && g_str_has_prefix(text, "ImageJ=") ? strstr(text, "\nimages=") : NULL;
    const gint64 images = entry ? g_ascii_strtoll(entry + strlen("\nimages="), NULL, 10) : 0;

    return MAX(images, 0);
}
