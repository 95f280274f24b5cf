/* Runs a filter on noise, whole or cut as the planner might cut it, and keeps what comes out. */
#pragma once

#include <beamflow-plugin.h>

typedef struct {
    BfRegistry *registry;
    BfResources *resources;
    GPtrArray *words; /* the launch syntax up to and including the filter */
} Subject;

/* Zeros leave the run whole. */
typedef struct {
    gint64 first, frames;
    gint64 row, rows;
    gint64 batch, part;
} Cut;

typedef struct {
    gint64 width, height;
    gint64 first, row; /* in the whole output */
    GPtrArray *frames; /* GBytes, each with all its planes */
} Output;

/* Registers the source NOISE, which has the properties width, height, number and seed, and what cut_run() needs. */
#define NOISE "check-filter.noise"
gboolean cuts_register(BfRegistry *registry, GError **error);

Output *cut_run(const Subject *subject, Cut cut, GError **error);
void output_free(Output *output);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Output, output_free)

/* Whether `some` has the frames that `cut` names, with the bits of `whole` in the rows that it names. */
gboolean output_agrees(const Output *whole, const Output *some, Cut cut);
