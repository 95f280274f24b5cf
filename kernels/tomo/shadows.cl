/* On a GPU, a group sums a block of TILE x TILE x DEPTH voxels, and stages its shadow on each projection in local
 * memory. The including file defines ROWS, the most that a shadow may have. volume.c knows these sizes. */
#define GROUP (TILE * TILE)
#define MOST_VIEWS 128
#define COLUMNS 32

/* The first cell and the number of columns and rows that the group's block touches. It has no columns if
 * it is too large, or if rounding could carry a sample out of it. */
int4 shadow_of(Projection p, float x, float y, float z)
{
    const float4 far = (float4)(x + TILE, y + TILE, z + DEPTH, 1);
    const float size = dot(fabs(p.u) + fabs(p.v), far), w_size = dot(fabs(p.w), far);
    float2 low = INFINITY, high = -INFINITY;
    bool sure = true;

    for (int corner = 0; corner < 8; corner++) {
        const float4 at = far - (float4)(corner & 1 ? TILE : 1, corner & 2 ? TILE : 1, corner & 4 ? DEPTH : 1, 0);
        const float w = dot(p.w, at);
        const float2 place = (float2)(dot(p.u, at), dot(p.v, at)) / (float2)(w, FAN ? 1 : w);
        sure &= w > 0 && size * w_size < 1e5f * w * w;
        low = fmin(low, rint(place - 0.25f));
        high = fmax(high, rint(place + 0.25f));
    }
    /* Runs fetch cells in pairs, and need the row above. */
    if (RUNS)
        low = (float2)(2 * floor(0.5f * low.x), low.y - 1);
    return sure && all(high - low < (float2)(COLUMNS, ROWS)) ? convert_int4((float4)(low, high - low + 1)) : 0;
}

/* An item's pixel in the tile. Eight neighbouring items cover 4 x 2 pixels, whose cells lie in different banks. */
int2 pixel_of(int item)
{
    return (int2)((item & 1) + (item >> 1 & 2) + (item >> 2 & 4) + (item >> 3 & 8),
                  (item >> 1 & 1) + (item >> 2 & 2) + (item >> 3 & 4) + (item >> 4 & 8));
}
