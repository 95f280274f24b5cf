/* The parts of the axis' check. */
#pragma once

#include "axis.h"
#include "sectors.h"

/* A column of the detector, and its standard error. */
typedef struct {
    double axis, error;
} Reading;

#define NO_READING ((Reading){NAN, NAN})

/* Standard errors: below the first, slices need only confirm; beyond the second, trial slices are due. */
#define SURE 0.25
#define DOUBTFUL 0.5

/* ---- axis-bands.c ---- */

/* The bands that see the sample, with their columns binned. */
typedef struct {
    Bands bands;
    gint64 bin;
    double *means; /* of their sectors */
} Binned;

Binned bin_bands(const Recipe *recipe, const Bands *bands, gint64 bin);

static inline void binned_clear(Binned *binned)
{
    g_free(binned->bands.values);
    g_free(binned->means);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Binned, binned_clear)

static inline const double *binned_means(const Binned *binned, gint64 band)
{
    return binned->means + band * SECTORS * binned->bands.columns;
}

/* At most that many, without means. They share the values, so do not clear them. */
Binned middle_bands(const Binned *binned, gint64 most);
/* The even views by angle, or the odd ones, without means. Fills in their angles. */
Binned every_other_view(const Binned *binned, const Views *views, gint64 parity, double *angles);

/* ---- axis-means.c ---- */

/* Sets `bands` to the caller's sinograms of those views, each the mean of `thickness` rows of plain attenuation, or to
 * NULL if only a device can make them. */
gboolean average_views(Session *session, const Recipe *recipe, const GArray *indices, gint64 thickness, float **bands,
                       GError **error);

/* ---- axis-centroid.c ---- */

/* Only for a sample with air on both sides. */
Reading find_centroid(const Recipe *recipe, const Binned *binned);

/* ---- axis-weigh.c ---- */

/* Noise alone rarely gives an axis such odds. */
#define CLEAR_LEAD 6

/* The results of axis-from-texture. */
typedef struct {
    Reading reading;
    double lead, fit;
} Texture;

typedef struct {
    Reading views, slices, rival_slices, centroid;
    Texture texture;
    const float *curve; /* how well opposite views match, at each half column from `first_column` on */
    gint64 points, first_column;
    double best_match;   /* of opposite views, even if that is too little for an axis */
    double views_spread; /* half the distance between their two estimates */
    double lean;         /* how far a tilt may set the bands apart from the middle row */
    double rim_step;     /* how far the slice's rim moves from view to view */
    gboolean has_many_pairs, views_have_rival, is_wide;
} Evidence;

/* Opposite views are sure, and neither the slices nor the centre of mass object. */
gboolean is_settled(const Evidence *evidence);
/* Over a full turn, the texture is far surer than all else. */
gboolean texture_decides(const Evidence *evidence);
/* Of the slices' best axis and its rival, puts first the one that other evidence points to. */
void choose_slices(Evidence *evidence);
gboolean slices_are_seconded(const Evidence *evidence);
Reading weigh_evidence(const Evidence *evidence);

/* ---- axis-probes.c ---- */

/* Attenuation of only these frames of the scan. */
void add_some_frames(Chain *chain, const Recipe *recipe, const GArray *indices);
/* What find-axis says: of all rows of a few frames, which it reads, or of the bands. */
gboolean probe_frames(Session *session, const Recipe *recipe, AxisFinding *found, GError **error);
gboolean probe_bands(Session *session, const Recipe *recipe, const Bands *bands, AxisFinding *found, GError **error);

/* What axis-from-slices says of bands at those angles. The guess may be NAN. */
gboolean probe_slices(Session *session, const Recipe *recipe, const Binned *binned, const double *angles, double guess,
                      Reading *found, Reading *rival, GError **error);

/* For bands that are not binned. */
gboolean probe_texture(Session *session, const Recipe *recipe, const Bands *bands, Texture *found, GError **error);

/* ---- axis-turn.c ---- */

typedef struct {
    double axis;
    double misfit; /* 0 for a full turn, and about 1 for unrelated views; infinite unless the angles give a half turn */
} FullTurn;

FullTurn fit_full_turn(const Recipe *recipe, const Binned *binned);

/* ---- axis-edge.c ---- */

/* Warns if the sample reaches past the edge that an offset axis is near. */
void warn_of_near_edge(Session *session, const Recipe *recipe, const Binned *binned, double axis);

/* ---- axis-horizontal.c ---- */

/* Whether matter stays in its row from view to view, as it does about a vertical axis. */
gboolean rows_keep_their_sums(const Binned *binned);
/* Reads a few whole projections. Sets `row` to that of a horizontal axis, or to NAN. */
gboolean find_horizontal_axis(Session *session, const Recipe *recipe, double *row, GError **error);
