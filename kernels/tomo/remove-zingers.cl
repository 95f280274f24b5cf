#include "beamflow.cl"
#include "tomo/median.cl"

/* A spot is compared with the square around it, and must not reach the ring just outside that. */
#define SQUARE 2
#define RING 3
#define SIGMAS 6
#define DEAD_BELOW 0.5f

typedef struct {
    BfPlane raw, dark, flat;
    bool has_flat, is_attenuation;
    float centre; /* attenuation is taken relative to this, so that it cannot underflow */
} Scene;

float sample_of(BfPlane plane, int x, int y)
{
    return plane.samples[(long)(y - plane.row) * plane.width + x];
}

/* Without the detector's own pattern, which the flat has too. NaN outside the frame. */
float brightness(const Scene *scene, int x, int y)
{
    if (x < 0 || y < 0 || x >= scene->raw.width || y >= scene->raw.height)
        return NAN;
    const float raw = sample_of(scene->raw, x, y);
    if (!scene->has_flat)
        return scene->is_attenuation ? exp(scene->centre - raw) : raw;
    const float dark = sample_of(scene->dark, x, y);
    return (raw - dark) / (sample_of(scene->flat, x, y) - dark);
}

float as_raw(const Scene *scene, int x, int y, float value)
{
    if (scene->has_flat)
        return sample_of(scene->dark, x, y) + value * (sample_of(scene->flat, x, y) - sample_of(scene->dark, x, y));
    return scene->is_attenuation ? scene->centre - log(value) : value;
}

/* A quick look that clears nearly all pixels. */
bool is_suspect(const Scene *scene, int x, int y, float value, float threshold)
{
    const float4 around = (float4)(brightness(scene, x - RING, y), brightness(scene, x + RING, y),
                                   brightness(scene, x, y - RING), brightness(scene, x, y + RING));
    const int4 not_darker = around * (1 + threshold / 2) >= value,
               not_brighter = around * (1 + DEAD_BELOW) / 2 <= value;
    /* A comparison of vectors gives -1 where it holds. */
    return not_darker.x + not_darker.y + not_darker.z + not_darker.w >= -1 ||
           not_brighter.x + not_brighter.y + not_brighter.z + not_brighter.w >= -1;
}

int alike_at(const Scene *scene, int x, int y, int distance, float median, float excess)
{
    int alike = 0;

    for (int v = -distance; v <= distance; v++)
        for (int u = -distance; u <= distance; u += abs(v) == distance ? 1 : 2 * distance)
            alike += (brightness(scene, x + u, y + v) - median) / excess > 0.5f;
    return alike;
}

/* Whether the pixel belongs to something larger, such as a fringe, a wire or a corner. One pixel on
 * the ring with nothing in between is just another zinger. */
bool reaches_ring(const Scene *scene, int x, int y, float median, float excess)
{
    const int alike = alike_at(scene, x, y, RING, median, excess);
    return alike > 1 || (alike == 1 && alike_at(scene, x, y, RING - 1, median, excess) > 0);
}

/* What replaces the pixel, or NaN if it stays. */
float replacement(const Scene *scene, int x, int y, float value, float threshold)
{
    float square[(2 * SQUARE + 1) * (2 * SQUARE + 1)];
    int count = 0;

    for (int v = -SQUARE; v <= SQUARE; v++)
        for (int u = -SQUARE; u <= SQUARE; u++) {
            square[count] = brightness(scene, x + u, y + v);
            count += isfinite(square[count]) != 0;
        }
    const float median = median_of(square, count), excess = value - median;
    const bool stands_out = median > 0 && (excess > threshold * median || value < DEAD_BELOW * median) &&
                            fabs(excess) > SIGMAS * TO_SIGMA * deviation_of(square, count, median);
    return stands_out && !reaches_ring(scene, x, y, median, excess) ? median : NAN;
}

#include "tomo/remove-zingers-large.cl"

/* `before` and `after` are the frames on either side of the batch. `frames` is 0 if the stream's length is unknown. */
kernel void remove_zingers(BF_IN(in), BF_IN(dark), BF_IN(flat), int has_flat, BF_IN(before), int has_before,
                           BF_IN(after), int has_after, int frames, BF_OUT(out), global uint *replaced, BfProperties p)
{
    BF_EACH_PIXEL(out);
    float raw = BF_AT(in, x, y), better = NAN;
    const Scene scene = {BF_PLANE(in), BF_PLANE(dark), BF_PLANE(flat), has_flat, p.attenuation, raw};
    const float value = brightness(&scene, x, y);
    const bool is_first = frame == 0, is_last = frame == in_view.count - 1;
    const BfPlane earlier = is_first ? PLANE_OF(before, 0) : PLANE_OF(in, frame - 1);
    const BfPlane later = is_last ? PLANE_OF(after, 0) : PLANE_OF(in, frame + 1);
    const bool has_earlier = !is_first || has_before, has_later = !is_last || has_after;

    /* One neighbour clears nearly all pixels, before a GPU has to keep three scenes in memory. */
    const Scene beside = {has_earlier ? earlier : later, scene.dark, scene.flat, has_flat, p.attenuation, raw};
    const bool may_be_hot =
        p.views == FRAMES && (has_earlier || has_later) && !(value <= (1 + p.threshold) * brightness(&beside, x, y));

    if (isfinite(value) && (p.views == ROWS ? in_view.height > 1 : may_be_hot)) {
        /* At an end of the scan, the one neighbour stands for both. */
        Views views = {{scene, scene, scene}, p.views == ROWS, p.views == ROWS ? in_view.height : frames, p.threshold};
        if (!views.are_rows) {
            views.scenes[EARLIER].raw = has_earlier ? earlier : later;
            views.scenes[LATER].raw = has_later ? later : earlier;
        }
        better = large_replacement(&views, x, y);
    }
    if (isnan(better) && isfinite(value) && is_suspect(&scene, x, y, value, p.threshold))
        better = replacement(&scene, x, y, value, p.threshold);
    if (!isnan(better)) {
        raw = as_raw(&scene, x, y, better);
        bf_count(replaced, 1);
    }
    BF_AT(out, x, y) = raw;
}
