/* The likelihood of each axis, if the sample is a random texture under white noise.
 *
 * At the frequency w along the detector, views that are D radians apart have the covariance S(w) exp(-(w L D)² / 6),
 * where the sample is 2 L deep. The same holds between a view and the mirror image of one half a turn away, but for a
 * phase that depends on the axis. S, L and the noise are measured. So every view counts as much as it can, at each
 * frequency, and the curvature of the peak is an honest error. */
#include "axis.h"

#include <math.h>

enum { BLOCK = 48, MOST_BLOCKS = 8, LAGS = 16, FIRST_BIN = 6 };
/* The bins beyond this share hold little but noise. No model fits the signal better than MISFIT of its power. */
static const double SIGNAL_BINS = 0.7, MISFIT = 0.003;

/* A view's place in a half turn that has the seam in its middle, and whether it must be mirrored to lie there. */
typedef struct {
    double angle;
    int view;
    gboolean mirrored;
} Place;

/* Neighbouring views. Blocks are taken to be independent. */
typedef struct {
    const Place *places;
    int count;
} Block;

typedef struct {
    const Band *bands;
    int count, blocks, bins;
    Block block[MOST_BLOCKS];
    Transform *transform;
    float complex *spectra; /* of the slopes, as [band][block][view][bin] */
    double *power;          /* of each bin */
    double noise;           /* the power of a bin without signal, before the slope is taken */
    double independent;     /* the share of the bins that are, as the rows are padded */
    double depth;
} Model;

typedef struct {
    float complex *cross;       /* the log-likelihood at a position s is -Re(cross exp(i w (s - 1))), over all bins */
    double expected, sharpness; /* its mean at the true axis, and its curvature there */
} Likelihood;

static int by_angle(const void *a, const void *b)
{
    const Place *first = a, *second = b;
    return first->angle != second->angle ? (first->angle > second->angle ? 1 : -1) : first->view - second->view;
}

static gboolean is_mixed(const Block *block)
{
    for (int i = 1; i < block->count; i++)
        if (block->places[i].mirrored != block->places->mirrored)
            return TRUE;
    return FALSE;
}

/* Only blocks with views from both sides tell of the axis; others serve to measure the sample. Returns the former. */
static int choose_blocks(Model *model, Place *places)
{
    const int views = model->bands->count;
    g_autofree Block *all = g_new(Block, views / BLOCK + 2);
    int seam = 0, count = 0, mixed = 0;

    for (int i = 0; i < views; i++) {
        const double angle = model->bands->angles[i] - model->bands->angles[0] + G_PI_2;
        places[i] = (Place){fmod(angle, G_PI), i, (int)(angle / G_PI) % 2};
        seam += places[i].angle < G_PI_2 - 1e-6;
    }
    qsort(places, views, sizeof *places, by_angle);
    for (int first = (seam + BLOCK / 2) % BLOCK - BLOCK; first < views; first += BLOCK)
        all[count++] = (Block){places + MAX(first, 0), MIN(first + BLOCK, views) - MAX(first, 0)};
    for (int wanted = TRUE; wanted >= FALSE; wanted--) {
        int offered = 0;
        for (int i = 0; i < count; i++)
            offered += all[i].count > 1 && is_mixed(&all[i]) == wanted;
        const int taken = MIN(offered, MOST_BLOCKS - model->blocks);
        for (int i = 0, seen = 0; i < count && offered > 0; i++)
            if (all[i].count > 1 && is_mixed(&all[i]) == wanted && seen++ * taken % offered < taken)
                model->block[model->blocks++] = all[i];
        mixed = wanted ? taken : mixed;
    }
    return mixed;
}

static float complex *spectrum_of(const Model *model, int band, int block, int view)
{
    return model->spectra + (gsize)((band * model->blocks + block) * BLOCK + view) * model->bins;
}

static double frequency(const Model *model, double bin)
{
    return 2 * G_PI * bin / model->transform->length;
}

/* What taking the slope does to the power. */
static double gain(const Model *model, double bin)
{
    return pow(2 * sin(frequency(model, bin) / 2), 2);
}

/* The slopes between the columns [left, right), less what all views share, which may be stripes. */
static void transform_band(Model *model, int index, int left, int right)
{
    const Band *band = &model->bands[index];
    const int width = band->width, length = right - left - 1;
    g_autofree float *steady = g_new0(float, width), *slopes = g_new0(float, width);

    for (gsize view = 0; view < (gsize)band->count; view++)
        for (int x = left; x < right; x++)
            steady[x] += band->rows[view * width + x] / (float)band->count;
    for (int block = 0; block < model->blocks; block++)
        for (int i = 0; i < model->block[block].count; i++) {
            const float *row = band->rows + (gsize)model->block[block].places[i].view * width;
            const float mean = (row[right - 1] - steady[right - 1] - row[left] + steady[left]) / (float)length;
            for (int x = left; x < right - 1; x++) {
                const float t = MIN(12 * ((float)MIN(x - left, right - 2 - x) + 0.5F) / (float)length, 1);
                slopes[x] = (row[x + 1] - steady[x + 1] - row[x] + steady[x] - mean) * t * t * (3 - 2 * t);
            }
            /* The second spectrum overwrites the first, which is the same. */
            float complex *spectrum = spectrum_of(model, index, block, i);
            transform_rows(model->transform, slopes, slopes, width, spectrum, spectrum);
        }
}

/* The mean product of views `lag` apart on the same side, for each bin. Returns their mean squared angle. */
static double correlate(const Model *model, int lag, double *products)
{
    double pairs = 1e-9, squares = 0;

    memset(products, 0, sizeof(double) * model->bins);
    for (int block = 0; block < model->blocks; block++)
        for (int i = lag; i < model->block[block].count; i++) {
            const Place *place = &model->block[block].places[i];
            for (int band = 0; band < model->count && place->mirrored == place[-lag].mirrored; band++) {
                const float complex *a = spectrum_of(model, band, block, i), *b = a - (gsize)lag * model->bins;
                for (int k = 0; k < model->bins; k++)
                    products[k] += crealf(a[k]) * crealf(b[k]) + cimagf(a[k]) * cimagf(b[k]);
                squares += pow(place->angle - place[-lag].angle, 2);
                pairs++;
            }
        }
    for (int k = 0; k < model->bins; k++)
        products[k] /= pairs;
    return pairs < 1 ? NAN : squares / pairs;
}

/* Bins are treated in groups, each a quarter wider than the last. */
typedef struct {
    int first, end;
    double frequency, signal, noise;
} Group;

static double mean_over(const double *values, int first, int end)
{
    double sum = 0;

    for (int k = first; k < end; k++)
        sum += values[k];
    return sum / (end - first);
}

/* Start with a group that ends at FIRST_BIN. */
static gboolean next_group(const Model *model, Group *group)
{
    const int first = group->end, end = MAX(first * 5 / 4, first + 2);
    const double middle = (first + end - 1) / 2.0, noise = model->noise * gain(model, middle);

    if (end > SIGNAL_BINS * model->bins)
        return FALSE;
    *group = (Group){first, end, frequency(model, middle), MAX(mean_over(model->power, first, end) - noise, 0), noise};
    return TRUE;
}

static double covariance(const Group *group, double depth, double squared_angle)
{
    return group->signal * exp(-pow(group->frequency * depth, 2) * squared_angle / 6);
}

static void measure_sample(Model *model)
{
    enum { DEPTHS = 23 };
    const int quiet = (int)(SIGNAL_BINS * model->bins);
    g_autofree double *products = g_new(double, model->bins);
    double depths[DEPTHS], misfits[DEPTHS] = {0};
    int best = 0;

    correlate(model, 0, model->power);
    for (int k = quiet; k < model->bins; k++)
        products[k] = model->power[k] / gain(model, k);
    model->noise = mean_over(products, quiet, model->bins) + 1e-30;
    for (int i = 0; i < DEPTHS; i++)
        depths[i] = model->bands->width * exp2(i / 4.0 - 4);
    for (int lag = 1; lag <= LAGS; lag += lag / 4 + 1) {
        const double squared_angle = correlate(model, lag, products);
        for (Group group = {.end = FIRST_BIN}; !isnan(squared_angle) && next_group(model, &group);)
            for (int i = 0; i < DEPTHS; i++) {
                const double off =
                    mean_over(products, group.first, group.end) - covariance(&group, depths[i], squared_angle);
                misfits[i] += (group.end - group.first) * pow(off / (group.signal + group.noise), 2);
            }
    }
    for (int i = 0; i < DEPTHS; i++)
        best = misfits[i] < misfits[best] ? i : best;
    model->depth = depths[best];
}

/* Gauss and Jordan's method, which needs no pivoting for a covariance. */
static void invert(double matrix[BLOCK][BLOCK], int size)
{
    for (int k = 0; k < size; k++) {
        const double pivot = 1 / matrix[k][k];
        matrix[k][k] = 1;
        for (int j = 0; j < size; j++)
            matrix[k][j] *= pivot;
        for (int i = 0; i < size; i++) {
            const double factor = i == k ? 0 : matrix[i][k];
            matrix[i][k] -= factor;
            for (int j = 0; j < size; j++)
                matrix[i][j] -= factor * matrix[k][j];
        }
    }
}

/* The axis enters through those entries of the inverse covariance that join the two sides. */
static void add_block(const Model *model, int index, const Group *group, Likelihood *sum)
{
    const Block *block = &model->block[index];
    double given[BLOCK][BLOCK], inverse[BLOCK][BLOCK];

    for (int i = 0; i < block->count; i++)
        for (int j = 0; j < block->count; j++)
            inverse[i][j] = given[i][j] =
                covariance(group, model->depth, pow(block->places[i].angle - block->places[j].angle, 2)) +
                (i == j) * (group->noise + MISFIT * group->signal);
    invert(inverse, block->count);
    for (int i = 0; i < block->count; i++)
        for (int j = 0; j < block->count && !block->places[i].mirrored; j++) {
            const double weight = -2 * model->independent * inverse[i][j] * block->places[j].mirrored;
            const double expected = weight * given[i][j] * model->count * (group->end - group->first);
            for (int band = 0; band < model->count && weight != 0; band++) {
                const float complex *a = spectrum_of(model, band, index, i), *b = spectrum_of(model, band, index, j);
                for (int k = group->first; k < group->end; k++)
                    sum->cross[k] += (float)weight * a[k] * b[k];
            }
            sum->expected += expected;
            sum->sharpness += expected * pow(group->frequency, 2);
        }
}

/* From the columns [left, right). Fills `curve` for the positions from 1 on. */
static void find_likelihood(Model *model, int left, int right, Likelihood *sum, float *curve)
{
    const int positions = 2 * model->bands->width - 2;

    for (int band = 0; band < model->count; band++)
        transform_band(model, band, left, right);
    model->independent = 0.9 * (right - left) / model->transform->length;
    measure_sample(model);
    *sum = (Likelihood){memset(sum->cross, 0, sizeof *sum->cross * model->bins), 0, 0};
    for (Group group = {.end = FIRST_BIN}; next_group(model, &group);)
        for (int block = 0; block < model->blocks && group.signal > 0 && is_mixed(&model->block[block]); block++)
            add_block(model, block, &group, sum);
    transform_back(model->transform, sum->cross, curve + 1, positions);
    for (int position = 1; position <= positions; position++)
        curve[position] *= -(float)model->transform->length / 2;
}

/* The highest peak among the positions [first, last], but for one; 0 if there is none. */
static int find_peak(const float *curve, int first, int last, int but)
{
    int top = 0;

    for (int at = first; at <= last; at++)
        top = at != but && curve[at] > curve[top] && curve[at] >= curve[at - 1] && curve[at] > curve[at + 1] ? at : top;
    return top;
}

/* Newton's method, as the peak may be too sharp for a parabola through half columns. */
static Estimate refine(const Model *model, const Likelihood *likelihood, double position)
{
    double bend = 0;

    for (int round = 0; round < 4; round++) {
        double slope = bend = 0;
        for (int k = 0; k < model->bins; k++) {
            const double w = frequency(model, k);
            const double complex term = likelihood->cross[k] * cexp(I * w * (position - 1));
            slope += w * cimag(term);
            bend -= w * w * creal(term);
        }
        if (!(bend > 0))
            return (Estimate){0};
        position += CLAMP(slope / bend, -0.5, 0.5);
    }
    return (Estimate){position / 2, 0.5 / sqrt(MIN(bend, likelihood->sharpness))};
}

gsize likelihood_bytes(int count, int width)
{
    return sizeof(float complex) * count * MOST_BLOCKS * BLOCK * 2 * (gsize)width;
}

Likeliest find_likeliest(const Band *bands, int count)
{
    const int width = bands->width, last = 2 * width - 2;
    g_autoptr(Transform) transform = transform_new(width);
    g_autofree Place *places = g_new(Place, bands->count);
    Model model = {bands, count, .bins = transform->length / 2 + 1, .transform = transform};
    /* A half turn about an axis near the edge would be of no use. */
    const int mixed = choose_blocks(&model, places), margin = MAX(last / (mixed > 1 ? 24 : 5), 2);

    if (!mixed)
        return (Likeliest){0};
    g_autofree float complex *spectra = model.spectra =
        g_new(float complex, (gsize)count *model.blocks *BLOCK *model.bins);
    g_autofree double *power = model.power = g_new(double, model.bins);
    g_autofree float complex *cross = g_new(float complex, model.bins);
    g_autofree float *curve = g_new0(float, last + 1);
    Likelihood likelihood = {.cross = cross};

    find_likelihood(&model, 0, width, &likelihood, curve);
    const int rough = find_peak(curve, margin, last - margin, 0), left = MAX(rough - width + 1, 0);
    const double lead = curve[rough] - curve[find_peak(curve, margin, last - margin, rough)];
    if (rough - 2 * left < NARROWEST)
        return (Likeliest){0};
    /* Again, with only the columns that have a mirror image. */
    find_likelihood(&model, left, rough - left + 1, &likelihood, curve);
    const int top = find_peak(curve, rough - NARROWEST / 2, rough + NARROWEST / 2, 0);
    return top ? (Likeliest){refine(&model, &likelihood, top), lead, curve[top] / likelihood.expected} : (Likeliest){0};
}
