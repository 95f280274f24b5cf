/* libbeamflow-tomo: from a scan and options to an ordinary graph, and from its run to a report.
 * The launcher's `reconstruct` and the Python package share it. The rules of beamflow.h apply. */
#ifndef BEAMFLOW_TOMO_H
#define BEAMFLOW_TOMO_H

#include <beamflow.h>

G_BEGIN_DECLS

typedef struct BfTomo BfTomo;

/* Allocated by the library; later releases may add fields at the end. */
typedef struct {
    const char *name;     /* as on the command line, without the dashes */
    const char *argument; /* what its value is called, or NULL for a switch */
    const char *help;
} BfTomoOption;

/* The option with that index, or NULL after the last. */
BF_API const BfTomoOption *bf_tomo_option(int index);

/* A reconstruction with default options. It keeps no reference: both arguments must outlive it. */
BF_API BfTomo *bf_tomo_new(BfRegistry *registry, BfResources *resources);
BF_API void bf_tomo_free(BfTomo *tomo);

/* Sets an option from text. A switch takes "true" or "false". Values are checked together, before a
 * reconstruction reads anything. Two unlike ones for the same reconstruction draw a warning, and the last counts.
 * Only the options `set`, `unset` and `settings` add to those before them. `settings` reads its file at once, and
 * what is set directly wins over that, before or after. */
BF_API gboolean bf_tomo_set(BfTomo *tomo, const char *option, const char *value, GError **error);

/* Takes the `role` "projections", "flats", "flats-after", "darks" or "sinograms" from a source filter in the registry,
 * in place of files; it may be read several times. The role "output" names a sink for the slices,
 * and then nothing is written. */
BF_API gboolean bf_tomo_use_filter(BfTomo *tomo, const char *role, const char *filter, GError **error);
/* The views' angles, in place of a file. */
BF_API void bf_tomo_set_angles(BfTomo *tomo, const double *degrees, gsize count);

/* `func` gets what was found in the scan and decided, a line at a time, on the calling thread. */
BF_API void bf_tomo_on_note(BfTomo *tomo, BfWarningFunc func, void *data);
/* `func` gets the library's own warnings, on the calling thread. Those of a run go to the run. */
BF_API void bf_tomo_on_warning(BfTomo *tomo, BfWarningFunc func, void *data);
/* Where a sink takes the slices, `func` gets the text that report.json would have, with a null `graph`. */
BF_API void bf_tomo_on_report(BfTomo *tomo, BfWarningFunc func, void *data);

/* Executes a run for the library: the place to set limits, report progress and cancel. */
typedef gboolean (*BfTomoRunner)(BfRun *run, void *data, GError **error);
/* By default, runs are simply executed. */
BF_API void bf_tomo_set_runner(BfTomo *tomo, BfTomoRunner runner, void *data);
/* Another runner for the small runs that probe the scan. Each must run whole, in this process.
 * By default they go to the runner above. */
BF_API void bf_tomo_set_probe_runner(BfTomo *tomo, BfTomoRunner runner, void *data);
/* For processes that share a run: `agree` replaces what a probe found with the values that all use. */
typedef void (*BfTomoAgree)(double *values, int count, void *data);
BF_API void bf_tomo_set_agree(BfTomo *tomo, BfTomoAgree agree, void *data);

/* Finds the scan's parts, probes it, and returns the caller's own graph. Writes nothing. */
BF_API BfGraph *bf_tomo_graph(BfTomo *tomo, GError **error);
/* Builds that graph, runs it, and last of all writes the report. With the option try or try-axis it
 * makes the trial slices instead. With views-per-volume it runs a graph for each volume, and a sink gets each as one
 * frame. */
BF_API gboolean bf_tomo_reconstruct(BfTomo *tomo, GError **error);
/* Makes those two end with BF_ERROR_CANCELLED, now and from now on. Safe from any thread and from a signal handler. */
BF_API void bf_tomo_cancel(BfTomo *tomo);

/* ---- Batches: every scan in some trees of folders ---- */

typedef struct BfTomoBatch BfTomoBatch;

/* With the options of `tomo`, whose output is the folder for all results and their index. `folders` end with NULL.
 * `tomo` must outlive the batch and not change. It gets a note for each scan and all warnings, and bf_tomo_cancel()
 * ends the batch. Its runners are called on several threads at once, and must run each graph whole. */
BF_API BfTomoBatch *bf_tomo_batch_new(BfTomo *tomo, const char *const *folders, GError **error);
BF_API void bf_tomo_batch_free(BfTomoBatch *batch);
/* A lane runs one scan at a time, on resources that must outlive the run. By default there is one, with those of
 * `tomo`. */
BF_API void bf_tomo_batch_add_lane(BfTomoBatch *batch, BfResources *resources);
/* Takes only share `index`, from 0, of `count` shares of the scans. */
BF_API void bf_tomo_batch_set_share(BfTomoBatch *batch, int index, int count);
/* Makes the run go on until it is cancelled, and take scans that have not changed for `settle` seconds. */
BF_API void bf_tomo_batch_watch(BfTomoBatch *batch, double settle);
/* The share's scans, each followed by its output folder, to free with g_strfreev(). Writes nothing. */
BF_API char **bf_tomo_batch_list(BfTomoBatch *batch, GError **error);
/* Runs once. If it went to its end but some scans failed, the error is BF_ERROR_FAILED. */
BF_API gboolean bf_tomo_batch_run(BfTomoBatch *batch, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(BfTomo, bf_tomo_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BfTomoBatch, bf_tomo_batch_free)

G_END_DECLS

#endif
