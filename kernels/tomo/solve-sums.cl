/* The sums of sums.c. On a CPU an item takes a run of floats, and on a GPU every n-th. */
#ifdef BF_CPU
#define FOR_SHARE(at, floats)                                                                                          \
    for (long each = ((floats)-1) / get_global_size(0) + 1, at = each * get_global_id(0),                              \
              end = min(at + each, (long)(floats));                                                                    \
         at < end; at++)
#else
#define FOR_SHARE(at, floats) for (long at = get_global_id(0); at < (floats); at += get_global_size(0))
#endif

long floats_of(Place place)
{
    return (long)place.width * place.height * place.count;
}

kernel void sum_products(long floats, global const float *a, global const float *b, global float4 *sums)
{
    float4 sum = 0;

    FOR_SHARE (at, floats)
        sum += (float4)(a[at] * a[at], b[at] * b[at], fabs(a[at]), a[at] * b[at]);
    sums[get_global_id(0)] += sum;
}

/* A page of data has less than 2^32 floats. */
kernel void sum_misfit(Place place, global const float *projected, global const float *measured, float times,
                       global const float *weights, global const float *used, global float4 *sums)
{
    float sum = 0;

    FOR_SHARE (at, floats_of(place)) {
        const float miss = projected[at] - times * measured[at];
        sum += used[view_of(place, (uint)at / place.width)] * weights[at] * miss * miss;
    }
    sums[get_global_id(0)].x += sum;
}

kernel void sum_weights(Place place, global const float *measured, global const float *weights, global float4 *sums)
{
    float4 sum = 0;

    FOR_SHARE (at, floats_of(place)) {
        const float logarithm = weights[at] > 0 ? log(weights[at]) : 0;
        sum += (float4)(weights[at] > 0, weights[at], logarithm, logarithm * logarithm);
    }
    sums[get_global_id(0)] += sum;
}

kernel void sum_values(Place place, global const float *measured, global const float *weights, global float4 *sums)
{
    float4 sum = 0;

    FOR_SHARE (at, floats_of(place)) {
        const int column = (uint)at % place.width;
        sum.x += weights[at] * measured[at] * measured[at];
        if (column > 0 && column + 1 < place.width && weights[at] > 0)
            sum.yz += (float2)(sqrt(weights[at]) * fabs(measured[at - 1] - 2 * measured[at] + measured[at + 1]), 1);
    }
    sums[get_global_id(0)] += sum;
}

kernel void add_up(global const float4 *sums, int items, global float4 *totals)
{
    float4 sum = 0;

    for (int i = get_global_id(0); i < items; i += get_global_size(0))
        sum += sums[i];
    totals[get_global_id(0)] = sum;
}
