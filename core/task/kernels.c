/* The plugin API for programs, kernels and launches. */
#include "compute/fft.h"
#include "compute/programs.h"
#include "compute/source.h"
#include "task.h"
#include "text.h"

struct BfKernel {
    BfProgram *program;
    gboolean own;   /* of the filter's own program */
    gboolean first; /* asked for without a name */
    char *name;
    cl_kernel kernel;
    int arguments;
    size_t max_group;
};

/* What BF_IN and BF_OUT declare after the pointer; see beamflow.cl. */
typedef struct {
    cl_long offset, stride, first;
    cl_int width, height, depth, row, rows, count;
} View;

/* One that the step has asked for. */
typedef struct {
    const BfGpu *gpu;
    char *source, *label, *options;
    BfProgram *program;
} Known;

/* The node's own task has no device, but `describe` may want to look at one. */
static BfGpu *gpu_of(BfTask *task)
{
    BfContext *context = task->step->context;
    if (task->gpu || task->error)
        return task->gpu;
    return bf_context_open_devices(context, &task->error) ? bf_context_gpu(context, 0) : NULL;
}

const BfDevice *bf_device(BfTask *task)
{
    static const BfDevice none = {.max_group = 1};
    const BfGpu *gpu = gpu_of(task);
    return gpu ? &gpu->public : &none;
}

void bf_cl_check(BfTask *task, int code, const char *what)
{
    bf_cl_ok(code, what, bf_task_error(task));
}

static BfProgram *build(BfTask *task, BfGpu *gpu, const char *source, const char *label, const char *folder,
                        const char *options)
{
    g_autofree char *expanded = bf_source_expand(source, label, folder, options, &task->error);
    if (!expanded)
        return NULL;
    g_autofree char *type = g_regex_match_simple("\\bBfProperties\\b", expanded, G_REGEX_RAW, 0)
                                ? bf_properties_type(task->step, "BfProperties")
                                : NULL;
    g_autofree char *whole = g_strconcat(type ? type : "", expanded, NULL);
    const gint64 began = g_get_monotonic_time();
    BfProgram *program = bf_gpu_program(gpu, whole, label, options, &task->error);

    bf_trace_host(task->step->context->trace, "program", label, began);
    return program;
}

static BfProgram *build_file(BfTask *task, BfGpu *gpu, const char *file, const char *options)
{
    g_autofree char *path = bf_source_find(file, task->step->values->plugin->folder);
    g_autofree char *source = NULL;
    g_autoptr(GError) error = NULL;

    if (!path || !g_file_get_contents(path, &source, NULL, &error)) {
        bf_fail(task, BF_ERROR_PIPELINE, "kernel file '%s': %s", file,
                error ? error->message : "not found; BEAMFLOW_KERNEL_PATH adds folders to search");
        return NULL;
    }
    g_autofree char *folder = g_path_get_dirname(path);
    return build(task, gpu, source, file, folder, options);
}

static void clear_known(void *data)
{
    Known *known = data;
    g_free(known->source);
    g_free(known->label);
    g_free(known->options);
}

static BfProgram *recall(BfAccount *account, const BfGpu *gpu, const char *source, const char *label,
                         const char *options)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&account->lock);

    for (guint i = 0; account->programs && i < account->programs->len; i++) {
        const Known *known = &g_array_index(account->programs, Known, i);
        if (known->gpu == gpu && g_strcmp0(known->label, label) == 0 && g_strcmp0(known->options, options) == 0 &&
            g_strcmp0(known->source, source) == 0)
            return known->program;
    }
    return NULL;
}

/* The step remembers its programs, so that no batch reads or hashes a source again. */
static BfProgram *find_program(BfTask *task, const char *source, const char *label, const char *options)
{
    BfAccount *account = task->step->account;
    BfGpu *gpu = gpu_of(task);
    BfProgram *program = task->error ? NULL : recall(account, gpu, source, label, options);

    if (program || task->error)
        return program;
    program = source ? build(task, gpu, source, label, task->step->values->plugin->folder, options)
                     : build_file(task, gpu, label, options);
    if (!program)
        return NULL;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&account->lock);
    if (!account->programs) {
        account->programs = g_array_new(FALSE, FALSE, sizeof(Known));
        g_array_set_clear_func(account->programs, clear_known);
    }
    g_array_append_vals(account->programs, &(Known){gpu, g_strdup(source), g_strdup(label), g_strdup(options), program},
                        1);
    return program;
}

BfProgram *bf_program(BfTask *task, const char *file, const char *options)
{
    return find_program(task, NULL, file, options);
}

BfProgram *bf_program_from_source(BfTask *task, const char *source, const char *label, const char *options)
{
    return find_program(task, source, label, options);
}

static BfProgram *own_program(BfTask *task)
{
    const BfFilter *filter = &task->step->filter;

    if (filter->kernel_source)
        return bf_program_from_source(task, filter->kernel_source, filter->name, filter->options);
    if (filter->kernel_file)
        return bf_program(task, filter->kernel_file, filter->options);
    bf_fail(task, BF_ERROR_PIPELINE, "its filter has no kernel file or source");
    return NULL;
}

static void free_kernel(void *data)
{
    BfKernel *kernel = data;
    clReleaseKernel(kernel->kernel);
    g_free(kernel->name);
    g_free(kernel);
}

static BfKernel *new_kernel(BfTask *task, BfProgram *program, const char *name)
{
    const char *const *names = bf_program_kernels(program);
    cl_uint arguments = 0;
    size_t max_group = 1;
    cl_int code;

    if (!names[0] || (name && !g_strv_contains(names, name))) {
        g_autofree char *all = g_strjoinv(", ", program->kernels);
        bf_fail(task, BF_ERROR_PIPELINE, "%s has no kernel '%s'; it has: %s", program->label, name ? name : "",
                *all ? all : "none");
        return NULL;
    }
    cl_kernel made = clCreateKernel(program->program, name ? name : names[0], &code);
    if (!bf_cl_ok(code, "creating a kernel", &task->error))
        return NULL;
    clGetKernelInfo(made, CL_KERNEL_NUM_ARGS, sizeof arguments, &arguments, NULL);
    clGetKernelWorkGroupInfo(made, gpu_of(task)->info->id, CL_KERNEL_WORK_GROUP_SIZE, sizeof max_group, &max_group,
                             NULL);

    BfKernel *kernel = g_new(BfKernel, 1);
    *kernel = (BfKernel){program, FALSE, !name, g_strdup(name ? name : names[0]), made, (int)arguments, max_group};
    if (!task->kernels)
        task->kernels = g_ptr_array_new_with_free_func(free_kernel);
    g_ptr_array_add(task->kernels, kernel);
    return kernel;
}

BfKernel *bf_kernel(BfTask *task, BfProgram *program, const char *name)
{
    for (guint i = 0; task->kernels && i < task->kernels->len; i++) {
        BfKernel *kernel = task->kernels->pdata[i];
        if ((program ? kernel->program == program : kernel->own) &&
            (name ? g_str_equal(kernel->name, name) : kernel->first))
            return kernel;
    }
    BfProgram *source = program || task->error ? program : own_program(task);
    BfKernel *kernel = task->error ? NULL : new_kernel(task, source, name);
    if (kernel)
        kernel->own = !program;
    return kernel;
}

int bf_kernel_arguments(BfKernel *kernel)
{
    return kernel ? kernel->arguments : 0;
}

static cl_int set_frames(BfTask *task, cl_kernel kernel, cl_uint *index, const BfArg *arg)
{
    const BfFrames *frames = arg->pointer;
    gsize offset = 0;
    cl_mem mem = frames ? bf_cl_buffer(frames, 0, &offset) : NULL;

    if (!frames || bf_frames_gpu(frames) != task->gpu || (arg->kind == BF_ARG_BUFFER && offset)) {
        bf_fail(task, BF_ERROR_FAILED,
                "its filter passes a kernel memory that is not on the device, or a slice as a buffer");
        return CL_SUCCESS;
    }
    const cl_int code = clSetKernelArg(kernel, (*index)++, sizeof(cl_mem), &mem);
    if (arg->kind == BF_ARG_BUFFER || code != CL_SUCCESS)
        return code;
    const View view = {(cl_long)(offset / sizeof(float)),
                       (cl_long)((bf_frames_offset(frames, 1) - offset) / sizeof(float)),
                       frames->first,
                       (cl_int)frames->width,
                       (cl_int)frames->height,
                       (cl_int)frames->depth,
                       (cl_int)frames->row,
                       (cl_int)frames->rows,
                       (cl_int)frames->count};
    return clSetKernelArg(kernel, (*index)++, sizeof view, &view);
}

static cl_int set_argument(BfTask *task, cl_kernel kernel, cl_uint *index, const BfArg *arg)
{
    const cl_int whole = (cl_int)arg->integer;
    const cl_float real = (cl_float)arg->real;

    switch (arg->kind) {
    case BF_ARG_FRAMES:
    case BF_ARG_BUFFER:
        return set_frames(task, kernel, index, arg);
    case BF_ARG_INT:
        return clSetKernelArg(kernel, (*index)++, sizeof whole, &whole);
    case BF_ARG_LONG:
        return clSetKernelArg(kernel, (*index)++, sizeof(cl_long), &arg->integer);
    case BF_ARG_FLOAT:
        return clSetKernelArg(kernel, (*index)++, sizeof real, &real);
    case BF_ARG_PROPERTIES:
        return clSetKernelArg(kernel, (*index)++, g_bytes_get_size(task->step->properties),
                              g_bytes_get_data(task->step->properties, NULL));
    default:
        return clSetKernelArg(kernel, (*index)++, arg->integer, arg->pointer);
    }
}

/* Few different groups, because PoCL compiles a kernel anew for each. */
static void choose_group(const BfGpu *gpu, const BfKernel *kernel, const BfGrid *grid, size_t group[3])
{
    const gboolean flat = grid->size[1] == 1;

    group[0] = gpu->public.is_cpu ? 64 : flat ? 256 : 64;
    group[1] = gpu->public.is_cpu || flat ? 1 : 4;
    group[2] = 1;
    while (group[0] * group[1] > kernel->max_group)
        group[group[1] > 1] /= 2;
}

static void enqueue(BfTask *task, const BfKernel *kernel, const size_t offset[3], const size_t size[3],
                    const size_t *group)
{
    BfTrace *trace = task->step->context->trace;
    cl_event event = NULL;
    const cl_int code = clEnqueueNDRangeKernel(task->gpu->public.queue, kernel->kernel, 3, offset, size, group, 0, NULL,
                                               trace ? &event : NULL);

    if (code != CL_SUCCESS) {
        g_autofree char *what = g_strdup_printf("launching the kernel '%s'", kernel->name);
        bf_cl_check(task, code, what);
    } else if (event) {
        bf_trace_device(trace, task->gpu, "compute", kernel->name, event, event);
        clReleaseEvent(event);
    }
}

static void enqueue_grid(BfTask *task, const BfKernel *kernel, const BfGrid *grid)
{
    /* NVIDIA has room for 65535 groups along y and z. */
    const size_t most_groups = 32768;
    size_t group[3], size[3];

    choose_group(task->gpu, kernel, grid, group);
    for (int axis = 0; axis < 3; axis++) {
        if (grid->group[0] > 0)
            group[axis] = MAX(grid->group[axis], 1);
        size[axis] = grid->group[0] == BF_EXACT ? (size_t)grid->size[axis]
                                                : (grid->size[axis] + group[axis] - 1) / group[axis] * group[axis];
    }
    if (grid->group[0]) {
        enqueue(task, kernel, NULL, size, grid->group[0] == BF_EXACT ? NULL : group);
        return;
    }
    for (size_t z = 0; z < size[2]; z += most_groups)
        for (size_t y = 0; y < size[1]; y += most_groups * group[1])
            enqueue(task, kernel, (size_t[]){0, y, z},
                    (size_t[]){size[0], MIN(size[1] - y, most_groups * group[1]), MIN(size[2] - z, most_groups)},
                    group);
}

void bf_launch(BfTask *task, BfKernel *kernel, BfGrid grid, const BfArg *args, gsize count)
{
    cl_uint index = 0;

    if (!task->gpu || !kernel)
        bf_fail(task, BF_ERROR_FAILED, "its filter launches a kernel where it has no device or no kernel");
    for (gsize i = 0; i < count && !task->error; i++) {
        const cl_int code = set_argument(task, kernel->kernel, &index, &args[i]);
        if (code != CL_SUCCESS)
            bf_fail(task, BF_ERROR_PIPELINE, "the kernel '%s' does not take what is given as argument %zu: %s",
                    kernel->name, i + 1, bf_cl_error_name(code));
    }
    if (task->error)
        return;
    if ((int)index != kernel->arguments)
        bf_fail(task, BF_ERROR_PIPELINE, "the kernel '%s' takes more arguments than it is given", kernel->name);
    else if (grid.size[0] > 0 && grid.size[1] > 0 && grid.size[2] > 0)
        enqueue_grid(task, kernel, &grid);
}

gsize bf_task_frame_args(BfTask *task, BfArg *args)
{
    gsize count = 0;
    for (int port = 0; port < bf_inputs(task); port++)
        args[count++] = (BfArg)BF_AS_FRAMES(bf_in(task, port));
    args[count++] = (BfArg)BF_AS_FRAMES(bf_out(task));
    return count;
}

void bf_launch_own_kernel(BfTask *task)
{
    BfKernel *kernel = bf_kernel(task, NULL, task->step->filter.kernel);
    BfArg args[BF_MOST_PORTS + 2];
    gsize count = bf_task_frame_args(task, args);

    if (bf_kernel_arguments(kernel) > 2 * (int)count)
        args[count++] = (BfArg)BF_AS_PROPERTIES;
    bf_launch(task, kernel, bf_grid_of(bf_out(task)), args, count);
}

void bf_expect_fft(BfTask *task, BfDirection direction, gint64 x, gint64 y, gint64 z)
{
    const BfContext *context = task->step->context;

    /* Some drivers cannot build two programs at once, and a run of one thread never does. */
    if (context->threads == 1)
        return;
    /* A CPU's cores have no time to spare for it. */
    for (int i = 0; MIN(x, MIN(y, z)) > 0 && x * y * z > 1 && gpu_of(task) && i < bf_context_devices(context); i++)
        if (!bf_context_gpu(context, i)->public.is_cpu)
            bf_gpu_expect_fft(bf_context_gpu(context, i), (gint64[]){x, y, z}, direction);
}

void bf_fft(BfTask *task, BfFrames *data, BfDirection direction, gint64 x, gint64 y, gint64 z, gint64 count)
{
    BfTrace *trace = task->step->context->trace;
    gsize offset;
    cl_mem mem = bf_cl_buffer(data, 0, &offset);

    if (!mem || x < 1 || y < 1 || z < 1 || x * y * z * count * sizeof(cl_float2) > bf_frames_bytes(data))
        bf_fail(task, BF_ERROR_FAILED, "its filter transforms data that the device does not hold");
    if (task->error)
        return;
    cl_event before = trace ? bf_gpu_mark(task->gpu) : NULL;
    bf_gpu_fft(task->gpu, mem, offset, (gint64[]){x, y, z}, count, direction, &task->error);
    cl_event after = trace ? bf_gpu_mark(task->gpu) : NULL;
    bf_trace_device(trace, task->gpu, "compute", y * z > 1 ? "fft of planes" : "fft of rows", before, after);
    g_clear_pointer(&before, clReleaseEvent);
    g_clear_pointer(&after, clReleaseEvent);
}
