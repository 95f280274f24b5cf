/* The parts of the axis' check. */
#pragma once

#include "axis.h"

/* ---- axis-bands.c ---- */

/* The bands that see the sample, with their columns binned. */
typedef struct {
    Bands bands;
    gint64 bin;
} Binned;

Binned bin_bands(const Bands *bands, gint64 bin);

static inline void binned_clear(Binned *binned)
{
    g_free(binned->bands.values);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Binned, binned_clear)

enum { SECTORS = 24 };

/* The caller's: the mean view of each of SECTORS ranges of angles. */
double *sector_means(const Recipe *recipe, const Bands *bands, gint64 band);

/* ---- axis-probes.c ---- */

/* Attenuation of only these frames of the scan. */
void add_some_frames(Chain *chain, const Recipe *recipe, const GArray *indices);
/* What find-axis says: of all rows of a few frames, which it reads, or of the bands. */
gboolean probe_frames(Session *session, const Recipe *recipe, AxisFinding *found, GError **error);
gboolean probe_bands(Session *session, const Recipe *recipe, const Bands *bands, AxisFinding *found, GError **error);

/* In columns of the detector; NAN stands for what the slices do not say. */
typedef struct {
    double axis, uncertainty, rival;
} SliceFinding;

/* What axis-from-slices says. The guess may be NAN. */
gboolean probe_slices(Session *session, const Recipe *recipe, const Binned *binned, double guess, SliceFinding *found,
                      GError **error);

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
gboolean rows_keep_their_sums(const Recipe *recipe, const Binned *binned);
/* Reads a few whole projections. Sets `row` to that of a horizontal axis, or to NAN. */
gboolean find_horizontal_axis(Session *session, const Recipe *recipe, double *row, GError **error);
