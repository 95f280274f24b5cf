/* The parts of the geometry's check. */
#pragma once

#include "findings.h"
#include "symmetry.h"

/* ---- geometry-parallel.c ---- */

/* The axis and its whole tilt, from a few pairs of opposite views. NO_LINE if they are no mirror images. */
gboolean measure_parallel_line(Session *session, const Recipe *recipe, Line *line, GError **error);

/* ---- geometry-orbit.c ---- */

/* What the views of a cone beam or of laminography say. */
typedef struct {
    Line line;
    gboolean is_full_turn;
    int sense; /* of the rotation: 1 as in the recipe, -1 the other, 0 if they do not tell */
} OrbitFinding;

gboolean measure_orbit(Session *session, const Recipe *recipe, OrbitFinding *found, GError **error);

/* ---- align.c ---- */

/* In straightened pixels, for each of the recipe's views. */
typedef struct {
    GArray *shifts[2];  /* across and down; the recipe keeps them */
    double errors[2];   /* RMS over the views; infinite if the views do not tell */
    double scatter[2];  /* the same without a drift that is too slow to be seen */
    gboolean are_clear; /* no other fault is likely to have made them */
    double axis;        /* about which the shifts hold, or NAN if they hold about any */
} Alignment;

enum { FEWEST_ALIGNED_VIEWS = 24, FEWEST_ALIGNED_COLUMNS = 16 };

static inline gboolean can_align(const Recipe *recipe)
{
    return recipe->views.count >= FEWEST_ALIGNED_VIEWS &&
           MIN(recipe->columns, recipe->lit.width) >= FEWEST_ALIGNED_COLUMNS;
}

typedef enum {
    ROUGHLY,        /* only to see how large they are */
    WITH_THE_AXIS,  /* `axis` is a first guess, or NAN */
    ABOUT_THE_AXIS, /* `axis` is kept, if the views bear it out */
} Aim;

gboolean align_views(Session *session, const Recipe *recipe, const Air *air, double axis, Aim aim, Alignment *found,
                     GError **error);
