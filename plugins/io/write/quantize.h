/* From the planes of a frame to the samples of an image. */
#pragma once

#include "writer.h"

/* Interleaves the channels and, below 32 bits, maps the values as the properties of `write` say. */
void quantize(BfTask *task, const ImageFormat *format, const float *planes, void *samples);
/* Whether a value gives the same level in any image. Then any `count` values of one channel can go by themselves. */
gboolean quantizes_alike(BfTask *task, const ImageFormat *format);
/* In `describe`, for such a format: lets a device make the same levels. */
void quantize_on_device(BfTask *task, const ImageFormat *format);
void quantize_grey(BfTask *task, const ImageFormat *format, const float *values, gint64 count, void *samples);
