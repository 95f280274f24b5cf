/* The text header in front of each image of an EDF file. */
#pragma once

#include "samples.h"

enum { EDF_LONGEST_HEADER = 1 << 20 };

typedef struct {
    gint64 length; /* of the header in bytes; 0 if its end was not found */
    gint64 width, height, images;
    gint64 size; /* of the data that follows, in bytes */
    Stored stored;
} EdfHeader;

/* Parses the header at the start of any bytes. Returns NULL, or a constant text that says what is wrong. */
const char *edf_parse_header(const char *bytes, gsize size, EdfHeader *header);
