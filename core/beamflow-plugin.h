/* Beamflow's API for plugin authors. A filter is a constant description; see BF_FILTER.
 *
 * Errors: a callback fails by calling bf_fail(). A core function that fails does so itself. The
 * first error stays on the task, later device calls do nothing, and the run stops when the callback
 * returns. So callbacks need no checks between calls, and no function here returns a NULL that
 * must be tested unless it says so. Where the host has no memory for the frames that it asks for, a
 * callback is left at once, by longjmp(); so hold no lock then, or see BF_CHECKS_FRAMES.
 *
 * Ownership: the core owns everything that it returns. Frames live until the callback returns,
 * unless bf_hold() keeps them. Programs and kernels live as long as the task.
 *
 * Threads: a task belongs to the thread that it was given to. Tasks of one node may run at the
 * same time; they share only bf_shared().
 */
#ifndef BEAMFLOW_PLUGIN_H
#define BEAMFLOW_PLUGIN_H

#include <beamflow.h>
#include <float.h>

G_BEGIN_DECLS

/* Grows by one with each release that adds to this header. Nothing is ever changed or removed. */
#define BF_PLUGIN_API 3

typedef struct BfTask BfTask;

/* ---- Streams and frames ---- */

#define BF_ALL G_MAXINT64

/* What a stream's values mean. Allocated by the core; later releases may add fields at the end. All
 * zeros says nothing. The texts must live as long as the run. */
typedef struct {
    double voxel_size[3];   /* metres between columns, rows, and frames or planes */
    const char *unit;       /* of the values, such as "1/cm" */
    double low, high;       /* the values for black and white, if low < high */
    const char *provenance; /* how the frames were made */
} BfStreamInfo;

/* Frames [first, end) and rows [row, row_end) of a stream. `end` is BF_ALL up to an unknown end. */
typedef struct {
    gint64 first, end;
    gint64 row, row_end;
} BfRegion;

/* A batch: `count` frames of `depth` planes, of which rows [row, row + rows) are present.
 * Allocated by the core; later releases may add fields at the end. */
typedef struct {
    gint64 first; /* index of the first frame in the whole stream */
    gint64 count;
    gint64 width, height, depth;
    gint64 row, rows;
    BfSample sample;
} BfFrames;

/* ---- Describing a filter ---- */

typedef enum {
    BF_TYPE_BOOL = 1,
    BF_TYPE_INT,
    BF_TYPE_UINT,
    BF_TYPE_ULONG,
    BF_TYPE_FLOAT,
    BF_TYPE_DOUBLE,
    BF_TYPE_STRING,
    BF_TYPE_ENUM,
    BF_TYPE_INTS,
    BF_TYPE_FLOATS,
    BF_TYPE_DOUBLES,
    BF_TYPE_POINTER, /* can be set only through bf_node_set_pointer() */
} BfType;

typedef struct {
    const char *name;
    int value;
    const char *alias; /* another accepted spelling, or NULL */
} BfChoice;

typedef struct {
    const char *name;
    BfType type;
    double number;           /* the default of a number, boolean or enum */
    double min, max;         /* inclusive */
    const char *text;        /* the default of a string, or of a list as "1,2" */
    const BfChoice *choices; /* ends with {0} */
    const char *help;
    const char *unit;
} BfProperty;

/* Rows of a property table, which ends with {0}. After the help may come `.unit = "..."`. */
/* clang-format off */
#define BF_NUMBER(t, n, d, lo, hi, ...) {.name = n, .type = t, .number = d, .min = lo, .max = hi, .help = __VA_ARGS__}
#define BF_BOOL(name, default_, ...) BF_NUMBER(BF_TYPE_BOOL, name, default_, 0, 1, __VA_ARGS__)
#define BF_INT(name, default_, min, max, ...) BF_NUMBER(BF_TYPE_INT, name, default_, min, max, __VA_ARGS__)
#define BF_UINT(name, default_, min, max, ...) BF_NUMBER(BF_TYPE_UINT, name, default_, min, max, __VA_ARGS__)
#define BF_ULONG(name, default_, ...) BF_NUMBER(BF_TYPE_ULONG, name, default_, 0, 0x1p64, __VA_ARGS__)
#define BF_FLOAT(name, default_, min, max, ...) BF_NUMBER(BF_TYPE_FLOAT, name, default_, min, max, __VA_ARGS__)
#define BF_DOUBLE(name, default_, min, max, ...) BF_NUMBER(BF_TYPE_DOUBLE, name, default_, min, max, __VA_ARGS__)
#define BF_POINTER(name, ...) BF_NUMBER(BF_TYPE_POINTER, name, 0, 0, 0x1p64, __VA_ARGS__)
#define BF_ENUM(n, d, c, ...) {.name = n, .type = BF_TYPE_ENUM, .number = d, .choices = c, .help = __VA_ARGS__}
#define BF_STRING(n, d, ...) {.name = n, .type = BF_TYPE_STRING, .text = d, .help = __VA_ARGS__}
#define BF_LIST(n, t, d, ...) {.name = n, .type = t, .text = d, .help = __VA_ARGS__}
/* clang-format on */

typedef enum { BF_MERGE_SUM, BF_MERGE_MIN, BF_MERGE_MAX, BF_MERGE_LAST } BfMerge;

/* A number that the filter reports. The core merges it over copies and parts. */
typedef struct {
    const char *name;
    BfMerge merge;
    const char *help;
} BfResult;

typedef enum {
    BF_PIXEL,  /* an expression for each pixel; neighbours are fused into one kernel */
    BF_FRAME,  /* one frame out for each frame in, with no memory of the others */
    BF_STREAM, /* any number in, any number out, in order */
    BF_SOURCE, /* fills frames in host memory */
    BF_SINK,   /* takes frames in host memory */
} BfKind;

typedef enum {
    BF_ON_HOST = 1 << 0,       /* a frame or stream filter works on host memory */
    BF_ANYWHERE = 1 << 1,      /* a stream filter or sink takes frames wherever and however they are */
    BF_IN_TURN = 1 << 2,       /* a source or sink is called in order, one call at a time */
    BF_INPUTS_VARY = 1 << 3,   /* the node has as many inputs as are connected */
    BF_RAW_SAMPLES = 1 << 4,   /* a sink takes frames in the source's sample type */
    BF_SHAREABLE = 1 << 5,     /* a sink may be given only some of its frames, and some twice */
    BF_IN_PIECES = 1 << 6,     /* a sink gets at its samples only through bf_for_pieces() */
    BF_CHECKS_FRAMES = 1 << 7, /* the filter asks bf_failed() before it touches new frames; it is never left early */
} BfFlags;

typedef void (*BfCallback)(BfTask *task);

typedef struct {
    const char *name;
    const char *summary; /* one line */
    BfKind kind;
    int inputs; /* 0 means 1, except for a source */
    unsigned flags;
    const BfProperty *properties; /* ends with {0} */
    const BfResult *results;      /* ends with {0} */

    /* Pixel filters: OpenCL C over v (input 0), v1, v2..., x, y, z, width, height, depth and the
     * properties as p.name. Give an expression, or a function body that returns the value. One that
     * names the frame's arrays `input` or `output` is neither fused nor split. */
    const char *expression;
    const char *body;

    /* The filter's own program, from a file on the kernel path or from source. A frame filter with
     * no `process` gets `kernel` (default: the first) launched for each output pixel, with the
     * arguments BF_IN for each input, BF_OUT and, if it takes one more, BfProperties. */
    const char *kernel_file;
    const char *kernel_source;
    const char *kernel;
    const char *options;

    /* Checks the inputs and properties, and edits bf_output(), which starts as a copy of input 0.
     * Called once, before any frame moves. It must write no file. */
    BfCallback describe;
    /* Turns a region of the output into the region of input `port` that it takes; the core clips
     * it. Only a stream filter may change the frames. With NULL, the filter makes whole frames from
     * whole frames, and a stream filter sees its whole stream. On a source, bf_same_rows says that
     * some rows cost less than the whole frame. */
    void (*needs)(BfTask *task, int port, BfRegion *region);
    gint64 margin;  /* rows that bf_same_rows adds on each side */
    gint64 granule; /* output frames that are only ever made together, counted from frame 0 */
    gint64 batch;   /* frames that it takes at once: never more, and fewer only if it must */
    /* The bytes of scratch and held frames for making `region`, `batch` frames at a time. */
    gsize (*memory)(BfTask *task, const BfRegion *region, gint64 batch);

    gsize shared_size; /* of bf_shared() */
    gsize state_size;  /* of bf_state() */

    /* Frame filters: called once, with frame 0 whole in bf_in(), before any `process`. What it puts
     * in bf_shared() holds for all copies. */
    BfCallback estimate;
    /* Called for each copy of a frame filter, each part of a stream filter, and once for a source
     * or sink, before its first frame. */
    BfCallback start;
    /* Called for each batch. Inputs advance in step; one that has ended repeats its last frame.
     * A source fills bf_out() and a sink stores bf_in(), from many threads and in any order unless
     * BF_IN_TURN. A frame filter fills bf_out(). A stream filter may call bf_emit(). */
    BfCallback process;
    /* Stream filters: the input has ended. Sinks: the whole run has succeeded, so commit. */
    BfCallback flush;
    /* Stream filters with much to emit: called after `process` and `flush`, again and again until it
     * emits nothing. Between calls the frames move on, so memory stays bounded. */
    BfCallback emit;

    void *data; /* for an application that registers the filter; see bf_self() */

    /* Device bytes beyond `memory` that make it faster, such as those for a solver's whole state. See bf_room(). */
    gsize room;
} BfFilter;

/* What a module exports as `bf_module`. The sizes let the three structures grow. */
typedef struct {
    int api;
    gsize filter_size, property_size, result_size;
    const BfFilter *const *filters, *const *filters_end;
} BfModule;

/* Defines a filter and adds it to this module: BF_FILTER(gain, .name = "gain", ...);
 * Use it once in a file, and in any number of a module's files. */
#define BF_FILTER(id, ...)                                                                                             \
    static const BfFilter id##_filter = {__VA_ARGS__};                                                                 \
    static const BfFilter *const id##_entry __attribute__((used, section("bf_filters"))) = &id##_filter;               \
    extern const BfFilter *const bf_filters_begin[] __asm__("__start_bf_filters")                                      \
        __attribute__((visibility("hidden")));                                                                         \
    extern const BfFilter *const bf_filters_end[] __asm__("__stop_bf_filters") __attribute__((visibility("hidden")));  \
    BF_API __attribute__((weak)) BfModule bf_module = {BF_PLUGIN_API,    sizeof(BfFilter), sizeof(BfProperty),         \
                                                       sizeof(BfResult), bf_filters_begin, bf_filters_end}

/* Registers filters that an application defines. What they point to must outlive the registry.
 * Not while another thread uses the registry. */
BF_API gboolean bf_registry_add_module(BfRegistry *registry, const BfModule *module, GError **error);

/* Registers one such filter. */
static inline gboolean bf_registry_add(BfRegistry *registry, const BfFilter *filter, GError **error)
{
    const BfModule module = {BF_PLUGIN_API,    sizeof(BfFilter), sizeof(BfProperty),
                             sizeof(BfResult), &filter,          &filter + 1};
    return bf_registry_add_module(registry, &module, error);
}

/* ---- In every callback ---- */

/* A number, boolean or enum property as an integer. */
BF_API gint64 bf_int(BfTask *task, const char *property);
/* A number property. */
BF_API double bf_float(BfTask *task, const char *property);
/* A string property; NULL if it is unset and has no default. */
BF_API const char *bf_string(BfTask *task, const char *property);
/* A list property, and in `count` its length. */
BF_API const double *bf_list(BfTask *task, const char *property, gsize *count);
/* A pointer property; NULL if it is unset. */
BF_API void *bf_pointer(BfTask *task, const char *property);
/* 0 if the user left the property alone, else a number that is higher for later settings. */
BF_API int bf_is_set(BfTask *task, const char *property);

/* The number of input ports. */
BF_API int bf_inputs(BfTask *task);
/* The format on an input port. */
BF_API const BfFormat *bf_input(BfTask *task, int port);
/* The format of the output. Only `describe` may edit it. */
BF_API BfFormat *bf_output(BfTask *task);
/* What the values on an input port mean. */
BF_API const BfStreamInfo *bf_input_info(BfTask *task, int port);
/* The same for the output; only `describe` may edit it. It starts with just the provenance of input 0,
 * so that nothing false passes a filter that changes the scale or the unit. */
BF_API BfStreamInfo *bf_output_info(BfTask *task);
/* This node's own copy of the description. `describe` may edit it to suit the properties, from
 * `flags` on, and may turn a pixel filter into a frame filter. */
BF_API BfFilter *bf_self(BfTask *task);
/* Zeroed memory for the node. Write it in `describe` and `estimate`, or under a lock of your own. */
BF_API void *bf_shared(BfTask *task);
/* Zeroed memory for this copy of a frame or stream filter. */
BF_API void *bf_state(BfTask *task);
/* Returns `pointer`, and calls `destroy` on it when this copy ends. In `describe`, and in a source
 * or sink, that is when the run is freed, whether it succeeded or not. */
BF_API void *bf_keep(BfTask *task, void *pointer, GDestroyNotify destroy);
/* Unfilled host memory that lives until the callback returns, and is then kept for the next. NULL if it
 * failed the task. */
BF_API void *bf_host_scratch(BfTask *task, gsize bytes);
/* From `start` on: the host bytes that the plan leaves of the budget, for caches. */
BF_API gint64 bf_spare_memory(BfTask *task);
/* Counts memory that the filter allocates itself against those, or returns FALSE: staging stores and other filters
 * draw on them too. A negative number gives bytes back. */
BF_API gboolean bf_reserve_memory(BfTask *task, gint64 bytes);
/* In `describe`: returns what `make` returns. Runs that share a memo call it once for each of the filter's
 * keys, unless a file that it claimed has changed. Its warnings and claims count for each of those runs, and
 * what it gives to bf_keep() lives as long as the memo. So they must all treat the result as constant. */
BF_API void *bf_once(BfTask *task, const char *key, void *(*make)(BfTask *task, void *data), void *data);

/* Stops the run. The core adds the node's name; name the file or value, and the cause. */
BF_API void bf_fail(BfTask *task, BfError code, const char *format, ...) G_GNUC_PRINTF(3, 4);
/* The same with a GError, which it takes over. */
BF_API void bf_fail_with(BfTask *task, GError *error);
/* Whether this task or the run has failed or was cancelled. Ask in long loops and waits. */
BF_API gboolean bf_failed(BfTask *task);
/* Tells the user something. A node gives each `format` once. */
BF_API void bf_warn(BfTask *task, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* The same with a `code` of lower-case words and dashes, a constant. bf_warn() takes the filter's name. */
BF_API void bf_warn_as(BfTask *task, const char *code, const char *format, ...) G_GNUC_PRINTF(3, 4);
/* Merges `value` into one of the filter's results. */
BF_API void bf_publish(BfTask *task, const char *result, double value);

/* Tells the run's progress that an iterative method has begun this iteration, counted from 1. */
BF_API void bf_show_iteration(BfTask *task, gint64 iteration);

/* A `needs`: the same rows, and `margin` more on each side. */
BF_API void bf_same_rows(BfTask *task, int port, BfRegion *region);
/* In `describe`: fails unless all inputs have the size of input 0. */
BF_API void bf_require_same_size(BfTask *task);
/* In a source's `describe`: the run reads this file, so no sink may replace it. */
BF_API void bf_claim_input(BfTask *task, const char *path);
/* From a sink's `start` on: whether the run reads this file, under any name. */
BF_API gboolean bf_is_input(BfTask *task, const char *path);
/* Calls `func` for each index below `count`, on several threads, each with a task of its own that
 * has no device. If some fail, the error of the lowest index is kept. */
BF_API void bf_for_each(BfTask *task, gint64 count, void (*func)(BfTask *task, gint64 index, void *data), void *data);

/* ---- Sinks whose output several runs make: shares of a cluster, or a run and its resumption ---- */

/* Allocated by the core; later releases may add fields at the end. It outlives what bf_keep() holds. */
typedef struct {
    int index, count;           /* this run is share `index`, from 0, of `count` */
    gboolean resume;            /* what earlier runs stored is to be kept */
    gboolean interrupted;       /* once the run has ended: it was cancelled */
    const char *graph, *inputs; /* digests, equal for runs that make the same output */
    const char *unlabelled;     /* `graph` as release 1.0.0 would have had it; such work counts as this run's */
    gboolean sync;              /* what counts as stored must survive a crash of the host */
} BfShare;

/* From a sink's `describe` on: this run's place among them. */
BF_API const BfShare *bf_share(BfTask *task);
/* In `describe`: the frames [first, end) are stored already. Call it in rising order. */
BF_API void bf_have_stored(BfTask *task, gint64 first, gint64 end);
/* In `flush`: whether this run completed the output, or left that to another share. */
BF_API void bf_set_complete(BfTask *task, gboolean complete);

/* ---- Frames ---- */

/* In `process`: the batch on an input port. Never write to it. */
BF_API BfFrames *bf_in(BfTask *task, int port);
/* In `process` of a frame filter or source: the batch to fill. */
BF_API BfFrames *bf_out(BfTask *task);
/* Lowers the depth of bf_out(), before it is filled, or the count of an in-turn source's. Such a
 * source hands over what it has without waiting for more; a count of 0 ends its stream. */
BF_API void bf_shorten(BfTask *task, gint64 count, gint64 depth);
/* Frame `index` of a batch in host memory: its planes and present rows, with no gaps. */
BF_API void *bf_data(const BfFrames *frames, gint64 index);
/* In a sink's `describe`: a device may send frames as BF_U8 or BF_U16, which spares the bus; bf_in() tells. In floats,
 * a level is (value - low) * (top level / (high - low)), clamped and cut to a whole number. NaN, and all values if the
 * range is empty, give 0. */
BF_API void bf_accept_levels(BfTask *task, BfSample sample, float low, float high);
/* In the `describe` of a sink with BF_IN_PIECES: a device may put large frames into a form of the sink's own, of
 * `bytes` each. `pack` launches the kernels that fill `packed`, which has rows of BF_U8, from as many float frames. It
 * has no bf_state(). Where levels are accepted too, a device makes only those. */
BF_API void bf_accept_packed(BfTask *task, gsize bytes, void (*pack)(BfTask *task, BfFrames *frames, BfFrames *packed));
/* Whether bf_in() has that form. Frames from the host, small ones and those of a tight budget do not. */
BF_API gboolean bf_is_packed(BfTask *task);
/* Sinks: calls `func` with the samples of frame `index` of bf_in(), piece by piece and in order, until
 * the task fails. With BF_IN_PIECES, large frames come from the device through a small buffer. */
BF_API void bf_for_pieces(BfTask *task, gint64 index,
                          void (*func)(BfTask *task, const void *piece, gsize bytes, void *data), void *data);
/* The bytes of one sample. */
BF_API gsize bf_sample_size(BfSample sample);
/* Turns `count` samples into floats, by value. */
BF_API void bf_samples_to_float(const void *samples, BfSample sample, float *floats, gsize count);

/* Stream filters: the region of the output that this part must emit, all of it and in order. */
BF_API const BfRegion *bf_wanted(BfTask *task);
/* Stream filters: the most frames that the budget lets one emitted batch have. */
BF_API gint64 bf_batch(BfTask *task);
/* Stream filters: sends frames on as the next of the output. They must not change afterwards. */
BF_API void bf_emit(BfTask *task, BfFrames *frames);

/* Unfilled frames of the output's shape and the wanted rows, on the side where the filter works. */
BF_API BfFrames *bf_new_frames(BfTask *task, gint64 count);
/* Unfilled whole frames of any shape, on the side where the filter works. */
BF_API BfFrames *bf_new_shaped(BfTask *task, gint64 count, gint64 width, gint64 height, gint64 depth);
/* Unfilled frames with the count, shape and rows of `frames`, on the side where the filter works. */
BF_API BfFrames *bf_new_like(BfTask *task, const BfFrames *frames);
/* `count` of the frames, from `start` on. Copies nothing. */
BF_API BfFrames *bf_slice(BfTask *task, BfFrames *frames, gint64 start, gint64 count);
/* The batch's planes from `plane` on, as `count` frames of `depth` planes. Copies nothing. */
BF_API BfFrames *bf_regroup(BfTask *task, BfFrames *frames, gint64 plane, gint64 count, gint64 depth);
/* Copies all of `from` over the planes of `to` from `plane` on. Both are on the same side. */
BF_API void bf_copy(BfTask *task, BfFrames *to, gint64 plane, BfFrames *from);
/* Fills the frames with zeros. */
BF_API void bf_clear(BfTask *task, BfFrames *frames);
/* The frames as floats in host memory. Waits for the device. */
BF_API BfFrames *bf_on_host(BfTask *task, BfFrames *frames);
/* The frames as floats on this task's device. Does not wait. */
BF_API BfFrames *bf_on_device(BfTask *task, BfFrames *frames);
/* Returns `frames`, which now live until bf_release() or the end of this copy. */
BF_API BfFrames *bf_hold(BfTask *task, BfFrames *frames);
/* Ends one bf_hold(). NULL is ignored. */
BF_API void bf_release(BfTask *task, BfFrames *frames);

/* For long callbacks: bf_release_since() ends the life of all frames that came after bf_mark() and are not held. */
BF_API gsize bf_mark(BfTask *task);
BF_API void bf_release_since(BfTask *task, gsize mark);

/* A frame's metadata, of type a{sv}, or NULL. Frame filters pass their inputs' on by themselves. */
BF_API GVariant *bf_metadata(const BfFrames *frames, gint64 index);
/* Adds the entries of `entries` (a{sv}, floating or NULL) to a frame that is not yet emitted. */
BF_API void bf_add_metadata(BfFrames *frames, gint64 index, GVariant *entries);

/* The staging store holds frames of one shape: in memory within the budget, on disk beyond it. */
typedef struct BfStore BfStore;
/* An empty store that lives as long as this copy. */
BF_API BfStore *bf_store_new(BfTask *task);
/* Appends copies of the frames. */
BF_API void bf_store_add(BfTask *task, BfStore *store, BfFrames *frames);
/* The number of frames added. */
BF_API gint64 bf_store_length(BfStore *store);
/* Up to `count` frames from `first` on, in host memory; fewer where the depth changes. */
BF_API BfFrames *bf_store_get(BfTask *task, BfStore *store, gint64 first, gint64 count);

/* A store may instead keep pages: device memory of one size, by index, that is saved and loaded again and again. Both
 * calls wait for the device. A page that was never saved loads as zeros. */
BF_API void bf_store_save(BfTask *task, BfStore *store, gint64 index, BfFrames *page);
BF_API void bf_store_load(BfTask *task, BfStore *store, gint64 index, BfFrames *page);
/* From `start` on: as much of the filter's `room` as the budget gives this copy. No result may depend on it. */
BF_API gsize bf_room(BfTask *task);

/* ---- The device ---- */

typedef struct BfProgram BfProgram;
typedef struct BfKernel BfKernel;

/* Builds a file from the module's folder, BEAMFLOW_KERNEL_PATH or the installed kernels, or takes it
 * from the caches. `options` may be NULL. */
BF_API BfProgram *bf_program(BfTask *task, const char *file, const char *options);
/* The same from source. Build errors appear under the name `label`. */
BF_API BfProgram *bf_program_from_source(BfTask *task, const char *source, const char *label, const char *options);
/* The names of all the program's kernels, in the order of its source; ends with NULL. */
BF_API const char *const *bf_program_kernels(BfProgram *program);
/* This task's own kernel object. A NULL program is the filter's own, a NULL name the first. Cheap
 * after the first call. */
BF_API BfKernel *bf_kernel(BfTask *task, BfProgram *program, const char *name);
/* The number of OpenCL arguments that the kernel declares. */
BF_API int bf_kernel_arguments(BfKernel *kernel);

/* Unfilled device memory, as one row. Declare large amounts in `memory`. */
BF_API BfFrames *bf_scratch(BfTask *task, gsize bytes);
/* A copy of host data on the device, as one row. */
BF_API BfFrames *bf_table(BfTask *task, const void *data, gsize bytes);
/* Device memory that kernels add to with bf_count(). The core publishes it as `result`. */
BF_API BfFrames *bf_counter(BfTask *task, const char *result);

/* As group[0]: exactly `size` items run, in groups that the driver picks. */
#define BF_EXACT ((gint64)-1)

/* Work items, and items in a group. Without a group the core picks one. The size is rounded up. */
typedef struct {
    gint64 size[3];
    gint64 group[3];
} BfGrid;

/* One item for each sample of the batch, for kernels that begin with BF_EACH_PIXEL. */
static inline BfGrid bf_grid_of(const BfFrames *frames)
{
    const BfGrid grid = {{frames->width, frames->rows, frames->count * frames->depth}, {0, 0, 0}};
    return grid;
}

/* A grid of at least x * y * z items; the kernel checks its own bounds. */
static inline BfGrid bf_grid(gint64 x, gint64 y, gint64 z)
{
    const BfGrid grid = {{x, y, z}, {0, 0, 0}};
    return grid;
}

typedef enum {
    BF_ARG_FRAMES,
    BF_ARG_BUFFER,
    BF_ARG_INT,
    BF_ARG_LONG,
    BF_ARG_FLOAT,
    BF_ARG_BYTES,
    BF_ARG_LOCAL,
    BF_ARG_PROPERTIES,
} BfArgKind;

typedef struct {
    BfArgKind kind;
    const void *pointer;
    gint64 integer;
    double real;
} BfArg;

/* Kernel arguments, by what the kernel declares. */
/* clang-format off */
#define BF_AS_FRAMES(frames) {BF_ARG_FRAMES, (frames), 0, 0}                 /* BF_IN or BF_OUT */
#define BF_AS_BUFFER(frames) {BF_ARG_BUFFER, (frames), 0, 0}                 /* global T *; not a slice */
#define BF_AS_INT(value) {BF_ARG_INT, NULL, (gint64)(value), 0}              /* int */
#define BF_AS_LONG(value) {BF_ARG_LONG, NULL, (gint64)(value), 0}            /* long */
#define BF_AS_FLOAT(value) {BF_ARG_FLOAT, NULL, 0, (double)(value)}          /* float */
#define BF_AS_VALUE(lvalue) {BF_ARG_BYTES, &(lvalue), sizeof(lvalue), 0}     /* a struct or vector */
#define BF_AS_LOCAL(bytes) {BF_ARG_LOCAL, NULL, (gint64)(bytes), 0}          /* local T * */
#define BF_AS_PROPERTIES {BF_ARG_PROPERTIES, NULL, 0, 0}                     /* BfProperties */
/* clang-format on */

/* Enqueues a kernel, and does not wait. Use it through BF_LAUNCH. */
BF_API void bf_launch(BfTask *task, BfKernel *kernel, BfGrid grid, const BfArg *args, gsize count);

#define BF_LAUNCH(task, kernel, grid, ...)                                                                             \
    do {                                                                                                               \
        const BfArg bf_args[] = {__VA_ARGS__};                                                                         \
        bf_launch(task, kernel, grid, bf_args, G_N_ELEMENTS(bf_args));                                                 \
    } while (0)

typedef enum { BF_FORWARD, BF_INVERSE } BfDirection;

/* Unscaled transforms, in place, of `count` arrays of x * y * z complex values that lie back to
 * back in `data`. An axis of length 1 is left alone. Any lengths work; small factors are fastest. */
BF_API void bf_fft(BfTask *task, BfFrames *data, BfDirection direction, gint64 x, gint64 y, gint64 z, gint64 count);

/* In `describe`: the filter will transform that size in that direction. A GPU's plan takes up to a second to build,
 * which then goes on beside the rest of the planning, and leaves out the other direction. */
BF_API void bf_expect_fft(BfTask *task, BfDirection direction, gint64 x, gint64 y, gint64 z);

/* The task's device. Allocated by the core; later releases may add fields at the end. The handles
 * are borrowed, for other OpenCL libraries; work on the in-order `queue` needs no events. */
typedef struct {
    struct _cl_context *context;
    struct _cl_device_id *device;
    struct _cl_command_queue *queue;
    gboolean is_cpu;
    gboolean has_doubles;
    gint64 max_group;       /* work items */
    gint64 local_memory;    /* bytes */
    const char *extensions; /* OpenCL's names, with spaces between them */
} BfDevice;

/* In `describe` this is the first device of the run. */
BF_API const BfDevice *bf_device(BfTask *task);
/* The OpenCL buffer behind frames on a device, and the byte at which frame `index` begins. */
BF_API struct _cl_mem *bf_cl_buffer(const BfFrames *frames, gint64 index, gsize *offset);
/* In a source's `describe`, once its format is set: all its frames are floats that lie back to back in an
 * application's buffer. Filters read them there, and `process` is not called. */
BF_API void bf_give_from_buffer(BfTask *task, struct _cl_mem *buffer);
/* In `describe`: fails unless that is a buffer of at least `bytes`, in a context of the run. */
BF_API void bf_require_buffer(BfTask *task, struct _cl_mem *buffer, gsize bytes);
/* Copies the first `bytes` of the frames, as floats, to `offset` in such a buffer, and waits for that. Frames that are
 * on the buffer's device stay there. */
BF_API void bf_copy_to_buffer(BfTask *task, struct _cl_mem *buffer, gsize offset, BfFrames *frames, gsize bytes);
/* Fails with the name of an OpenCL error code, unless it is CL_SUCCESS. */
BF_API void bf_cl_check(BfTask *task, int code, const char *what);

G_END_DECLS

#endif
