/* Part of destripe-auto.cl. A polar slice has a row for each sector: the diameter along which that sector's rays
 * touch the rings, with the axis in the middle. So a stripe and its ring lie at the same place. */

enum { SLOPE, SLOPE_REST, SLOPE_TRUST };

/* These were fitted as those of destripe-narrow.cl were. First the slope's noise beside the axis, and the share of a
 * cut-off sample that counts as noise at the rim. */
constant float LEAST_SLOPE = 2.7e-5f, RIM_NOISE = 0.14f;
/* The variance of a slope, as multiples of the squares of what adds to it. */
constant float SLOPE_OF_NOISE = 2.3f, SLOPE_OF_SCATTER = 6, SLOPE_OF_EDGE = 0.37f, SLOPE_OF_RIPPLES = 0.23f;
/* Within this many radii, a grain on the axis looks ever more like a ring. */
constant float NEAR_AXIS = 13;
/* A knot's first and least deviation, in attenuation, and its variance as a multiple of its last square. */
constant float FIRST_KNOT = 0.009f, LEAST_KNOT = 1e-5f, KNOT_OF_LAST = 2;

/* The sector less the stripes, blurred to suit the step. */
float sample_sector(global const float *means, global const float *stripes, float column, int width, float step)
{
    const float reach = 1.6f * step;
    float sum = 0, weights = 0;

    for (int x = (int)ceil(column - reach); x <= column + reach; x++) {
        const int at = clamp(x, 0, width - 1);
        const float weight = square(1 - square((x - column) / reach));
        sum += weight * (means[at] - stripes[at]);
        weights += weight;
    }
    return sum / weights;
}

/* Resamples about the axis, and takes the rays that a sector lacks from the opposite one. Sectors run along the
 * rows from here on, so that LANES of them make a vector. */
kernel void complete_turn(BF_IN(means), BF_IN(stripes), global const int *places, BF_OUT(turn), float axis, float step)
{
    const int x = get_global_id(0), frame = get_global_id(2), z = 0, count = turn_view.width, width = means_view.width;
    const float offset = (x + 0.5f - turn_view.height / 2) * step;
    int sector = get_global_id(1);
    float sum = 0, weights = 0;

    if (x >= turn_view.height || sector >= count || frame >= turn_view.count)
        return;
    /* In a gap, the nearest sector with views stands in. */
    for (int i = 1; places[sector] < 0 && places[(sector + count / 2) % count] < 0; i++)
        sector = (sector + (i % 2 ? i : 2 * count - i)) % count;
    for (int side = 0; side < 2; side++) {
        const int row = places[(sector + side * count / 2) % count];
        const float column = side ? axis - offset : axis + offset;
        const float weight =
            row < 0 ? 0 : (1 - weights) * clamp(min(column, width - 1 - column) / (8 * step), 1e-6f, 1.0f);
        if (weight > 0)
            sum += weight * sample_sector(BF_ROW(means, frame, 0, row), BF_FRAME(stripes), column, width, step);
        weights += weight;
    }
    BF_AT(turn, get_global_id(1), x) = sum / weights;
}

/* The running sums of the ramp-filtered sectors. Each row is stored twice, so that no vector wraps around. */
kernel void filter_turn(BF_IN(turn), global const float *hilbert, BF_OUT(sums))
{
    const int x = get_global_id(0), group = get_global_id(1), frame = get_global_id(2), count = turn_view.width;

    if (x >= sums_view.height || group >= count / LANES || frame >= sums_view.count)
        return;
    global const float8 *rows = (global const float8 *)BF_FRAME(turn) + group;
    float8 sum = 0, before = rows[0];
    for (int i = 1; i < turn_view.height; i++) {
        const float8 value = rows[i * (count / LANES)];
        sum += (value - before) * hilbert[abs(x - i)];
        before = value;
    }
    vstore8(sum, group, BF_ROW(sums, frame, 0, x));
    vstore8(sum, group, BF_ROW(sums, frame, 0, x) + count);
}

float8 sums_at(global const float *sums, float x, int last, int stride)
{
    const int left = clamp((int)x, 0, last - 1);
    return mix(vload8(0, sums + left * stride), vload8(0, sums + (left + 1) * stride), x - left);
}

/* A sector adds its mean over all the rays that pass the point, which may span many columns. */
kernel void backproject_polar(BF_IN(sums), global const int *places, BF_OUT(slice))
{
    const int x = get_global_id(0), first = get_global_id(1) * LANES, frame = get_global_id(2), z = 0;
    const int count = sums_view.width / 2, quarter = count / 4, radii = slice_view.width / 2;
    const float radius = x + 0.5f - radii;
    float8 sum = 0;
    float values[LANES];

    if (x >= slice_view.width || first >= count || frame >= slice_view.count)
        return;
    for (int away = 0; away <= quarter; away++) {
        const float a = radius * cospi(max(2 * away - 1.0f, 0.0f) / count),
                    b = radius * cospi(min(2 * away + 1.0f, 2.0f * quarter) / count);
        const float span = max(fabs(a - b), 1.0f), low = radii + (a + b - span) / 2, high = low + span;
        const float weight = (away % quarter ? 1 : 0.5f) / (high - low);
        for (int side = -1; side <= 1; side += 2) {
            global const float *sectors = BF_FRAME(sums) + (first + count + side * away) % count;
            sum +=
                weight * (sums_at(sectors, high, 2 * radii, 2 * count) - sums_at(sectors, low, 2 * radii, 2 * count));
        }
    }
    vstore8(sum * (2 * M_PI_F / count), 0, values);
    for (int i = 0; i < LANES; i++)
        if (places[first + i] >= 0)
            BF_AT(slice, x, places[first + i]) = values[i];
}

/* Over three radii and three sectors. */
kernel void slope_sectors(BF_IN(slice), BF_OUT(slopes))
{
    BF_EACH_PIXEL(slopes);
    float sum = 0;

    for (int j = -1; j <= 1; j++) {
        const int row = clamp(y + j, 0, slopes_view.height - 1);
        sum += (j ? 0.25f : 0.5f) * (CLAMPED(slice, x + 2, row) - CLAMPED(slice, x - 1, row)) / 3;
    }
    BF_AT(slopes, x, y) = sum;
}

/* A radius has the BAND knots from this one outwards in its row of the response. Knot 0 is on the axis. */
int first_knot(int radius)
{
    return radius / KNOT_SPACING - 2;
}

/* The slope that the knots leave. A new slice shows just that, so there their rings are added back to make the
 * target. */
kernel void leave_slopes(BF_IN(shared), BF_IN(knots), global const float *response, BF_OUT(terms), int is_new)
{
    BF_EACH_PIXEL(terms);
    const int place = x - terms_view.width / 2, side = place < 0 ? -1 : 1, radius = side * place,
              last = knots_view.width / 2;
    float slope = 0;

    if (y > 0)
        return;
    for (int i = 0; i < BAND && first_knot(radius) + i <= last; i++)
        slope += response[radius * BAND + i] * BF_AT(knots, last + side * (first_knot(radius) + i), 0);
    /* Slopes count outwards from here on. */
    if (is_new)
        BF_AT(terms, x, SLOPE) = side * BF_AT(shared, x, MEAN) + slope;
    BF_AT(terms, x, SLOPE_REST) = BF_AT(terms, x, SLOPE) - slope;
}

/* Its square, if it stands ten deviations above the noise, and ever less below that. */
float beyond_noise(float squared, float noise)
{
    return squared * (squared / (squared + 100 * noise));
}

/* A slope that no stripe explains is an edge in the sample, the more so if it is on both sides of the axis. The
 * detector covers the places from `first` to `last`. */
kernel void weigh_radii(BF_IN(means), BF_IN(shared), BF_OUT(terms), float first, float last)
{
    BF_EACH_PIXEL(terms);
    const int middle = terms_view.width / 2, place = x - middle;
    /* The rings of a stripe fade with the root of their radius. */
    float noise = square(LEAST_SLOPE) / (abs(place) + 1), ripples = 0;

    if (y > 0)
        return;
    /* A sample that is wider than the detector makes the slice rise towards its rim. */
    const int right = means_view.width - 1, across = means_view.height / 2;
    const float cut_off = max(fabs(BF_AT(means, 0, 0) + BF_AT(means, 0, across)),
                              fabs(BF_AT(means, right, 0) + BF_AT(means, right, across))) /
                          2;
    noise += square(RIM_NOISE * cut_off / middle / (4 + fabs(place - (place < 0 ? first : last))));
    for (int i = -3; i <= 3; i++)
        noise += CLAMPED(shared, x + i, VARIANCE) / 7;
    for (int i = -1; i <= 1; i++)
        ripples += square(CLAMPED(terms, x + i - 1, SLOPE_REST) - 2 * CLAMPED(terms, x + i, SLOPE_REST) +
                          CLAMPED(terms, x + i + 1, SLOPE_REST));
    const float rest = BF_AT(terms, x, SLOPE_REST), opposite = BF_AT(terms, middle - place, SLOPE_REST);
    const float edge = -place > first && -place < last ? common(rest, opposite) : rest;
    const float doubt = SLOPE_OF_NOISE * noise + SLOPE_OF_SCATTER * BF_AT(shared, x, VARIANCE) +
                        SLOPE_OF_EDGE * beyond_noise(square(edge), noise) +
                        SLOPE_OF_RIPPLES * beyond_noise(ripples, noise);
    const float nearness = NEAR_AXIS / abs(place);
    const bool seen = place && place > first && place < last;
    BF_AT(terms, x, SLOPE_TRUST) = seen ? 1 / (doubt * (1 + nearness + square(nearness))) : 0;
}

/* The normal equations: for each knot, BAND entries from the diagonal on, and the right-hand side. A knot is cheap
 * where the last fit found a stripe. */
kernel void set_equations(BF_IN(terms), BF_IN(knots), global const float *response, BF_OUT(equations), int first)
{
    BF_EACH_PIXEL(equations);
    const int middle = terms_view.width / 2, knot = y - knots_view.width / 2, other = x < BAND ? knot + x : knot;
    float sum = 0, height = 0;

    for (int side = -1; side <= 1; side += 2) {
        const int a = side * knot, b = side * other;
        const int begin = max((max(a, b) + 3 - BAND) * KNOT_SPACING, 1),
                  end = min((min(a, b) + 3) * KNOT_SPACING, middle + 1);
        for (int radius = begin; radius < end; radius++) {
            const int row = radius * BAND - first_knot(radius), at = middle + side * radius;
            sum += BF_AT(terms, at, SLOPE_TRUST) * response[row + a] *
                   (x < BAND ? response[row + b] : BF_AT(terms, at, SLOPE));
        }
    }
    for (int i = -1; i <= 1; i++)
        height += square(CLAMPED(knots, y + i, 0)) / 3;
    const float variance = first ? square(FIRST_KNOT) : KNOT_OF_LAST * height + square(LEAST_KNOT);
    /* The small surplus keeps the pivots above their rounding errors. */
    BF_AT(equations, x, y) = x == 0 ? sum * 1.00001f + 1 / variance : sum;
}

/* A work-group for each sinogram solves them by Cholesky's method. */
kernel void fit_knots(BF_IN(equations), BF_OUT(knots), local float *rows)
{
    const int frame = get_group_id(0), z = 0, item = get_local_id(0), items = get_local_size(0),
              count = knots_view.width;
    const int stride = BAND + 1;

    for (int i = item; i < count * stride; i += items)
        rows[i] = BF_FRAME(equations)[i];
    for (int k = 0; k < count; k++) {
        local float *pivot = rows + k * stride;
        barrier(CLK_LOCAL_MEM_FENCE);
        const float inverse = 1 / pivot[0];
        for (int i = item; i < min(BAND - 1, count - 1 - k) * BAND; i += items) {
            const int below = i / BAND + 1, column = i % BAND + 1;
            if (column >= below)
                pivot[below * stride + (column < BAND ? column - below : BAND)] -=
                    pivot[below] * inverse * pivot[column];
        }
    }
    for (int k = count - 1; k >= 0; k--) {
        barrier(CLK_LOCAL_MEM_FENCE);
        const float value = rows[k * stride + BAND] / rows[k * stride];
        for (int above = item + 1; above <= min(BAND - 1, k); above += items)
            rows[(k - above) * stride + BAND] -= rows[(k - above) * stride + above] * value;
        if (item == 0)
            BF_AT(knots, k, 0) = isfinite(value) ? value : 0;
    }
}

kernel void add_spline(BF_IN(knots), BF_IN(soft), BF_IN(narrow), int with_narrow, BF_OUT(sum), float axis, float step)
{
    BF_EACH_PIXEL(sum);
    const float place = (x - axis) / (step * KNOT_SPACING) + knots_view.width / 2;
    float value = BF_AT(soft, x, 0) + (with_narrow ? BF_AT(narrow, x, 0) : 0);

    for (int knot = max((int)place - 1, 0); knot < min((int)place + 3, knots_view.width); knot++) {
        const float t = fabs(place - knot);
        value += BF_AT(knots, knot, 0) * (t < 1 ? 2.0f / 3 - t * t + t * t * t / 2 : (2 - t) * square(2 - t) / 6);
    }
    BF_AT(sum, x, 0) = value;
}
