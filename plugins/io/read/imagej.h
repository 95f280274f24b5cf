/* The description that ImageJ gives a TIFF file. */
#pragma once

#include <glib.h>

/* The number of images that the bytes announce; 0 if they are no such description or give none. */
gint64 imagej_images(const char *bytes, gsize size);
