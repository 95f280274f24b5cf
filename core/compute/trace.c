#include "trace.h"

#include "text.h"

#include <unistd.h>

typedef struct {
    const char *category, *name; /* interned in the trace */
    double began, ended;         /* microseconds; for a device, at first when it was enqueued */
    int thread;
    BfGpu *gpu;
    cl_event first, last;
} Span;

struct BfTrace {
    GMutex lock;
    GArray *spans;
    GStringChunk *names;
    gint64 began;
};

BfTrace *bf_trace_new(void)
{
    BfTrace *trace = g_new0(BfTrace, 1);
    g_mutex_init(&trace->lock);
    trace->spans = g_array_new(FALSE, FALSE, sizeof(Span));
    trace->names = g_string_chunk_new(4096);
    trace->began = g_get_monotonic_time();
    return trace;
}

void bf_trace_free(BfTrace *trace)
{
    for (guint i = 0; i < trace->spans->len; i++) {
        Span *span = &g_array_index(trace->spans, Span, i);
        g_clear_pointer(&span->first, clReleaseEvent);
        g_clear_pointer(&span->last, clReleaseEvent);
    }
    g_array_unref(trace->spans);
    g_string_chunk_free(trace->names);
    g_mutex_clear(&trace->lock);
    g_free(trace);
}

static void add(BfTrace *trace, Span span)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&trace->lock);
    span.name = g_string_chunk_insert_const(trace->names, span.name);
    span.began -= (double)trace->began;
    span.ended -= (double)trace->began;
    g_array_append_val(trace->spans, span);
}

void bf_trace_host(BfTrace *trace, const char *category, const char *name, gint64 began)
{
    if (trace)
        add(trace, (Span){category, name, (double)began, (double)g_get_monotonic_time(), gettid(), NULL, NULL, NULL});
}

void bf_trace_device(BfTrace *trace, BfGpu *gpu, const char *category, const char *name, cl_event first, cl_event last)
{
    if (!trace || !gpu->profiling || !first || !last)
        return;
    const int queue = g_str_equal(category, "upload") ? 1 : g_str_equal(category, "compute") ? 2 : 3;
    clRetainEvent(first);
    clRetainEvent(last);
    add(trace, (Span){category, name, (double)g_get_monotonic_time(), 0, queue, gpu, first, last});
}

static cl_long time_of(cl_event event, cl_profiling_info when)
{
    cl_ulong nanoseconds = 0;
    clGetEventProfilingInfo(event, when, sizeof nanoseconds, &nanoseconds, NULL);
    return (cl_long)nanoseconds;
}

/* The device has a clock of its own. The moment of enqueueing is known on both. */
static void read_device_times(Span *span)
{
    const cl_long queued = time_of(span->last, CL_PROFILING_COMMAND_QUEUED);
    const cl_long start =
        time_of(span->first, span->first == span->last ? CL_PROFILING_COMMAND_START : CL_PROFILING_COMMAND_END);

    span->ended = span->began + (double)(time_of(span->last, CL_PROFILING_COMMAND_END) - queued) / 1e3;
    span->began += (double)(start - queued) / 1e3;
}

static void name_process(JsonBuilder *builder, int process, const char *name)
{
    json_builder_begin_object(builder);
    bf_json_string(builder, "name", "process_name");
    bf_json_string(builder, "ph", "M");
    bf_json_int(builder, "pid", process);
    bf_json_begin_object(builder, "args");
    bf_json_string(builder, "name", name);
    json_builder_end_object(builder);
    json_builder_end_object(builder);
}

gboolean bf_trace_save(BfTrace *trace, const char *path, GError **error)
{
    g_autoptr(JsonBuilder) builder = json_builder_new();
    g_autoptr(GHashTable) named = g_hash_table_new(NULL, NULL);
    g_autoptr(GError) writing = NULL;

    json_builder_begin_object(builder);
    bf_json_begin_array(builder, "traceEvents");
    name_process(builder, 0, "host");
    for (guint i = 0; i < trace->spans->len; i++) {
        Span span = g_array_index(trace->spans, Span, i);
        const int process = span.gpu ? span.gpu->info->index + 1 : 0;
        if (span.gpu)
            read_device_times(&span);
        if (span.gpu && g_hash_table_add(named, span.gpu))
            name_process(builder, process, span.gpu->info->name);
        json_builder_begin_object(builder);
        bf_json_string(builder, "name", span.name);
        bf_json_string(builder, "cat", span.category);
        bf_json_string(builder, "ph", "X");
        bf_json_double(builder, "ts", span.began);
        bf_json_double(builder, "dur", MAX(span.ended - span.began, 0));
        bf_json_int(builder, "pid", process);
        bf_json_int(builder, "tid", span.thread);
        json_builder_end_object(builder);
    }
    json_builder_end_array(builder);
    json_builder_end_object(builder);

    g_autoptr(JsonNode) root = json_builder_get_root(builder);
    g_autofree char *text = json_to_string(root, FALSE);
    return g_file_set_contents(path, text, -1, &writing) ||
           bf_set_error(error, BF_ERROR_OUTPUT, "cannot write the trace: %s", writing->message);
}
