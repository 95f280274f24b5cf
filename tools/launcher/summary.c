#include "summary.h"

#include <stdio.h>

void summary_print(BfRun *run, gboolean ranks)
{
    for (int i = 0; bf_run_device(run, i); i++) {
        const BfDeviceUse *use = bf_run_device(run, i);
        g_autofree char *prefix = ranks ? g_strdup_printf("Rank %d, device", use->share) : g_strdup("Device");
        g_autofree char *peak = g_format_size_full(use->peak_memory, G_FORMAT_SIZE_IEC_UNITS);
        fprintf(stderr, "%s %d (%s): %ld part%s, %ld batch%s, at most %s\n", prefix, use->index, use->name, use->parts,
                use->parts == 1 ? "" : "s", use->batches, use->batches == 1 ? "" : "es", peak);
    }
    if (!ranks && !bf_run_is_complete(run))
        fputs("This share is done. The output is whole when the last share has finished.\n", stderr);
}

void summary_print_results(BfRun *run)
{
    for (int i = 0; bf_run_result_at(run, i); i++) {
        const BfRunResult *result = bf_run_result_at(run, i);
        fprintf(stderr, "%s: %s = %.9g\n", result->node, result->name, result->value);
    }
}
