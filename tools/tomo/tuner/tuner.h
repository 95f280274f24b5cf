/* What a tuner remembers. */
#pragma once

#include "beamflow-tuner.h"
#include "work.h"

/* The recipe for one set of options. It is a GRcBox. */
typedef struct Decision {
    BfTomo *tomo; /* a copy of the caller's, since options borrow their texts */
    Work work;
    GPtrArray *notes;
    struct Decision *checked; /* unless NULL, it had the check, and this one has no scan and findings of its own */
    char *all_options, *basic_options;
} Decision;

/* The corrected sinograms of a few slices. */
typedef struct {
    BfStack *stack;
    char *graph; /* that made them */
} Rows;

struct BfTuner {
    BfRegistry *registry;
    BfResources *resources;
    GQueue checked, derived, rows; /* the last used first */
};

/* decision.c */
void decision_release(Decision *decision);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Decision, decision_release)
/* The caller's, with only a scan and a draft. */
Decision *decision_begin(BfTuner *tuner, BfTomo *tomo, GError **error);
/* The tuner's, until its next call. With `findings`, the check has run for just these options. */
Decision *tuner_decide(BfTuner *tuner, BfTomo *tomo, gboolean findings, GError **error);

/* tuner.c */
void rows_free(Rows *rows);
/* Makes the item, which may be new, the first of the queue, and frees any beyond the `most`. Returns it. */
void *queue_use(GQueue *queue, void *item, guint most, GDestroyNotify free_item);
