/* From the planes of a frame to the samples of an image. */
#pragma once

#include "writer.h"

/* Interleaves the channels and, below 32 bits, maps the values as the properties of `write` say. */
void quantize(BfTask *task, const ImageFormat *format, const float *planes, void *samples);
