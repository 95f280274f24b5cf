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

void quantize(BfTask *task, const ImageFormat *format, const float *planes, void *samples)
{
    const gint64 pixels = format->width * format->height, channels = format->channels;
    const float top = format->bits == 8 ? 255 : 65535;
    const Range range = format->bits == 32 ? (Range){0, 1} : range_for(task, format, planes, pixels * channels, top);
    const float factor = range.high != range.low ? top / (range.high - range.low) : 0;
    const float least = MIN(range.low, range.high), most = MAX(range.low, range.high);

    for (gint64 channel = 0; channel < channels; channel++, planes += pixels) {
        for (gint64 i = 0; format->bits == 32 && i < pixels; i++)
            ((float *)samples)[i * channels + channel] = planes[i];
        for (gint64 i = 0; format->bits < 32 && i < pixels; i++) {
            const float scaled = (CLAMP(planes[i], least, most) - range.low) * factor;
            const int level = scaled > 0 ? (int)MIN(scaled, top) : 0; /* NaN gives 0 */
            if (format->bits == 8)
                ((guint8 *)samples)[i * channels + channel] = (guint8)level;
            else
                ((guint16 *)samples)[i * channels + channel] = (guint16)level;
        }
    }
}
