/* UFO's quirks, which its users' files and scripts rely on. */
#pragma once

#include "values.h"

/* UFO has results as read-only properties, and a counter on every task. Saved graphs carry them. */
gboolean bf_ufo_is_read_only(const BfFilter *filter, const char *name);
/* UFO saves the bit depths 8, 16 and 32 of three tasks as 1, 3 and 7. */
void bf_ufo_decode_bit_depth(BfValues *values, int index);
/* What UFO makes of a word: an integer is its leading digits, and only "true..." is true. */
char *bf_ufo_reads(BfType type, const char *word);
/* Whether UFO has a task of that name for which we bring no filter. */
gboolean bf_ufo_is_not_provided(const char *name);
