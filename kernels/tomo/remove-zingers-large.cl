/* Part of remove-zingers.cl: bright spots larger than 3 x 3 that are in one view only. The sample keeps to its row
 * from view to view, so each row of a spot is judged by the same row of the views beside it. */

enum { FRAMES, ROWS, NONE };
enum { THIS, EARLIER, LATER };
enum { WIDEST = 24, SIDE = 2 * RING + 1 };

#define PLANE_OF(name, frame)                                                                                          \
    ((BfPlane){BF_ROW(name, frame, z, name##_view.row), name##_view.width, name##_view.height, name##_view.row})

typedef struct {
    Scene scenes[3];
    bool are_rows; /* of the same frame, which is a sinogram */
    int count;     /* in the scan; 0 if unknown */
    float threshold;
} Views;

float seen_in(const Views *views, int view, int x, int y)
{
    const int last = views->scenes[THIS].raw.height - 1;

    if (views->are_rows && view != THIS)
        y = y == 0 || (view == LATER && y < last) ? y + 1 : y - 1;
    return brightness(&views->scenes[view], x, y);
}

float brighter_neighbour(const Views *views, int x, int y)
{
    return fmax(seen_in(views, EARLIER, x, y), seen_in(views, LATER, x, y));
}

bool is_hot(const Views *views, int x, int y, float least_excess)
{
    const float usual = brighter_neighbour(views, x, y), excess = seen_in(views, THIS, x, y) - usual;
    return usual > 0 && excess > fmax(views->threshold * usual, least_excess);
}

/* How much the row changes from view to view around the pixel, by noise, flicker and motion. */
float unrest(const Views *views, int x, int y)
{
    float changes[2 * WIDEST + 1];
    const int width = views->scenes[THIS].raw.width;
    int count = 0;

    for (int i = -WIDEST; i <= WIDEST; i++) {
        const int at = bf_address(x + 2 * i, width, BF_ADDRESS_MIRROR);
        changes[count] = fabs(seen_in(views, THIS, at, y) - seen_in(views, i % 2 ? EARLIER : LATER, at, y));
        count += isfinite(changes[count]) != 0;
    }
    return count ? TO_SIGMA * median_of(changes, count) / M_SQRT2_F : INFINITY;
}

/* Whether the hot pixels that touch this one span more than three rows or columns. They are the bits of a mask. */
bool is_large(const Views *views, int x, int y, float least_excess)
{
    const ulong column = 0x40810204081;
    ulong hot = 0, spot = 1UL << (SIDE * SIDE / 2), grown;
    uint columns = 0, rows = 0;

    for (int i = 0; i < SIDE * SIDE; i++)
        if (!views->are_rows || i / SIDE == RING)
            hot |= (ulong)is_hot(views, x + i % SIDE - RING, y + i / SIDE - RING, least_excess) << i;
    do {
        grown = spot;
        const ulong wider = spot | (spot << 1 & ~column) | (spot & ~column) >> 1;
        spot |= (wider | wider << SIDE | wider >> SIDE) & hot;
    } while (spot != grown);
    for (int row = 0; row < SIDE; row++) {
        const uint bits = spot >> row * SIDE & ((1 << SIDE) - 1);
        columns |= bits;
        rows += bits != 0;
    }
    return rows > 3 || popcount(columns) > 3;
}

float mean_seen_in(const Views *views, int view, int x, int count, int y)
{
    float sum = 0;

    for (int i = 0; i < count; i++)
        sum += seen_in(views, view, x + i, y);
    return sum / count;
}

/* Whether that view has, anywhere in the row, a bump of this width and gain that the pixel's own view lacks. */
bool has_bump(const Views *views, int view, int y, int length, float gain)
{
    const int stride = max(length / 4, 1), taken = max(length / 2, 1);

    for (int x = length; x + length + taken <= views->scenes[THIS].raw.width; x += stride) {
        const float top = mean_seen_in(views, view, x, taken, y) / gain;
        if (top > mean_seen_in(views, THIS, x, taken, y) && top > mean_seen_in(views, view, x - length, taken, y) &&
            top > mean_seen_in(views, view, x + length, taken, y))
            return true;
    }
    return false;
}

/* Whether the hot run around the pixel is something in the sample that has moved. */
bool has_moved(const Views *views, int x, int y, float least_excess)
{
    const int width = views->scenes[THIS].raw.width;
    int first = x, last = x;
    float peak = 0, ground = 0;

    while (x - first <= WIDEST && is_hot(views, first - 1, y, least_excess))
        first--;
    while (last - x <= WIDEST && is_hot(views, last + 1, y, least_excess))
        last++;
    if (last - first >= WIDEST)
        return true;
    for (int i = first; i <= last; i++)
        if (seen_in(views, THIS, i, y) > peak) {
            peak = seen_in(views, THIS, i, y);
            ground = brighter_neighbour(views, i, y);
        }
    /* Nothing moves further in a step of a full turn. */
    const int reach = 2 + (views->count ? (int)(M_PI_F * width / views->count) : WIDEST);
    for (int i = first - reach; i <= last + reach; i++)
        if (brighter_neighbour(views, i, y) > (peak + ground) / 2)
            return true;
    /* Unless the views are in another order. */
    const float gain = (1 + peak / ground) / 2;
    return has_bump(views, EARLIER, y, last - first + 1, gain) && has_bump(views, LATER, y, last - first + 1, gain);
}

/* What replaces the pixel, or NaN if it stays. */
float large_replacement(const Views *views, int x, int y)
{
    if (!is_hot(views, x, y, 0))
        return NAN;
    const float earlier = seen_in(views, EARLIER, x, y), later = seen_in(views, LATER, x, y);
    const float least_excess = SIGMAS * unrest(views, x, y);
    const bool is_zinger = is_hot(views, x, y, least_excess) && is_large(views, x, y, least_excess) &&
                           !has_moved(views, x, y, least_excess);
    return is_zinger ? (earlier + later) / 2 : NAN;
}
