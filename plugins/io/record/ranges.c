#include "ranges.h"

Ranges *ranges_new(void)
{
    return g_array_new(FALSE, FALSE, sizeof(Span));
}

/* The first span that ends at `index` or later. */
static guint reaching(const Ranges *ranges, gint64 index)
{
    guint low = 0, high = ranges->len;

    while (low < high) {
        const guint middle = low + (high - low) / 2;
        if (g_array_index(ranges, Span, middle).end < index)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void ranges_add(Ranges *ranges, Span span)
{
    const guint at = reaching(ranges, span.first);

    if (span.first >= span.end)
        return;
    while (at < ranges->len && g_array_index(ranges, Span, at).first <= span.end) {
        const Span old = g_array_index(ranges, Span, at);
        span = (Span){MIN(span.first, old.first), MAX(span.end, old.end)};
        g_array_remove_index(ranges, at);
    }
    g_array_insert_val(ranges, at, span);
}

void ranges_add_all(Ranges *ranges, const Ranges *more)
{
    FOR_SPANS (span, more)
        ranges_add(ranges, *span);
}

gint64 ranges_count(const Ranges *ranges, Span span)
{
    gint64 count = 0;

    for (guint i = reaching(ranges, span.first); i < ranges->len; i++) {
        const Span other = g_array_index(ranges, Span, i);
        if (other.first >= span.end)
            break;
        count += MIN(other.end, span.end) - MAX(other.first, span.first);
    }
    return count;
}
