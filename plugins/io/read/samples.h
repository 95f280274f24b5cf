/* Samples as files hold them, and their way into and out of frames. */
#pragma once

#include <beamflow-plugin.h>

typedef enum { UNSIGNED, SIGNED, FLOATING } NumberKind;

typedef struct {
    guint8 kind;    /* NumberKind */
    guint8 bits;    /* unsigned samples that are no whole bytes are packed, high bits first */
    guint8 swapped; /* in the other byte order than ours */
} Stored;

gboolean stored_is_supported(Stored stored);
/* The type of frames that holds such samples. */
BfSample stored_sample(Stored stored);
/* Whether the bytes are already samples of that type. */
gboolean stored_is(Stored stored, BfSample sample);
gsize stored_bytes(Stored stored, gint64 count);

/* Decodes `count` samples, every `stride`-th from the `first` on, as stored_sample() or float32. */
void decode_samples(const void *from, Stored stored, gint64 first, gint64 stride, gint64 count, void *to,
                    BfSample sample);

/* Unsigned samples for a bit depth of 8 or 16, floats for 32; otherwise they have 0 bits. */
Stored stored_of_bitdepth(gint64 bitdepth);
/* These fail a source's `describe`: unless the property is such a bit depth, and if `convert` is false. */
void require_bitdepth(BfTask *task, const char *property);
void require_conversion(BfTask *task);
