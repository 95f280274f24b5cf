/* The line about which two images mirror each other. In a tomographic scan that is the axis, as the detector sees it.
 */
#pragma once

#include "thumbnails.h"

/* It passes `axis` in the row of the search. Both errors are standard errors. */
typedef struct {
    double axis, axis_error;
    double tilt, tilt_error; /* degrees; the error is infinite if the images do not tell */
    double misfit;           /* of the finer detail: 0 for mirror images, 1 for unrelated ones */
} Line;

#define NO_LINE ((Line){NAN, NAN, NAN, NAN, NAN})

typedef enum {
    EXACT,     /* the images are the same one */
    LOOSE,     /* one may lie higher than the other */
    ROW_BY_ROW /* only rows mirror each other, each about its own column */
} Symmetry;

/* Each of the images in `a` is compared with that in `b`. NAN marks samples that are not known. With a
 * `start` there is no search, and the misfit is known even if the line is not. */
Line find_symmetry(const Thumbnails *a, const Thumbnails *b, Symmetry kind, double row, const Line *start);
