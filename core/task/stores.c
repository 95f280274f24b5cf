/* The plugin API for staging stores, and the filters at the two ends of a stack. */
#include "compute/stack.h"
#include "task.h"

BfStore *bf_store_new(BfTask *task)
{
    return bf_keep(task, bf_store_open(&task->step->context->lease.stores), (GDestroyNotify)bf_store_close);
}

static void put(BfTask *task, BfStore *store, BfFrames *given, gint64 index, gboolean raw)
{
    g_autoptr(BfFrames) frames = bf_arrive(task, given, raw);
    if (!task->error)
        bf_store_put(store, frames, index, &task->error);
}

void bf_store_add(BfTask *task, BfStore *store, BfFrames *frames)
{
    g_autoptr(BfFrames) host = bf_download(task, frames);
    put(task, store, host, bf_store_length(store), FALSE);
}

BfFrames *bf_store_get(BfTask *task, BfStore *store, gint64 first, gint64 count)
{
    const BfFrames shape = bf_store_shape(store, first, count);

    if (shape.count == 0)
        bf_fail(task, BF_ERROR_FAILED, "its filter asks the staging store for frame %ld, which it does not hold",
                first);
    BfFrames *frames = bf_own_on_host(task, bf_allocate(task, &shape, NULL));
    if (!task->error)
        bf_store_read(store, frames, &task->error);
    return frames;
}

void bf_store_take_input(BfTask *task, BfStore *store)
{
    BfFrames *in = bf_in(task, 0);

    /* Only a source's own edge is sure to keep one sample type. */
    put(task, store, in, in->first, in->sample == bf_output(task)->sample);
}

void bf_store_fill_output(BfTask *task, BfStore *store)
{
    BfFrames *out = bf_out(task);
    const BfFrames shape = bf_store_shape(store, out->first, out->count);

    bf_shorten(task, shape.count, shape.depth);
    if (shape.count && !task->error)
        bf_store_read(store, out, &task->error);
}

typedef struct {
    BfStack *stack;
    BfContents *contents;
} End;

static const BfProperty stack_properties[] = {BF_POINTER("stack", "A BfStack; only the library can set it"), {0}};

static End *find_stack(BfTask *task)
{
    End *end = bf_shared(task);
    BfStack *stack = bf_pointer(task, "stack");

    if (!stack)
        bf_fail(task, BF_ERROR_PIPELINE, "stack is not set; only the library can set it");
    else if (bf_stack_resources(stack) != task->step->context->resources)
        bf_fail(task, BF_ERROR_PIPELINE, "its stack belongs to other resources than the run");
    else
        end->stack = bf_keep(task, bf_stack_ref(stack), (GDestroyNotify)bf_stack_unref);
    return end->stack ? end : NULL;
}

static void describe_in(BfTask *task)
{
    End *end = find_stack(task);

    if (!end)
        return;
    end->contents = bf_keep(task, bf_stack_contents(end->stack), (GDestroyNotify)bf_contents_unref);
    if (!end->contents) {
        bf_fail(task, BF_ERROR_INPUT, "its stack is empty, as no run has filled it");
        return;
    }
    *bf_output(task) = end->contents->format;
    *bf_output_info(task) = end->contents->info;
    task->step->resident = end->contents->frames;
}

static void give_frames(BfTask *task)
{
    bf_store_fill_output(task, ((End *)bf_shared(task))->contents->store);
}

const BfFilter bf_stack_in_filter = {.name = "stack-in",
                                     .summary = "Emit the frames of a stack, which an earlier run has filled",
                                     .kind = BF_SOURCE,
                                     .properties = stack_properties,
                                     .shared_size = sizeof(End),
                                     .describe = describe_in,
                                     .needs = bf_same_rows,
                                     .process = give_frames};

static void describe_out(BfTask *task)
{
    BfContext *context = task->step->context;
    const gboolean from_device = bf_step_input(task->step, 0)->on_device;
    End *end = find_stack(task);

    if (!end || (from_device && !bf_context_open_devices(context, &task->error)))
        return;
    end->contents = bf_keep(task,
                            bf_contents_new(context->resources, bf_input(task, 0), bf_input_info(task, 0),
                                            from_device ? bf_context_gpu(context, 0) : NULL),
                            (GDestroyNotify)bf_contents_unref);
    bf_self(task)->flags = end->contents->frames ? BF_ANYWHERE : BF_RAW_SAMPLES;
}

static void take_frames(BfTask *task)
{
    const BfContents *contents = ((End *)bf_shared(task))->contents;

    if (contents->store) {
        bf_store_take_input(task, contents->store);
        return;
    }
    /* The lane may be another device's. */
    BfGpu *own = task->gpu;
    task->gpu = bf_frames_gpu(contents->frames);
    bf_copy(task, contents->frames, bf_in(task, 0)->first * contents->format.depth, bf_on_device(task, bf_in(task, 0)));
    task->gpu = own;
}

static void commit(BfTask *task)
{
    const End *end = bf_shared(task);

    if (end->contents->store)
        end->contents->format.length = bf_store_length(end->contents->store);
    bf_stack_replace(end->stack, end->contents);
}

const BfFilter bf_stack_out_filter = {.name = "stack-out",
                                      .summary = "Keep frames in a stack, for later runs",
                                      .kind = BF_SINK,
                                      .properties = stack_properties,
                                      .shared_size = sizeof(End),
                                      .describe = describe_out,
                                      .process = take_frames,
                                      .flush = commit};
