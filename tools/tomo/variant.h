/* The work of a call, once more with some options changed: a volume of a time series, or a trial of a sweep. */
#pragma once

#include "work.h"

/* It borrows from itself, so it must not move. */
typedef struct {
    Given given;
    Work work;
} Variant;

/* Copies the options. */
void variant_init(Variant *variant, const Given *given);
void variant_clear(Variant *variant);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Variant, variant_clear)

/* In place of work_begin(). With a `scan`, which must outlive the variant, it does not look for one again. */
gboolean variant_begin(Variant *variant, Session *session, const Scan *scan, GError **error);

/* Gives as options what the work found out or applied, so that other work comes to the same. */
void given_pin_decisions(Given *given, const Work *work);

/* time-series.c and sweep.c: these go on from work_begin(). */
gboolean time_series_make(Work *work, GError **error);
gboolean sweep_make(Work *work, GError **error);
