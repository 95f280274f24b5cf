/* The steps from options to a graph, in their order. */
#pragma once

#include "report/report.h"
#include "tomo.h"

/* What one call makes on its way. */
typedef struct {
    Session *session;
    Options options;
    Scan scan;
    Findings findings;
    Recipe recipe;
} Work;

void work_clear(Work *work);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Work, work_clear)

/* All that reads no frame. */
gboolean work_begin(BfTomo *tomo, Work *work, GError **error);
/* The check of the frames. */
gboolean work_look(Work *work, GError **error);
/* The axis, and all that follows from it. */
gboolean work_decide(Work *work, GError **error);
/* The caller's graph. With `lenient`, a --set may name a node that it lacks. */
BfGraph *work_build(const Work *work, const Preview *preview, gboolean lenient, GError **error);
