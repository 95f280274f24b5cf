/* Beamflow's API for applications: load filters, build a graph, run it.
 *
 * Unless a function says otherwise: arguments are borrowed for the call; a `char *` result is the
 * caller's, to free with g_free(); a `const` result lives as long as the object it came from; an
 * object may be used by one thread at a time; failure returns FALSE or NULL and sets a GError in
 * the domain BF_ERROR.
 */
#ifndef BEAMFLOW_H
#define BEAMFLOW_H

#include <glib.h>
#include <stdint.h>

G_BEGIN_DECLS

#define BF_API __attribute__((visibility("default")))

/* The library's release, such as "1.0.0". */
BF_API const char *bf_version(void);

/* The process's one lock of that name, for a library that is not thread-safe. All calls to libhdf5 are
 * made under "hdf5", so an application that uses it while a run goes on takes that too. */
BF_API GRecMutex *bf_named_lock(const char *name);

/* ---- Errors ---- */

#define BF_ERROR (bf_error_quark())
BF_API GQuark bf_error_quark(void);

typedef enum {
    BF_ERROR_FAILED,   /* none of the below */
    BF_ERROR_PIPELINE, /* a wrong graph, value or kernel source; running again cannot help */
    BF_ERROR_INPUT,    /* data is missing, damaged or inconsistent */
    BF_ERROR_OUTPUT,   /* a result cannot be stored */
    BF_ERROR_DEVICE,   /* OpenCL failed, or there is no device */
    BF_ERROR_MEMORY,   /* the work does not fit the budget or the device */
    BF_ERROR_CANCELLED,
} BfError;

/* ---- Streams ---- */

#define BF_UNKNOWN ((gint64)-1)

typedef enum { BF_F32, BF_U8, BF_I8, BF_U16, BF_I16, BF_U32, BF_I32 } BfSample;

/* What travels on an edge. Allocated by the core; later releases may add fields at the end. */
typedef struct {
    gint64 width; /* as stored: twice the number of complex values */
    gint64 height;
    gint64 depth;          /* planes in a frame, at most */
    gint64 length;         /* frames in the stream, or BF_UNKNOWN */
    gint64 missing_planes; /* that the last frame lacks, or BF_UNKNOWN if any frame may lack some */
    int dimensions;        /* 1, 2 or 3 */
    gboolean is_complex;
    BfSample sample; /* only a source chooses it; filters receive float32 */
} BfFormat;

/* ---- Registry: the filters that graphs can use ---- */

typedef struct BfRegistry BfRegistry;

/* Loads the modules in BEAMFLOW_PLUGIN_PATH, then the installed ones. The first filter of a name
 * wins. Never fails: see bf_registry_problems(). Any number of threads may read a registry. */
BF_API BfRegistry *bf_registry_new(void);
/* Drops the caller's reference. Graphs keep their own. */
BF_API void bf_registry_unref(BfRegistry *registry);
/* One sentence for each module or filter that was passed over; ends with NULL. */
BF_API const char *const *bf_registry_problems(BfRegistry *registry);
/* A JSON object that describes the filter `name`, or every filter if it is NULL, keyed by name. */
BF_API char *bf_registry_to_json(BfRegistry *registry, const char *name, GError **error);

/* ---- Resources: devices, programs and memory, shared by runs ---- */

typedef struct BfResources BfResources;

/* `devices` is a comma list of indices, types (gpu, cpu, acc, all), parts of names and
 * `prefer:FEATURE` terms. NULL means BEAMFLOW_DEVICES or else the best class of devices. Without
 * either, UFO_DEVICE_TYPE and UFO_DEVICES choose as they do in UFO. No device is opened until a run needs one. Runs in
 * several threads may share one resources object. */
BF_API BfResources *bf_resources_new(const char *devices);
/* The same in an application's `cl_context`, which it retains. `devices` chooses among that context's devices, and
 * NULL means its best class, whatever the environment says. */
struct _cl_context;
BF_API BfResources *bf_resources_new_in_context(struct _cl_context *context, const char *devices);
/* The same with contexts that it makes from these `cl_context_properties`, which end with 0. CL_CONTEXT_PLATFORM may
 * be left out; if it is there, only that platform's devices count. */
BF_API BfResources *bf_resources_new_with_properties(const intptr_t *properties, const char *devices);
/* Drops the caller's reference. Runs keep their own. */
BF_API void bf_resources_unref(BfResources *resources);
/* Makes the queues record times, for traces. Has no effect once the devices are open. */
BF_API void bf_resources_enable_profiling(BfResources *resources);
/* Starts opening the devices in the background. An error shows in the first run that needs one. */
BF_API void bf_resources_warm_up(BfResources *resources);
/* Waits for what goes on in the background: opening devices, and building FFT plans. A process that exits meanwhile may
 * crash in the driver, so call this before, unless the resources are freed. */
BF_API void bf_resources_wait(BfResources *resources);
/* A JSON array of every device: what it can do, whether it is selected, and if not, why. */
BF_API char *bf_resources_to_json(BfResources *resources, GError **error);
/* Opens the devices, and returns the first one's `cl_context`, which lives as long as the resources. */
BF_API struct _cl_context *bf_resources_context(BfResources *resources, GError **error);
/* Lets the drivers of the open devices unload their compilers. A later build loads them again. */
BF_API void bf_resources_unload_compiler(BfResources *resources);
/* Frees the device and pinned memory that earlier runs have left for later ones, and returns its bytes. Runs may be
 * going on. */
BF_API gint64 bf_resources_free_idle(BfResources *resources);

/* ---- Stacks: frames that outlive a run ---- */

typedef struct BfStack BfStack;

/* An empty stack. The sink `stack-out` replaces its frames when a run succeeds, and the source `stack-in`
 * gives those that it had when a run was planned. Both take it as the pointer `stack`. Runs in several
 * threads may share it. */
BF_API BfStack *bf_stack_new(BfResources *resources);
BF_API BfStack *bf_stack_ref(BfStack *stack);
BF_API void bf_stack_unref(BfStack *stack);
/* Of its frames, until they are replaced; NULL while it is empty. */
BF_API const BfFormat *bf_stack_format(BfStack *stack);
/* Frames that a device made stay on the first one if all fit. Others are in host memory or a scratch file. */
BF_API gboolean bf_stack_is_on_device(BfStack *stack);
/* The bytes that all stacks together may take, and the folder for frames beyond that. 0 is a quarter of the
 * memory, and NULL is TMPDIR or /var/tmp. Not while a run fills a stack. */
BF_API void bf_resources_limit_stacks(BfResources *resources, gint64 memory, gint64 device_memory, const char *scratch);

/* ---- Memos: what sources have found out about their files ---- */

typedef struct BfMemo BfMemo;

/* Runs that share a memo index each file once. They may be in several threads. */
BF_API BfMemo *bf_memo_new(void);
/* Drops the caller's reference. Runs keep their own. */
BF_API void bf_memo_unref(BfMemo *memo);

/* ---- Graphs ---- */

typedef struct BfGraph BfGraph;
typedef struct BfNode BfNode; /* owned by its graph */

typedef enum {
    BF_PARSE_DEFAULT = 0,
    BF_PARSE_LENIENT = 1 << 0, /* an unknown property is a warning of the run, as in ufo-launch */
} BfParseFlags;

/* An empty graph. */
BF_API BfGraph *bf_graph_new(BfRegistry *registry);
/* Reads the JSON form. `length` is in bytes, or -1 if the text ends with a NUL. */
BF_API BfGraph *bf_graph_from_json(BfRegistry *registry, const char *text, gssize length, GError **error);
/* Reads the JSON form from a file. */
BF_API BfGraph *bf_graph_load(BfRegistry *registry, const char *path, GError **error);
/* Reads the launch syntax from shell words, which end with NULL. One word may hold it all. */
BF_API BfGraph *bf_graph_parse(BfRegistry *registry, const char *const *words, BfParseFlags flags, GError **error);
/* Frees the graph and its nodes. Runs made from it stay valid. */
BF_API void bf_graph_free(BfGraph *graph);

/* Adds a node of the named filter. With a NULL `name` it gets a free one. */
BF_API BfNode *bf_graph_add(BfGraph *graph, const char *filter, const char *name, GError **error);
/* The node of that name. */
BF_API BfNode *bf_graph_find(BfGraph *graph, const char *name, GError **error);
/* Feeds the output of `from` to the input `port` of `to`. Repeating an edge changes nothing. */
BF_API gboolean bf_graph_connect(BfGraph *graph, BfNode *from, BfNode *to, int port, GError **error);
/* The JSON form, with every property that was set. It loads to the same graph. */
BF_API char *bf_graph_to_json(BfGraph *graph);

/* The node's name in its graph. */
BF_API const char *bf_node_name(BfNode *node);
/* Sets a property of any type from text, as the launch syntax writes it. NULL unsets it. */
BF_API gboolean bf_node_set(BfNode *node, const char *property, const char *text, GError **error);
/* Sets a number, boolean or enum (`count` is 1), or a list. */
BF_API gboolean bf_node_set_numbers(BfNode *node, const char *property, const double *numbers, gsize count,
                                    GError **error);
/* Sets a property that holds an address. The memory must outlive every run of the graph. */
BF_API gboolean bf_node_set_pointer(BfNode *node, const char *property, void *pointer, GError **error);

/* ---- Runs ---- */

typedef struct BfRun BfRun;

typedef enum {
    BF_LIMIT_MEMORY,        /* host bytes; by default half of what the process can have */
    BF_LIMIT_DEVICE_MEMORY, /* bytes on each device; by default half of its memory */
    BF_LIMIT_THREADS,       /* readers, and as many writers; by default the number of cores */
    BF_LIMIT_BATCH,         /* frames in a batch */
    BF_LIMIT_PART,          /* output frames in a part */
    BF_LIMIT_PROCESSES,     /* that run on this host at once, and divide the default host memory */
} BfLimit;

/* Allocated by the library; later releases may add fields at the end. */
typedef struct {
    double fraction;  /* of all work, or -1 if a stream's length is unknown */
    double seconds;   /* since the run began */
    gint64 frames;    /* that the first sink has stored */
    gint64 total;     /* that it will store, or -1 */
    gint64 iteration; /* that an iterative method has last begun, or 0 */
} BfProgress;

/* These three are allocated by the library too, and may grow in the same way. */
typedef struct {
    const char *code; /* stays the same from release to release */
    const char *message;
} BfWarning;

typedef struct {
    const char *node, *name;
    double value;
} BfRunResult;

typedef struct {
    int share; /* that used it, from 0 */
    int index; /* as `devices` takes it */
    const char *name;
    gint64 parts, batches;
    gint64 peak_memory; /* bytes, of this run alone */
} BfDeviceUse;

typedef void (*BfProgressFunc)(const BfProgress *progress, void *data);
typedef void (*BfWarningFunc)(const char *message, void *data);
typedef gboolean (*BfStartFunc)(BfRun *run, void *data, GError **error);

/* One execution of a copy of the graph as it is now. */
BF_API BfRun *bf_run_new(BfGraph *graph, BfResources *resources);
/* Frees the run. Of unfinished outputs it leaves only what a resumed run can use, under other names.
 * Not while it executes. */
BF_API void bf_run_free(BfRun *run);

/* Settings; call them before planning. A limit of 0 restores the default. */
BF_API void bf_run_set_limit(BfRun *run, BfLimit limit, gint64 value);
/* The folder for frames that exceed the memory budget; by default TMPDIR or /var/tmp. */
BF_API void bf_run_set_scratch(BfRun *run, const char *folder);
/* Lets the run use and add to what other runs have found out about their files. */
BF_API void bf_run_set_memo(BfRun *run, BfMemo *memo);
/* Cancels the run once `*flag` is not 0. The flag must outlive the run. */
BF_API void bf_run_cancel_on(BfRun *run, const int *flag);
/* Writes a trace in Chrome's format to `path` when the run ends. */
BF_API void bf_run_set_trace(BfRun *run, const char *path);
/* Makes only share `index`, from 0, of `count` equal shares of the output. Other runs of the same graph
 * make the rest, anywhere and at any time, and the last to finish assembles the files. */
BF_API void bf_run_set_share(BfRun *run, int index, int count);
/* Keeps what earlier runs of the same graph on the same input files have stored, and makes the rest. */
BF_API void bf_run_enable_resume(BfRun *run);
/* Makes sinks wait for the disk, so that what they have stored survives a crash of the host. */
BF_API void bf_run_enable_sync(BfRun *run);
BF_API gboolean bf_run_is_synced(BfRun *run);
/* `func` is called when the run executes, once nothing can refuse it and before any frame moves. FALSE fails it. */
BF_API void bf_run_on_start(BfRun *run, BfStartFunc func, void *data);
/* Gives each frame of a source the metadata `ts`: microseconds since 1970. */
BF_API void bf_run_enable_timestamps(BfRun *run);
/* `func` is called about ten times a second, on the thread that executes the run. */
BF_API void bf_run_on_progress(BfRun *run, BfProgressFunc func, void *data);
/* `func` is called once for each warning, on the thread that plans or executes the run. */
BF_API void bf_run_on_warning(BfRun *run, BfWarningFunc func, void *data);

/* Validates the graph, settles every edge, builds kernels and plans. Reads headers but no frames,
 * and writes nothing. */
BF_API gboolean bf_run_plan(BfRun *run, GError **error);
/* Plans if need be, then checks and claims the outputs. Shares that run at the same time should all
 * have done so before any executes. */
BF_API gboolean bf_run_prepare(BfRun *run, GError **error);
/* Prepares if need be, then runs to the end. TRUE means that every frame was read, processed and
 * stored. A run executes once. */
BF_API gboolean bf_run_execute(BfRun *run, GError **error);
/* Makes the run end with BF_ERROR_CANCELLED. Safe from any thread and from a signal handler. */
BF_API void bf_run_cancel(BfRun *run);

/* After planning: a JSON object with the nodes' shapes, the stages and the devices. After
 * executing it also has results, warnings, times, peak memory and each device's share. */
BF_API char *bf_run_to_json(BfRun *run);
/* After planning: the stages, nodes and budgets, for people to read. */
BF_API char *bf_run_to_text(BfRun *run);
/* After planning: the graph as planned, in Graphviz's DOT language. */
BF_API char *bf_run_to_dot(BfRun *run);
/* After planning: the format of a node's output, or of what a sink takes. NULL if there is no such node. */
BF_API const BfFormat *bf_run_format(BfRun *run, const char *node);
/* After planning: whether a later run could go on from this one. */
BF_API gboolean bf_run_is_resumable(BfRun *run);
/* After planning: whether it is resumed and has no frame left to make. */
BF_API gboolean bf_run_is_idle(BfRun *run);
/* After planning: whether it reads that file, under any name. */
BF_API gboolean bf_run_is_input(BfRun *run, const char *path);
/* After planning: a text that is the same for runs of one graph on the same input files. */
BF_API char *bf_run_digest(BfRun *run);
/* Not while it executes: the warning with that index, or NULL after the last. */
BF_API const BfWarning *bf_run_warning(BfRun *run, int index);
/* After executing: likewise the devices, and the results that nodes have published. */
BF_API const BfDeviceUse *bf_run_device(BfRun *run, int index);
BF_API const BfRunResult *bf_run_result_at(BfRun *run, int index);
/* After executing: the most host memory that its frames took, in bytes. */
BF_API gint64 bf_run_peak_memory(BfRun *run);
/* After executing: a merged result of a node. FALSE, with no error, if it published none. */
BF_API gboolean bf_run_result(BfRun *run, const char *node, const char *result, double *value);
/* After executing: whether this run completed the outputs. Of several shares, the last does. */
BF_API gboolean bf_run_is_complete(BfRun *run);
/* After executing a share: makes its results, warnings and devices those of all shares. `summaries` are their
 * bf_run_to_json(), in order, its own among them, and end with NULL. */
BF_API gboolean bf_run_merge(BfRun *run, const char *const *summaries, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(BfRegistry, bf_registry_unref)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BfResources, bf_resources_unref)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BfStack, bf_stack_unref)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BfMemo, bf_memo_unref)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BfGraph, bf_graph_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BfRun, bf_run_free)

G_END_DECLS

#endif
