/* The axis of rotation, from the data. */
#pragma once

#include "bands.h"

/* What the data says of the axis, in unbinned columns of the detector. NAN stands for what it does not say. */
typedef struct {
    double axis, uncertainty; /* from all evidence */
    double mirror, mirror_uncertainty, wedge, wedge_uncertainty, slices, centroid, rival;
    double tilt, tilt_uncertainty; /* degrees; positive if the axis lies further right in later rows */
    double full_turn_axis;         /* if the views look like a full turn, although the angles say half */
    gboolean is_doubted;           /* the axis was found and is used, but trial slices are due */
    float *curve;                  /* the fit at each half column; NULL if there was no search */
    gint64 points, bin;
} AxisFinding;

/* Sets `axis` to the one that all processes use. Free the curve even if it fails. */
gboolean find_axis(Session *session, const Recipe *recipe, const Bands *bands, AxisFinding *found, double *axis,
                   GError **error);
/* For a given axis: gets the finding from the bands, and warns of what contradicts the recipe. */
gboolean review_axis(Session *session, const Recipe *recipe, const Bands *bands, AxisFinding *found, GError **error);
