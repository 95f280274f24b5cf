/* A slice as an uncompressed Zarr file has it, and then its shares of the next level's means. Both must be just what
 * zarr-slice.c makes on the host. The grid covers all tiles. */
#include "beamflow.cl"

kernel void pack_slice(BF_IN(in), global float *out, long floats, int tile_width, int tile_height, int across, int down)
{
    const int x = get_global_id(0), y = get_global_id(1), frame = get_global_id(2);
    const int width = in_view.width, height = in_view.height;
    const long tile = (long)tile_width * tile_height, tiles = tile * across * down;

    if (x >= across * tile_width || y >= down * tile_height)
        return;
    const bool inside = x < width && y < height;
    out += frame * floats;
    out[(y / tile_height * across + x / tile_width) * tile + (long)(y % tile_height) * tile_width + x % tile_width] =
        inside ? BF_ROW(in, frame, 0, y)[x] : 0;
    if (!inside || x % 2 || y % 2 || floats == tiles)
        return;
    global const float *upper = BF_ROW(in, frame, 0, y), *lower = BF_ROW(in, frame, 0, min(y + 1, height - 1));
    const float left = upper[x] + lower[x];
    out[tiles + (long)(y / 2) * ((width + 1) / 2) + x / 2] =
        x + 1 < width ? (left + (upper[x + 1] + lower[x + 1])) * 0.125f : left * 0.25f;
}
