/* A search among coarse lines, and then Newton's method on ever finer detail. */
#include "symmetry.h"

enum { AXIS, TILT, RISE, UNKNOWNS };
enum { VALUE, ACROSS, DOWN, CHANNELS };
enum { MOST_LEVELS = 12, COARSE = 64, FINE = 192, FEWEST_ROWS = 16, SEARCHED_LINES = 24, TILES = 8 };
/* In samples, of which 8 are lost at the edges. Less of a sample's wall would mirror itself. */
enum { LEAST_OVERLAP = 15 };

/* Radians. */
static const double STEEPEST = 10 * G_PI / 180;

/* The detail of both images at one scale, with its slopes by the detector's pixel. */
typedef struct {
    Thumbnails of[2][CHANNELS];
} Level;

typedef struct {
    Symmetry kind;
    double row;
    Level levels[MOST_LEVELS]; /* the finest first */
    int count;
} Pyramid;

typedef struct {
    double of[UNKNOWNS], errors[UNKNOWNS];
    double match;
} Estimate;

/* ---- Scales ---- */

/* Sums with those weights around each sample, along `side`. Beyond the edges nothing is known. */
static Thumbnails convolve(const Thumbnails *in, int side, const float *weights, int reach)
{
    const gint64 stride = side ? in->width : 1, length = side ? in->height : in->width;
    const gint64 size = in->count * in->height * in->width, margin = reach * stride;
    Thumbnails out = *in;

    out.values = g_new0(float, size);
    for (int k = -reach; k <= reach; k++)
        for (gint64 i = margin; i < size - margin; i++)
            out.values[i] += weights[k + reach] * in->values[i + k * stride];
    for (float *run = out.values; run < out.values + size; run += length * stride)
        for (gint64 i = 0; i < MIN(margin, length * stride); i++)
            run[i] = run[length * stride - 1 - i] = NAN;
    return out;
}

static Thumbnails blur(const Thumbnails *in, const float weights[5], gboolean both_ways)
{
    Thumbnails across = convolve(in, 0, weights, 2);

    if (!both_ways)
        return across;
    const Thumbnails out = convolve(&across, 1, weights, 2);
    thumbnails_clear(&across);
    return out;
}

/* Replaces the image. */
static void halve(Thumbnails *image, int side)
{
    const gint64 stride = side ? image->width : 1, length = side ? image->height : image->width;
    const gint64 runs = image->count * image->height * image->width / (length * stride);
    g_autofree float *in = image->values;
    float *out = image->values = g_new0(float, length / 2 * stride * runs);

    for (const float *run = in; run < in + runs * length * stride; run += length * stride)
        for (gint64 i = 0; i + 1 < length; i += 2)
            for (const float *at = run + i * stride; at < run + (i + 1) * stride; at++)
                *out++ =
                    (at[i ? -stride : 0] + 3 * (at[0] + at[stride]) + at[i + 2 < length ? 2 * stride : stride]) / 8;
    *(side ? &image->height : &image->width) /= 2;
    image->origin[side] += image->step[side] / 2;
    image->step[side] *= 2;
}

/* Without the broad shapes, which flats that do not match the beam would tip to one side. */
static void take_detail(const Thumbnails *image, gboolean both_ways, Thumbnails channels[CHANNELS])
{
    static const float narrow[] = {0.0625F, 0.25F, 0.375F, 0.25F, 0.0625F}, wider[] = {0.25F, 0, 0.5F, 0, 0.25F};
    Thumbnails *detail = &channels[VALUE];

    *detail = blur(image, narrow, both_ways);
    g_auto(Thumbnails) broad = blur(detail, wider, both_ways);
    for (gint64 i = 0; i < image->count * image->height * image->width; i++)
        detail->values[i] -= broad.values[i];
    for (int side = 0; side < 2; side++) {
        const int reach = side == 0 || both_ways;
        const float slope = (float)reach * 0.5F / (float)image->step[side];
        channels[ACROSS + side] = convolve(detail, side, (float[]){-slope, 0, slope}, reach);
    }
}

static void build(Pyramid *pyramid, int which, const Thumbnails *given)
{
    const gboolean both_ways = pyramid->kind != ROW_BY_ROW;
    g_auto(Thumbnails) image = *given;

    image.values = g_memdup2(given->values, sizeof(float) * given->count * given->height * given->width);
    for (pyramid->count = 0; pyramid->count < MOST_LEVELS;) {
        take_detail(&image, both_ways, pyramid->levels[pyramid->count++].of[which]);
        if (image.width <= COARSE)
            break;
        halve(&image, 0);
        while (both_ways && 2 * image.step[1] <= image.step[0] && image.height >= 3L * FEWEST_ROWS)
            halve(&image, 1);
    }
}

static void pyramid_clear(Pyramid *pyramid)
{
    for (int i = 0; i < pyramid->count * 2 * CHANNELS; i++)
        thumbnails_clear(&pyramid->levels[i / (2 * CHANNELS)].of[i / CHANNELS % 2][i % CHANNELS]);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Pyramid, pyramid_clear)

static int level_within(const Pyramid *pyramid, gint64 width)
{
    int level = 0;

    while (level + 1 < pyramid->count && pyramid->levels[level].of[0][VALUE].width > width)
        level++;
    return level;
}

/* The first `count` channels at a place on the detector. FALSE if they are not known there. */
static gboolean sample(const Thumbnails *channels, int count, gint64 index, double column, double row, float *values)
{
    const double x = (column - channels->origin[0]) / channels->step[0],
                 y = (row - channels->origin[1]) / channels->step[1];

    if (!(x >= 0 && x < (double)channels->width - 1 && y >= 0 && y <= (double)channels->height - 1))
        return FALSE;
    const float s = (float)(x - (double)(gint64)x), t = (float)(y - (double)(gint64)y);
    const gint64 below = t > 0 ? channels->width : 0;
    float sum = 0;
    for (int i = 0; i < count; i++) {
        const float *at = thumbnail_at(&channels[i], index) + (gint64)y * channels->width + (gint64)x;
        sum += values[i] = (1 - t) * (at[0] + s * (at[1] - at[0])) + t * (at[below] + s * (at[below + 1] - at[below]));
    }
    return !isnan(sum);
}

/* ---- The search ---- */

/* For each half column of the lines. */
typedef struct {
    float product[2 * FINE], energy[2 * FINE], squares[2 * FINE];
} Overlaps;

/* Samples both images along a line that is square to the tilted axis, and mirrors them about each half column. */
static void add_line(const Pyramid *pyramid, const Level *level, gint64 line, const Estimate *trial, Overlaps *sums)
{
    const Thumbnails *shape = level->of[0];
    const gint64 width = shape->width;
    const double row = shape->origin[1] + (double)(line % shape->height) * shape->step[1], slope = tan(trial->of[TILT]);
    float values[2][FINE] = {{0}}, known[2][FINE] = {{0}};

    for (gint64 i = 0; i < 2 * width; i++) {
        const gint64 which = i / width, x = i % width;
        const double arm = ((double)x - (double)(width - 1) / 2) * shape->step[0];
        const double own_row = row - (pyramid->kind == ROW_BY_ROW ? 0 : arm * slope);
        const double column = shape->origin[0] + (double)x * shape->step[0] + (own_row - pyramid->row) * slope;
        float value = 0;
        known[which][x] = (float)sample(level->of[which], 1, line / shape->height, column,
                                        own_row + (double)which * trial->of[RISE], &value);
        values[which][x] = known[which][x] > 0 ? value : 0;
    }
    for (gint64 x = 0; x < width; x++) {
        const float own = values[0][x];
        for (gint64 other = 0; known[0][x] > 0 && other < width; other++) {
            const float energy = own * own * known[1][other] + values[1][other] * values[1][other];
            sums->product[x + other] += own * values[1][other];
            sums->energy[x + other] += energy;
            sums->squares[x + other] += energy * energy;
        }
    }
}

/* A few samples match by chance, so the match counts by how many bear the detail. */
static void try_tilt(const Pyramid *pyramid, const Level *level, Estimate trial, Estimate *best)
{
    const Thumbnails *shape = level->of[0];
    const gint64 lines = shape->count * shape->height, taken = MIN(lines, SEARCHED_LINES * (shape->count > 1 ? 2 : 1));
    Overlaps sums = {0};

    for (gint64 i = 0; i < taken; i++)
        add_line(pyramid, level, (lines * (2 * i + 1) / (2 * taken) + (shape->count > 1 ? i : 0)) % lines, &trial,
                 &sums);
    for (gint64 twice = LEAST_OVERLAP; twice < 2 * shape->width - 1 - LEAST_OVERLAP; twice++) {
        trial.match = atanh(1.96 * sums.product[twice] / sums.energy[twice]) * sums.energy[twice] /
                      sqrtf(sums.squares[twice]) * (1 - 0.1 * fabs(trial.of[TILT]) / STEEPEST);
        trial.of[AXIS] = shape->origin[0] + (double)twice / 2 * shape->step[0];
        *best = trial.match > best->match ? trial : *best;
    }
}

static Estimate search(const Pyramid *pyramid, const Level *level, int rises)
{
    const Thumbnails *shape = level->of[0];
    const double tall = (double)(shape->height - 1) * shape->step[1] / shape->step[0];
    const double wide = pyramid->kind == ROW_BY_ROW ? 0 : (double)shape->width * shape->step[0] / shape->step[1];
    /* A steeper axis would leave a narrow detector. */
    const double steepest = MIN(STEEPEST, (double)shape->width / MAX(tall, 1));
    const int tilts = (int)MIN(steepest * MAX(tall, wide) / 1.5, 48);
    Estimate best = {{NAN}, {0}, 0};

    for (int tilt = -tilts; tilt <= tilts; tilt++)
        for (int rise = -rises; rise <= rises; rise++)
            try_tilt(pyramid, level, (Estimate){.of = {0, steepest * tilt / MAX(tilts, 1), 2 * rise * shape->step[1]}},
                     &best);
    return best;
}

/* ---- Newton's method ---- */

typedef double Matrix[UNKNOWNS][UNKNOWNS];

typedef struct {
    Matrix shared, unshared; /* products of the changes that both images show, and of those in which they differ */
    double pulls[TILES * TILES][UNKNOWNS];
    double misfit, energy, count;
} Normals;

/* `own` and `other` are the channels at a place and at its mirror image; `out` and `along` give it from the line. */
static void add_pair(Normals *sums, const float *own, const float *other, double out, double along,
                     const double turn[2], int tile)
{
    const double left_over = other[VALUE] - own[VALUE];
    double changes[2][UNKNOWNS];

    for (int which = 0; which < 2; which++) {
        const float *at = which ? other : own;
        const double outwards = (at[ACROSS] * turn[0] - at[DOWN] * turn[1]) * (which ? 1 : -1),
                     downwards = at[ACROSS] * turn[1] + at[DOWN] * turn[0];
        changes[which][AXIS] = outwards * turn[0];
        changes[which][TILT] = outwards * along + downwards * out;
        changes[which][RISE] = downwards / 2;
    }
    for (int i = 0; i < UNKNOWNS; i++) {
        sums->pulls[tile][i] -= left_over * (changes[0][i] + changes[1][i]);
        for (int j = 0; j <= i; j++) {
            sums->shared[i][j] += (changes[0][i] + changes[1][i]) * (changes[0][j] + changes[1][j]);
            sums->unshared[i][j] += (changes[0][i] - changes[1][i]) * (changes[0][j] - changes[1][j]);
        }
    }
    sums->misfit += left_over * left_over;
    sums->energy += own[VALUE] * own[VALUE] + other[VALUE] * other[VALUE];
    sums->count++;
}

static void compare(const Pyramid *pyramid, const Level *level, const double of[UNKNOWNS], Normals *sums)
{
    const Thumbnails *shape = level->of[0];
    const gboolean by_rows = pyramid->kind == ROW_BY_ROW;
    const double turn[] = {by_rows ? 1 : cos(of[TILT]), by_rows ? 0 : sin(of[TILT])},
                 lean = by_rows ? tan(of[TILT]) : 0;

    *sums = (Normals){0};
    for (gint64 line = 0; line < shape->count * shape->height; line++) {
        const gint64 index = line / shape->height, y = line % shape->height;
        const double row = shape->origin[1] + (double)y * shape->step[1], down = row - pyramid->row;
        for (gint64 x = 0, i = line * shape->width; x < shape->width; x++, i++) {
            const double column = shape->origin[0] + (double)x * shape->step[0],
                         right = column - of[AXIS] - down * lean;
            const double out = right * turn[0] - down * turn[1], along = right * turn[1] + down * turn[0];
            const float own[] = {shape[VALUE].values[i], shape[ACROSS].values[i], shape[DOWN].values[i]};
            float other[CHANNELS];
            /* Next to the line, a single image's noise mirrors itself. */
            if (isnan(own[VALUE] + own[ACROSS] + own[DOWN]) || (pyramid->kind == EXACT && out < shape->step[0]) ||
                !sample(level->of[1], CHANNELS, index, column - 2 * out * turn[0] + of[RISE] * turn[1],
                        row + 2 * out * turn[1] + of[RISE] * turn[0], other))
                continue;
            const gint64 part = shape->count > 1 ? index * TILES / shape->count : x * TILES / shape->width;
            add_pair(sums, own, other, out, along, turn, (int)(y * TILES / shape->height * TILES + part));
        }
    }
}

/* Of a symmetric matrix, of which the lower half is given. FALSE unless it is positive definite. */
static gboolean invert(Matrix m)
{
    for (int i = 0; i < UNKNOWNS * UNKNOWNS; i++)
        m[i / UNKNOWNS][i % UNKNOWNS] = m[MAX(i / UNKNOWNS, i % UNKNOWNS)][MIN(i / UNKNOWNS, i % UNKNOWNS)];
    for (int k = 0; k < UNKNOWNS; k++) {
        const double pivot = m[k][k];
        if (!(pivot > 0))
            return FALSE;
        m[k][k] = 1;
        for (int j = 0; j < UNKNOWNS; j++)
            m[k][j] /= pivot;
        for (int i = 0; i < UNKNOWNS; i++) {
            const double factor = i == k ? 0 : m[i][k];
            m[i][k] = i == k ? m[i][k] : 0;
            for (int j = 0; j < UNKNOWNS; j++)
                m[i][j] -= factor * m[k][j];
        }
    }
    return TRUE;
}

/* Takes one step. Noise has slopes too, but the images do not share them. What they do not tell stays as it is. */
static gboolean improve(const Pyramid *pyramid, const Normals *sums, Estimate *estimate, double steps[UNKNOWNS])
{
    /* So many neighbouring samples of the detail share their noise. */
    const double variance = (pyramid->kind == ROW_BY_ROW ? 3 : 8) * sums->misfit / sums->count;
    gboolean told[UNKNOWNS];
    Matrix inverse = {0};

    for (int i = 0; i < UNKNOWNS; i++) {
        told[i] = sums->unshared[i][i] < 0.8 * sums->shared[i][i] && (i != RISE || pyramid->kind == LOOSE) &&
                  (i != TILT || pyramid->levels[0].of[0][VALUE].height > 1);
        for (int j = 0; j <= i; j++)
            inverse[i][j] = told[i] && told[j] ? sums->shared[i][j] - sums->unshared[i][j] : i == j;
    }
    /* A single lit band cannot tell a tilt from an offset. */
    inverse[TILT][TILT] += variance / (STEEPEST * STEEPEST) + 1e-6 * inverse[TILT][TILT];
    if (!told[AXIS] || !invert(inverse))
        return FALSE;
    for (int i = 0; i < UNKNOWNS; i++) {
        double scatter = 0;
        steps[i] = 0;
        for (int tile = 0; told[i] && tile < TILES * TILES; tile++) {
            double pull = 0;
            for (int j = 0; j < UNKNOWNS; j++)
                pull += inverse[i][j] * sums->pulls[tile][j];
            steps[i] += pull;
            scatter += pull * pull;
        }
        estimate->of[i] += steps[i];
        /* The tiles disagree by more than noise where the images are no true mirror images. */
        estimate->errors[i] = told[i] ? sqrt(variance * inverse[i][i] + 2 * scatter) : INFINITY;
    }
    estimate->match = 1 - sums->misfit / sums->energy;
    return TRUE;
}

static gboolean settle(const Pyramid *pyramid, const Level *level, Estimate *estimate)
{
    const Thumbnails *shape = level->of[0];
    const double size = MAX((double)shape->width * shape->step[0], (double)shape->height * shape->step[1]) / 2;

    for (int round = 0; round < 12; round++) {
        double steps[UNKNOWNS];
        Normals sums;
        compare(pyramid, level, estimate->of, &sums);
        if (sums.count < 16 || !improve(pyramid, &sums, estimate, steps) || fabs(estimate->of[TILT]) > 2 * STEEPEST)
            return FALSE;
        if (fabs(steps[AXIS]) < 0.003 * shape->step[0] + 0.1 * estimate->errors[AXIS] &&
            fabs(steps[TILT]) < 0.003 * shape->step[0] / size + 0.1 * estimate->errors[TILT])
            return estimate->match > 0.2;
    }
    return FALSE;
}

/* The finest detail may be lost in noise, or in what differs between the images. So the surest level counts. */
static Estimate refine(const Pyramid *pyramid, int level, Estimate estimate)
{
    Estimate best = {{NAN}, {INFINITY, INFINITY}, 0};
    double match = 0;

    for (; level >= 0 && !isnan(estimate.of[AXIS]); level--) {
        Estimate finer = estimate;
        if (!settle(pyramid, &pyramid->levels[level], &finer))
            continue;
        estimate = finer;
        match = MAX(match, finer.match);
        const double gain = finer.errors[TILT] / best.errors[TILT];
        if (finer.errors[AXIS] / best.errors[AXIS] * (isnan(gain) ? 1 : gain) < 1.5)
            best = finer;
    }
    best.match = match;
    return best;
}

static double misfit_at(const Pyramid *pyramid, int level, const Estimate *estimate)
{
    Normals sums;

    compare(pyramid, &pyramid->levels[level], estimate->of, &sums);
    return sums.energy > 0 ? sums.misfit / sums.energy : 1;
}

static Estimate search_and_refine(const Pyramid *pyramid, int coarse, int fine)
{
    const Estimate first =
        refine(pyramid, coarse, search(pyramid, &pyramid->levels[coarse], pyramid->kind == LOOSE ? 2 : 0));
    const double misfit = misfit_at(pyramid, fine, &first);

    /* An axis near the edge leaves too few coarse columns. */
    if (misfit < 0.2 || fine == coarse)
        return first;
    const Estimate second = refine(pyramid, fine, search(pyramid, &pyramid->levels[fine], 0));
    return misfit_at(pyramid, fine, &second) < 0.9 * misfit ? second : first;
}

Line find_symmetry(const Thumbnails *a, const Thumbnails *b, Symmetry kind, double row, const Line *start)
{
    g_auto(Pyramid) pyramid = {.kind = a->height < FEWEST_ROWS ? ROW_BY_ROW : kind, .row = row};
    const Estimate given = {.of = {start ? start->axis : NAN, start ? start->tilt * G_PI / 180 : 0}};

    build(&pyramid, 0, a);
    build(&pyramid, 1, b);
    const int coarse = level_within(&pyramid, COARSE), fine = level_within(&pyramid, FINE);
    const Estimate best = start ? refine(&pyramid, fine, given) : search_and_refine(&pyramid, coarse, fine);
    const double misfit = misfit_at(&pyramid, fine, start ? &given : &best);

    if (!(best.match > 0.5))
        return (Line){NAN, NAN, NAN, NAN, misfit};
    /* Sampling alone costs this much of a sample. */
    const double least = 0.02 * a->step[0],
                 size = MAX((double)a->height * a->step[1], (double)a->width * a->step[0]) / 2;
    return (Line){best.of[AXIS], hypot(best.errors[AXIS], least), best.of[TILT] * 180 / G_PI,
                  hypot(best.errors[TILT], least / size) * 180 / G_PI, misfit};
}
