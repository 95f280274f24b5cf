/* Part of destripe-auto.cl. The stripes s minimise
 *
 *     sum trust (curvature - s'')^2 + height_cost s^2 + step_cost s'^2
 *
 * and each round takes the three weights from the last. So stripes and their sides become cheap where there are some,
 * and curvature that no stripe explains, such as that of an edge, loses its say. The factors
 * below were fitted to the phantoms of tests/python/rings_population.py. */

enum { CHUNK = 32, MARGIN = 40, WINDOW = CHUNK + 2 * MARGIN, TREND = 6, SCATTER_SAMPLES = 256 };
enum { REST, DETAIL };
enum { TARGET, TRUST, HEIGHT_COST, STEP_COST };

/* In columns, and in attenuation. */
constant float FIRST_BLUR = 1.7f, FIRST_HEIGHT = 0.016f, LEAST_HEIGHT = 1e-4f;
/* The variance of the curvature, as multiples of the squares of what adds to it. */
constant float DOUBT_OF_FAINT = 0.08f, DOUBT_OF_NOISE = 3.75f, DOUBT_OF_REST = 1, DOUBT_OF_EDGE = 2;
/* An edge that has no opposite on the detector counts as so much higher. */
constant float UNSEEN_EDGE = 6;
/* The variances of a stripe's height and step, as multiples of the squares of the last ones and of faint stripes. */
constant float HEIGHT_OF_LAST = 15, HEIGHT_OF_FAINT = 0.02f, STEP_OF_LAST = 0.6f, STEP_OF_FAINT = 2.4f;

float bend(global const float *row, int x, int width)
{
    return x > 0 && x < width - 1 ? (row[x - 1] - row[x]) + (row[x + 1] - row[x]) : 0;
}

kernel void bend_sectors(BF_IN(means), BF_OUT(bends))
{
    BF_EACH_PIXEL(bends);
    BF_AT(bends, x, y) = bend(BF_ROW(means, frame, 0, y), x, means_view.width);
}

/* A work-group for each sinogram: the height of the faint stripes that every column has, from a median. */
kernel void measure_scatter(BF_IN(curvature), BF_OUT(scatter))
{
    const int frame = get_group_id(0), z = 0, width = curvature_view.width, count = min(width, (int)SCATTER_SAMPLES);
    local float values[SCATTER_SAMPLES];

    for (int i = get_local_id(0); i < count; i += get_local_size(0))
        values[i] = fmin(fabs(bend(BF_FRAME(curvature), i * width / count, width)), FLT_MAX);
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int i = get_local_id(0); i < count; i += get_local_size(0)) {
        int rank = 0;
        for (int j = 0; j < count; j++)
            rank += values[j] < values[i] || (values[j] == values[i] && j < i);
        if (rank == count / 2)
            BF_AT(scatter, 0, 0) = TO_SIGMA * values[i] / sqrt(70.0f);
    }
}

/* The curvature that the stripes leave, and the same without its trend. At first there are no stripes, so it is
 * blurred instead, which leaves little of them and most of an edge. */
kernel void leave_curvature(BF_IN(curvature), BF_IN(known), BF_IN(stripes), BF_OUT(rest), int first)
{
    BF_EACH_PIXEL(rest);
    const int width = rest_view.width;
    float nearby[2 * TREND + 1], blurred = 0, weights = 0;

    if (y > 0)
        return;
    for (int i = -TREND; i <= TREND; i++) {
        const int at = clamp(x + i, 0, width - 1);
        const float weight = exp(-0.5f * square(i / FIRST_BLUR));
        nearby[TREND + i] =
            BF_AT(curvature, at, MEAN) - bend(BF_FRAME(known), at, width) - bend(BF_FRAME(stripes), at, width);
        blurred += weight * nearby[TREND + i];
        weights += weight;
    }
    const float value = first ? blurred / weights : nearby[TREND];
    BF_AT(rest, x, REST) = value;
    BF_AT(rest, x, DETAIL) = value - (first ? 0 : median_of(nearby, 2 * TREND + 1));
}

/* Between columns; 0 outside. */
float row_at(global const float *row, float x, int width)
{
    const int left = (int)clamp(x, 0.0f, width - 1.0f);
    return x >= 0 && x <= width - 1 ? mix(row[left], row[min(left + 1, width - 1)], x - left) : 0;
}

/* What stands alike on both sides of the axis is a tube around it, and no stripe. */
kernel void weigh_columns(BF_IN(curvature), BF_IN(known), BF_IN(stripes), BF_IN(rest), BF_IN(scatter), BF_OUT(terms),
                          float axis, int first)
{
    BF_EACH_PIXEL(terms);
    const int width = terms_view.width;
    global const float *rests = BF_ROW(rest, frame, 0, REST), *details = BF_ROW(rest, frame, 0, DETAIL);
    const float faint = square(BF_AT(scatter, 0, 0)) + square(LEAST_HEIGHT);
    float doubt = 0, height = 0, tube_here = 0;

    if (y > 0)
        return;
    for (int i = -1; i <= 1; i++) {
        const int at = clamp(x + i, 0, width - 1);
        const float opposite = 2 * axis - at;
        const bool paired = fabs(at - axis) > 2, seen = opposite >= 0 && opposite <= width - 1;
        const float tube = paired && !first ? common(details[at], row_at(details, opposite, width)) : 0;
        const float edge = !seen    ? UNSEEN_EDGE * rests[at]
                           : paired ? common(rests[at], row_at(rests, opposite, width))
                                    : 0;
        doubt += DOUBT_OF_NOISE * BF_AT(curvature, at, VARIANCE) + DOUBT_OF_REST * square(details[at] - tube) +
                 DOUBT_OF_EDGE * square(edge);
        height += square(BF_AT(stripes, at, 0)) / 3;
        tube_here = i ? tube_here : tube;
    }
    const float trend = rests[x] - details[x], step = CLAMPED(stripes, x + 1, 0) - BF_AT(stripes, x, 0);
    BF_AT(terms, x, TARGET) = BF_AT(curvature, x, MEAN) - bend(BF_FRAME(known), x, width) - trend - tube_here;
    BF_AT(terms, x, TRUST) = 1 / (doubt / 3 + DOUBT_OF_FAINT * faint);
    BF_AT(terms, x, HEIGHT_COST) =
        1 / (first ? square(FIRST_HEIGHT) : HEIGHT_OF_FAINT * faint + HEIGHT_OF_LAST * height);
    BF_AT(terms, x, STEP_COST) = first ? 0 : 1 / (STEP_OF_FAINT * faint + STEP_OF_LAST * square(step));
}

/* An item solves the five-diagonal equations in a window around its chunk of columns, by Cholesky's method. */
kernel void fit_columns(BF_IN(terms), BF_OUT(stripes))
{
    const int frame = get_global_id(2), z = 0, width = stripes_view.width, chunk = get_global_id(0) * CHUNK;
    const int begin = max(chunk - MARGIN, 0), end = min(chunk + CHUNK + MARGIN, width);
    float3 factors[WINDOW];
    /* A row has its diagonal, the two entries right of it, and its right-hand side. */
    float4 row = 0, next = 0;
    float step_before = 0;

    if (chunk >= width || get_global_id(1) > 0 || frame >= stripes_view.count)
        return;
    for (int x = begin; x < end; x++) {
        const float trust = x + 2 < end ? BF_AT(terms, x + 1, TRUST) : 0, pull = trust * CLAMPED(terms, x + 1, TARGET);
        const float step = x + 1 < end ? BF_AT(terms, x, STEP_COST) : 0;
        /* The small share of the trust keeps the pivots above their rounding errors. */
        const float own =
            BF_AT(terms, x, HEIGHT_COST) + step + step_before + 4e-6f * (BF_AT(terms, x, TRUST) + trust + step);
        const float4 done = row + (float4)(trust + own, -2 * trust - step, trust, pull);
        const float3 factor = factors[x - begin] = done.yzw / done.x;
        row = next + (float4)(4 * trust, -2 * trust, 0, -2 * pull) - factor.x * (float4)(done.y, done.z, 0, done.w);
        next = (float4)(trust, 0, 0, pull) - factor.y * (float4)(done.z, 0, 0, done.w);
        step_before = step;
    }
    float2 later = 0;
    for (int x = end - 1; x >= chunk; x--) {
        later = (float2)(factors[x - begin].z - dot(factors[x - begin].xy, later), later.x);
        if (x < chunk + CHUNK)
            BF_AT(stripes, x, 0) = isfinite(later.x) ? later.x : 0;
    }
}
