/* Spans of host and device work, saved in Chrome's trace-event format. A NULL trace records nothing. */
#pragma once

#include "gpu.h"

typedef struct BfTrace BfTrace;

BfTrace *bf_trace_new(void);
void bf_trace_free(BfTrace *trace);

/* This thread's work from `began`, a monotonic time, until now. */
void bf_trace_host(BfTrace *trace, const char *category, const char *name, gint64 began);

/* One command, or what lies between two markers, on the device's queue `category`. */
void bf_trace_device(BfTrace *trace, BfGpu *gpu, const char *category, const char *name, cl_event first, cl_event last);

/* For when the devices are idle. */
gboolean bf_trace_save(BfTrace *trace, const char *path, GError **error);
