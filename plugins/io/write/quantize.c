#include "quantize.h"

#include <math.h>

typedef struct {
    float low, high; /* the values for black and white; high may be the lower */
} Range;

static Range range_for(BfTask *task, const ImageFormat *format, const float *values, gint64 count, float top)
{
    /* UFO's defaults stand for "unset", also where a file spells them out. */
    const Range set = {format->minimum, format->maximum};
    Range own = {FLT_MAX, -FLT_MAX};

    if (!bf_int(task, "rescale"))
        return (Range){0, top};
    if (set.low < FLT_MAX && set.high > -FLT_MAX)
        return set;
    bf_warn(task, "each frame is stretched to its own range; set minimum and maximum for one grey scale");
    for (gint64 i = 0; i < count; i++)
        if (isfinite(values[i]))
            own = (Range){MIN(own.low, values[i]), MAX(own.high, values[i])};
    const float low = set.low < FLT_MAX ? set.low : MIN(own.low, set.high > -FLT_MAX ? set.high : FLT_MAX);
    return (Range){low, set.high > -FLT_MAX ? set.high : MAX(own.high, low)};
}

/* Inlined with constant arguments, it becomes vector code. */
static inline void to_levels(Range range, int bits, const float *restrict values, gint64 count, void *restrict samples,
                             gint64 stride)
{
    const float top = bits == 8 ? 255 : 65535, factor = range.high != range.low ? top / (range.high - range.low) : 0;
    const float least = MIN(range.low, range.high), most = MAX(range.low, range.high);

    for (gint64 i = 0; i < count; i++) {
        const float capped = values[i] > most ? most : values[i], value = capped < least ? least : capped;
        const float scaled = (value - range.low) * factor;
        const float raised = scaled > 0 ? scaled : 0; /* NaN gives 0 */
        const int level = (int)(raised < top ? raised : top);
        if (bits == 8)
            ((guint8 *)samples)[i * stride] = (guint8)level;
        else
            ((guint16 *)samples)[i * stride] = (guint16)level;
    }
}

gboolean quantizes_alike(BfTask *task, const ImageFormat *format)
{
    return !bf_int(task, "rescale") || (format->minimum < FLT_MAX && format->maximum > -FLT_MAX);
}

void quantize_on_device(BfTask *task, const ImageFormat *format)
{
    const Range range = range_for(task, format, NULL, 0, format->bits == 8 ? 255 : 65535);
    bf_accept_levels(task, format->bits == 8 ? BF_U8 : BF_U16, range.low, range.high);
}

void quantize_grey(BfTask *task, const ImageFormat *format, const float *values, gint64 count, void *samples)
{
    if (format->bits == 8)
        to_levels(range_for(task, format, values, count, 255), 8, values, count, samples, 1);
    else
        to_levels(range_for(task, format, values, count, 65535), 16, values, count, samples, 1);
}

void quantize(BfTask *task, const ImageFormat *format, const float *planes, void *samples)
{
    const gint64 pixels = format->width * format->height, channels = format->channels;
    const float top = format->bits == 8 ? 255 : 65535;
    const Range range = format->bits == 32 ? (Range){0, 1} : range_for(task, format, planes, pixels * channels, top);

    for (gint64 channel = 0; channel < channels; channel++, planes += pixels) {
        for (gint64 i = 0; format->bits == 32 && i < pixels; i++)
            ((float *)samples)[i * channels + channel] = planes[i];
        if (format->bits < 32)
            to_levels(range, format->bits, planes, pixels, (char *)samples + channel * format->bits / 8, channels);
    }
}
