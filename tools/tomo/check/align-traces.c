/* For a sample within the detector the curves across are polynomials, whose degree is the trace's order exactly (the
 * conditions of Helgason and Ludwig). For a wider one they are waves under a taper, as in residual.c. */
#include "align-traces.h"

enum { MOST_ACROSS = 64, MOST_DOWN = 48, FEWEST_ROWS = 8, SPARE_ORDERS = 3 };

/* Beyond this share of the views, a series fits anything. */
static const double MOST_TERMS = 0.6;

static int order_across(const Traces *traces, int curve)
{
    const double magnified = 1 / MAX(1 - traces->reach / traces->source, 0.3);
    /* The taper spreads each frequency by a wave. */
    const int wave = (curve + 1) / 2 + 1;

    if (!traces->is_whole)
        return (int)ceil(G_PI * wave * traces->reach / traces->radius * magnified) + SPARE_ORDERS;
    return isinf(traces->source) ? curve : (int)lround(curve * magnified) + 2;
}

Limit trace_limit(const Traces *traces, gint64 trace, int kind)
{
    const int across = (int)(trace % traces->across), down = (int)(trace / traces->across);
    const double rows = MAX(traces->span, 1) * traces->views->step[1];
    const int order = order_across(traces, across) + (int)lround(traces->climb * G_PI * (down + 1) / rows);
    /* The slope of an even curve is odd, and that of a polynomial has a lower degree. */
    const Parity parity = !traces->is_mirrored ? EITHER : (across + (kind == BY_ACROSS)) % 2 ? ODD : EVEN;
    const int own = order - (kind == BY_ACROSS && traces->is_whole);

    return (Limit){parity, own < 0 || terms_of(parity, order) > MOST_TERMS * (double)traces->views->count
                               ? 0
                               : terms_of(parity, own)};
}

void traces_choose(Traces *traces, double detail)
{
    const Thumbnails *views = traces->views;
    const double last = (double)views->height - 1, samples = traces->radius / views->step[0];
    double up = 0, down = 0;

    for (gint64 i = 0; i < views->count; i++) {
        up = MAX(up, -traces->shifts[1][i] / views->step[1]);
        down = MAX(down, traces->shifts[1][i] / views->step[1]);
    }
    /* The outermost samples of a shrunk view are partly made up. */
    traces->top = MIN(up + 0.5, last / 4);
    traces->span = views->height < FEWEST_ROWS ? 0 : last - traces->top - MIN(down + 0.5, last / 4);
    traces->down = traces->span > 0 ? (int)MAX(detail * MIN(traces->span * 0.6, MOST_DOWN), 2) : (int)views->height;
    traces->across = (int)MAX(detail * MIN(samples, MOST_ACROSS), 5);
    while (traces->across > 2 && trace_limit(traces, traces->across - 1, TRACE).terms == 0)
        traces->across--;
}

/* Legendre's polynomials at `u` from -1 to 1, and their slopes. */
static void polynomials(double u, int count, float *values, float *slopes)
{
    double value = 1, before = 0, slope = 0;

    for (int n = 0; n < count; n++) {
        values[n] = (float)value;
        slopes[n] = (float)slope;
        const double next = ((2 * n + 1) * u * value - n * before) / (n + 1);
        slope = (n + 1) * value + u * slope;
        before = value;
        value = next;
    }
}

/* A constant, and then the sine and cosine of each wave. */
static void waves(double u, int count, float *values, float *slopes)
{
    const double step[] = {cos(G_PI * u), sin(G_PI * u)}, inside = fabs(u) < 1;
    const double taper = inside * (1 + step[0]) / 2, taper_slope = -inside * G_PI * step[1] / 2;
    double cosine = 1, sine = 0, speed = 0;

    for (int n = 0; n < count; n++) {
        if (n % 2) {
            const double turned = cosine * step[0] - sine * step[1];
            sine = sine * step[0] + cosine * step[1];
            cosine = turned;
            speed += G_PI;
        }
        const double value = n % 2 ? sine : cosine;
        values[n] = (float)(taper * value);
        slopes[n] = (float)(taper_slope * value + taper * speed * (n % 2 ? cosine : -sine));
    }
}

/* Cosines over the span, which fade at its ends. `t` runs from 0 to 1. */
static void cosines(const Traces *traces, double t, float *values, float *slopes)
{
    const double fade = CLAMP(4 / traces->span, 0.1, 0.5), edge = MIN(MIN(t, 1 - t) / fade, 1) * G_PI;
    const double taper = (1 - cos(edge)) / 2, taper_slope = sin(edge) * G_PI / fade / (t < 0.5 ? 2 : -2);
    const double step[] = {cos(G_PI * t), sin(G_PI * t)};
    double cosine = 1, sine = 0;

    for (int n = 0; n < traces->down; n++) {
        values[n] = (float)(taper * cosine);
        slopes[n] = (float)((taper_slope * cosine - taper * G_PI * n * sine) / -traces->span / traces->views->step[1]);
        const double turned = cosine * step[0] - sine * step[1];
        sine = sine * step[0] + cosine * step[1];
        cosine = turned;
    }
}

static void add_times(float *restrict sums, const float *restrict values, float factor, gint64 count)
{
    for (gint64 i = 0; i < count; i++)
        sums[i] += factor * values[i];
}

/* What the clearer edge sees. A beam that flickers changes it. */
static float air_of(const Thumbnails *views, const float *view, gint64 edge)
{
    double left = 0, right = 0;

    for (gint64 y = 0; y < views->height; y++) {
        for (gint64 x = 0; x < edge; x++) {
            left += view[y * views->width + x];
            right += view[(y + 1) * views->width - 1 - x];
        }
    }
    return (float)(MIN(left, right) / (double)(edge * views->height));
}

/* Fills `rows` with the view's sums down each column, as [curve][value or slope][column]. `line` is room for one. */
static void sum_down(const Traces *traces, gint64 index, float *rows, float *line)
{
    const Thumbnails *views = traces->views;
    const gint64 width = views->width;
    const float *view = thumbnail_at(views, index), air = traces->is_whole ? air_of(views, view, traces->air) : 0;
    const double top = traces->top + traces->shifts[1][index] / views->step[1];
    const gint64 first = traces->span > 0 ? (gint64)ceil(top) : 0;
    const gint64 end = traces->span > 0 ? (gint64)ceil(top + traces->span) : views->height;

    memset(rows, 0, 2 * sizeof(float) * traces->down * width);
    for (gint64 y = first; y < end; y++) {
        float values[MOST_DOWN] = {0}, slopes[MOST_DOWN] = {0};
        for (gint64 x = 0; x < width; x++)
            line[x] = view[CLAMP(y, 0, views->height - 1) * width + x] - air;
        if (traces->span > 0)
            cosines(traces, ((double)y - top) / traces->span, values, slopes);
        else
            values[y] = 1;
        for (gint64 n = 0; n < traces->down; n++) {
            add_times(rows + 2 * n * width, line, values[n], width);
            add_times(rows + (2 * n + 1) * width, line, slopes[n], width);
        }
    }
}

static void take_piece(gint64 piece, void *data)
{
    const Traces *traces = data;
    const Thumbnails *views = traces->views;
    const gint64 width = views->width, across = traces->across;
    g_autofree float *rows = g_new0(float, (2 * traces->down + 1) * width), *curves = g_new0(float, 2 * across * width);

    for (gint64 view = piece * views->count / PIECES; view < (piece + 1) * views->count / PIECES; view++) {
        sum_down(traces, view, rows, rows + 2 * width * traces->down);
        for (gint64 x = 0; x < width; x++) {
            const double off = views->origin[0] + (double)x * views->step[0] - traces->centre - traces->shifts[0][view];
            float *at = curves + 2 * x * across;
            (traces->is_whole ? polynomials : waves)(CLAMP(off / traces->radius, -1, 1), (int)across, at, at + across);
        }
        for (gint64 n = 0; n < traces->down; n++) {
            float sums[KINDS * MOST_ACROSS] = {0};
            for (gint64 x = 0; x < width; x++) {
                add_times(sums, curves + 2 * x * across, rows[2 * n * width + x], 2 * across);
                add_times(sums + 2 * across, curves + 2 * x * across, rows[(2 * n + 1) * width + x], across);
            }
            for (gint64 i = 0; i < KINDS * across; i++)
                trace_at(traces, n * across + i % across, (int)(i / across))[view] =
                    sums[i] * (i / across == BY_ACROSS ? -1 / (float)traces->radius : 1);
        }
    }
}

void traces_take(Traces *traces)
{
    g_free(traces->values);
    traces->values = g_new(float, traces->views->count *KINDS * traces->down * traces->across);
    run_at_once(PIECES, take_piece, traces);
}
