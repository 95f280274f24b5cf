/* A trace is one weighted sum of each view, with weights that are smooth curves across and down. In a steady scan it is
 * a Fourier series in the angle, of an order that the curves set. The curves are moved with each view's shift, so no
 * view is resampled, and their slopes give the change that a further shift makes. */
#pragma once

#include "harmonics.h"
#include "thumbnails.h"

/* Work is split in this many pieces whatever the cores, so that sums keep their bits. */
enum { PIECES = 16 };
/* What is known of each trace in each view: its value, and its slopes by the shifts across and down. */
enum { TRACE, BY_ACROSS, BY_DOWN, KINDS };

typedef struct {
    const Thumbnails *views;
    gboolean is_whole;            /* the sample has air on both sides */
    gint64 air;                   /* samples of it at each edge */
    gboolean is_mirrored;         /* opposite views mirror each other about `centre` */
    double centre, radius, reach; /* of the curves across, and of the sample; in columns */
    double source;                /* its distance in pixels, or infinity */
    double climb;                 /* the rows that a point moves by in a radian, at the most */
    const double *shifts[2];

    int across, down; /* curves of each kind that are in use */
    double top, span; /* the rows that those down cover, in samples; a span of 0 means that they stay put */
    float *values;    /* as [kind][down][across][view] */
} Traces;

/* Of the series that a kind of a trace is. */
typedef struct {
    Parity parity;
    int terms;
} Limit;

Limit trace_limit(const Traces *traces, gint64 trace, int kind);
/* Chooses the curves for that share of the finest detail, and for these shifts. */
void traces_choose(Traces *traces, double detail);
/* Fills the values. */
void traces_take(Traces *traces);

static inline float *trace_at(const Traces *traces, gint64 trace, int kind)
{
    return traces->values + ((gint64)kind * traces->down * traces->across + trace) * traces->views->count;
}
