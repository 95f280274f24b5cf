#include <beamflow-plugin.h>

BF_FILTER(
    ray_weights, .name = "ray-weights",
    .summary = "The counts of raw frames (input 0) above the dark (1), or 0 where their correction (2) has no value",
    .kind = BF_PIXEL, .inputs = 3, .expression = "isfinite(v2) && v > v1 ? v - v1 : 0");
