/* Sets of frame indices. */
#pragma once

#include <glib.h>

typedef struct {
    gint64 first, end;
} Span;

/* Spans in rising order, none of which touch. */
typedef GArray Ranges;

Ranges *ranges_new(void);
void ranges_add(Ranges *ranges, Span span);
void ranges_add_all(Ranges *ranges, const Ranges *more);
/* How many of the span's indices the set has. */
gint64 ranges_count(const Ranges *ranges, Span span);

#define FOR_SPANS(span, ranges)                                                                                        \
    for (const Span *span = (const Span *)(void *)(ranges)->data;                                                      \
         (span) && (span) < (const Span *)(void *)(ranges)->data + (ranges)->len; (span)++)
