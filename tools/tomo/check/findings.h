/* What a look at the data shows. Most of it is found on the host alone, while the driver starts. */
#pragma once

#include "axis.h"

/* Of a detector's width, in which brightness is followed from view to view. */
enum { BLOCKS = 32 };

/* How one view looks in the bands. */
typedef struct {
    float transmission[BLOCKS]; /* NAN where a block has no columns or no valid sample */
    float invalid;              /* the share of its samples that are not finite */
    double checksum;
} Look;

typedef struct {
    gint64 width, height;
    float *values; /* or NULL */
} Picture;

/* The columns beside the sample. */
typedef struct {
    gboolean left, right; /* whether there are any */
    Span columns;
    double level;   /* their attenuation, which should be 0 */
    double flicker; /* its standard deviation from view to view, less noise */
} Air;

typedef struct {
    const char *code;
    char *option, *reason;
    gboolean applied;
} Advice;

/* NAN stands for what was not measured, and infinity for what the views do not tell. */
typedef struct {
    double tilt, tilt_uncertainty; /* degrees; all of it, whatever is corrected */
    gboolean is_aligned;           /* the recipe's shifts were found, not given */
    double shift_uncertainty[2];   /* RMS, across and down */
} GeometryFinding;

typedef struct {
    GArray *skipped[ROLES]; /* the frames that are no measurement; views count as PROJECTIONS */
    Picture projection, flat;
    double white;                  /* without flats: the brightest value, or for attenuation the greatest */
    Bands bands, straight;         /* the latter have values only if the recipe straightens the views */
    GArray *brightness, *residual; /* for each view of the scan; NAN where it is not measured */
    Air air;
    double motion; /* RMS shift from view to view, in columns; NAN if it is not measured */
    AxisFinding axis;
    GeometryFinding geometry;
    GArray *advice;
} Findings;

void findings_init(Findings *findings, const Scan *scan);
void findings_clear(Findings *findings);

/* check.c: looks at the frames, warns, and takes what is plainly no measurement out of the recipe. */
gboolean check_frames(Session *session, const Options *options, Recipe *recipe, Findings *findings, GError **error);
/* geometry.c: gives the recipe its axis, and the tilt, the shifts and the sense that are asked for or advised. */
gboolean check_geometry(Session *session, const Options *options, Recipe *recipe, Findings *findings, GError **error);
/* Only what --tilt auto and --align ask for, and no axis. */
gboolean find_asked_geometry(Session *session, const Options *options, Recipe *recipe, Findings *findings,
                             GError **error);
/* Once the recipe has its axis: compares the views with each other, and advises or applies corrections. */
gboolean check_agreement(Session *session, const Options *options, Recipe *recipe, Findings *findings, GError **error);

/* The steps of those, in their order. */
gboolean check_references(Session *session, Recipe *recipe, Findings *findings, GError **error);
gboolean check_detector(Session *session, Recipe *recipe, Findings *findings, GError **error);
/* Fills the bands. Returns the caller's look of each of the recipe's views, or NULL. */
Look *read_bands(Session *session, const Recipe *recipe, Findings *findings, GError **error);
void check_views(Session *session, Recipe *recipe, const Look *looks, Findings *findings);
void check_arc(Session *session, const Recipe *recipe, const Findings *findings);
void check_coverage(Session *session, const Recipe *recipe);
/* Air that is found only when `lenient` may be a tube around the sample. */
Air find_air(const Recipe *recipe, const Bands *bands, gboolean lenient);
/* axis.c: sets `axis` to the one that all processes use. */
gboolean find_axis(Session *session, const Recipe *recipe, Findings *findings, double *axis, GError **error);
/* For a given axis: warns of what contradicts the recipe. */
gboolean review_axis(Session *session, const Recipe *recipe, Findings *findings, GError **error);
/* Either of those for an axis that was measured another way. `axis` is the given one, or NAN. */
void take_axis(Session *session, const Recipe *recipe, Findings *findings, double measured, double error, double *axis);
/* Returns whether the views may be shifted, as more is left over than noise explains. */
gboolean check_residual(Session *session, const Recipe *recipe, Findings *findings);
/* geometry.c: measures the shifts of some views, and advises --align if they matter. */
gboolean review_shifts(Session *session, const Options *options, Recipe *recipe, Findings *findings, GError **error);

/* Takes over both texts. Returns whether to apply it. Without --auto, a fault that changes the values is a warning. */
gboolean advise(Session *session, const Options *options, Findings *findings, Advice advice, gboolean changes_values);

/* As the slices are made of them. Stripes and spots are fixed to the detector, and are looked for in the others. */
static inline const Bands *straight_bands(const Findings *findings)
{
    return findings->straight.values ? &findings->straight : &findings->bands;
}

/* The greatest value of a sample type, or infinity for floats. */
static inline float top_of(BfSample sample)
{
    static const float tops[] = {
        [BF_F32] = INFINITY,   [BF_U8] = G_MAXUINT8,          [BF_I8] = G_MAXINT8,         [BF_U16] = G_MAXUINT16,
        [BF_I16] = G_MAXINT16, [BF_U32] = (float)G_MAXUINT32, [BF_I32] = (float)G_MAXINT32};
    return tops[sample];
}
