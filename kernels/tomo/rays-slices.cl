/* Between slices and the projectors' own order of voxels. An item has a slice, an x and a y of the band. */
#include "rays-pair.cl"

kernel void put_slices(BF_IN(in), int first, Pair pair, global float *voxels)
{
    const int slice = get_global_id(0), x = get_global_id(1), y = pair.top + get_global_id(2);

    if (slice >= in_view.count || x >= pair.width)
        return;
    const float value = BF_ROW(in, slice, 0, y)[x];
    voxels[run_at(pair, x, y) + first + slice] = isfinite(value) ? value : 0;
}

kernel void get_slices(global const float *voxels, Pair pair, int4 corner, float scale, BF_OUT(out))
{
    const int slice = get_global_id(0), x = get_global_id(1), y = pair.top + get_global_id(2);
    const int column = x - corner.x, row = y - corner.y;

    if (slice < out_view.count && x < pair.width && column >= 0 && column < out_view.width && row >= 0 &&
        row < out_view.height)
        BF_ROW(out, slice, 0, row)[column] = scale * voxels[run_at(pair, x, y) + corner.z + slice];
}
