#include "resources.h"

#include "fft.h"
#include "host.h"
#include "programs.h"
#include "text.h"

struct BfResources {
    gatomicrefcount refs;
    char *selection;
    gboolean profiling;
    cl_context adopted;      /* or NULL */
    cl_platform_id platform; /* that the application has named, or NULL */
    GArray *properties;      /* its others for new contexts; ends with 0 */
    BfRoom stacks_on_host, stacks_on_device;

    GMutex lock; /* held while opening */
    GPtrArray *devices;
    GPtrArray *gpus;
    GThread *warming;
};

static void close_gpu(void *data)
{
    BfGpu *gpu = data;
    cl_command_queue queues[] = {gpu->upload, gpu->public.queue, gpu->download};

    g_ptr_array_unref(gpu->ffts);
    g_hash_table_unref(gpu->programs);
    g_hash_table_unref(gpu->building);
    bf_pool_free(gpu->spare_device);
    bf_pool_free(gpu->spare_pinned);
    for (gsize i = 0; i < G_N_ELEMENTS(queues); i++) {
        if (queues[i]) {
            clFinish(queues[i]);
            clReleaseCommandQueue(queues[i]);
        }
    }
    if (gpu->public.context)
        clReleaseContext(gpu->public.context);
    g_mutex_clear(&gpu->lock);
    g_cond_clear(&gpu->built);
    g_free(gpu);
}

static cl_context context_for(const BfResources *resources, const BfDeviceInfo *info, cl_int *code)
{
    const cl_context_properties platform[] = {CL_CONTEXT_PLATFORM, (cl_context_properties)info->platform};
    g_autoptr(GArray) properties = g_array_copy(resources->properties);

    if (resources->adopted) {
        *code = clRetainContext(resources->adopted);
        return resources->adopted;
    }
    g_array_prepend_vals(properties, platform, 2);
    return clCreateContext((cl_context_properties *)properties->data, 1, &info->id, NULL, NULL, code);
}

static BfGpu *open_gpu(const BfResources *resources, const BfDeviceInfo *info, GError **error)
{
    const gboolean profiling = g_atomic_int_get(&resources->profiling);
    BfGpu *gpu = g_new0(BfGpu, 1);
    cl_command_queue *queues[] = {&gpu->upload, &gpu->public.queue, &gpu->download};
    cl_int code;

    gpu->info = info;
    gpu->profiling = profiling;
    gpu->public = (BfDevice){
        .context = context_for(resources, info, &code),
        .device = info->id,
        /* The variable lets tests run the kernels of a GPU where there is none. */
        .is_cpu = info->class == BF_CPU && !g_getenv("BEAMFLOW_AS_GPU"),
        .has_doubles = info->doubles,
        .max_group = info->max_group,
        .local_memory = info->local_memory,
        .extensions = info->extensions,
    };
    for (gsize i = 0; i < G_N_ELEMENTS(queues) && code == CL_SUCCESS; i++)
        *queues[i] =
            clCreateCommandQueue(gpu->public.context, info->id, profiling ? CL_QUEUE_PROFILING_ENABLE : 0, &code);
    gpu->spare_device = bf_pool_new();
    gpu->spare_pinned = bf_pool_new();
    gpu->programs = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)bf_program_free);
    gpu->building = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    gpu->ffts = g_ptr_array_new_with_free_func((GDestroyNotify)bf_fft_plan_free);
    g_mutex_init(&gpu->lock);
    g_cond_init(&gpu->built);

    if (bf_cl_ok(code, "opening it", error))
        return gpu;
    g_prefix_error(error, "device '%s': ", info->name);
    close_gpu(gpu);
    return NULL;
}

BfResources *bf_resources_new(const char *devices)
{
    BfResources *resources = g_new0(BfResources, 1);
    g_atomic_ref_count_init(&resources->refs);
    g_mutex_init(&resources->lock);
    resources->selection = g_strdup(devices ? devices : g_getenv("BEAMFLOW_DEVICES"));
    resources->properties = g_array_new(TRUE, FALSE, sizeof(cl_context_properties));
    bf_resources_limit_stacks(resources, 0, 0, NULL);
    return resources;
}

BfResources *bf_resources_new_in_context(cl_context context, const char *devices)
{
    g_return_val_if_fail(context, NULL);
    /* The variables count the host's devices, not the context's. A list of no terms keeps them out. */
    BfResources *resources = bf_resources_new(devices && *devices ? devices : ",");

    clRetainContext(context);
    resources->adopted = context;
    return resources;
}

BfResources *bf_resources_new_with_properties(const intptr_t *properties, const char *devices)
{
    BfResources *resources = bf_resources_new(devices);

    for (; properties && *properties; properties += 2) {
        if (*properties == CL_CONTEXT_PLATFORM)
            memcpy(&resources->platform, properties + 1, sizeof(cl_platform_id));
        else
            g_array_append_vals(resources->properties, properties, 2);
    }
    return resources;
}

BfResources *bf_resources_ref(BfResources *resources)
{
    g_atomic_ref_count_inc(&resources->refs);
    return resources;
}

void bf_resources_unref(BfResources *resources)
{
    if (!g_atomic_ref_count_dec(&resources->refs))
        return;
    g_clear_pointer(&resources->warming, g_thread_join);
    g_clear_pointer(&resources->gpus, g_ptr_array_unref);
    g_clear_pointer(&resources->devices, g_ptr_array_unref);
    g_clear_pointer(&resources->adopted, clReleaseContext);
    g_array_unref(resources->properties);
    g_mutex_clear(&resources->lock);
    g_free(resources->stacks_on_host.scratch);
    g_free(resources->selection);
    g_free(resources);
}

void bf_resources_enable_profiling(BfResources *resources)
{
    g_atomic_int_set(&resources->profiling, TRUE);
}

void bf_resources_limit_stacks(BfResources *resources, gint64 memory, gint64 device_memory, const char *scratch)
{
    resources->stacks_on_host.limit = memory > 0 ? memory : -1;
    resources->stacks_on_device.limit = device_memory > 0 ? device_memory : -1;
    bf_room_set_scratch(&resources->stacks_on_host, scratch);
}

BfRoom *bf_resources_stack_room(BfResources *resources, gboolean on_device)
{
    BfRoom *room = on_device ? &resources->stacks_on_device : &resources->stacks_on_host;
    const BfDeviceInfo *info = on_device ? ((BfGpu *)resources->gpus->pdata[0])->info : NULL;

    /* Runs take half by default, and a CPU's memory is the host's. */
    if (room->limit < 0)
        room->limit = !info ? bf_host_memory() / 4
                      : info->class == BF_CPU || info->class == BF_INTEGRATED_GPU
                          ? MIN(info->memory, bf_host_memory()) / 8
                          : info->memory / 4;
    return room;
}

static gboolean find_devices(BfResources *resources, GError **error)
{
    if (resources->devices)
        return TRUE;
    resources->devices = bf_devices_list(error);
    if (resources->devices && !bf_devices_narrow(resources->devices, resources->adopted, resources->platform, error))
        g_clear_pointer(&resources->devices, g_ptr_array_unref);
    return resources->devices != NULL;
}

GPtrArray *bf_resources_open(BfResources *resources, GError **error)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&resources->lock);

    if (resources->gpus)
        return resources->gpus;
    if (!find_devices(resources, error) || !bf_devices_select(resources->devices, resources->selection, error))
        return NULL;

    g_autoptr(GPtrArray) gpus = g_ptr_array_new_with_free_func(close_gpu);
    for (guint i = 0; i < resources->devices->len; i++) {
        const BfDeviceInfo *info = resources->devices->pdata[i];
        if (info->passed_over)
            continue;
        BfGpu *gpu = open_gpu(resources, info, error);
        if (!gpu)
            return NULL;
        gpu->number = (int)gpus->len;
        g_ptr_array_add(gpus, gpu);
    }
    return resources->gpus = g_steal_pointer(&gpus);
}

cl_context bf_resources_context(BfResources *resources, GError **error)
{
    const GPtrArray *gpus = bf_resources_open(resources, error);
    return gpus ? ((BfGpu *)gpus->pdata[0])->public.context : NULL;
}

void bf_resources_unload_compiler(BfResources *resources)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&resources->lock);

    for (guint i = 0; resources->gpus && i < resources->gpus->len; i++)
        clUnloadPlatformCompiler(((BfGpu *)resources->gpus->pdata[i])->info->platform);
}

gint64 bf_resources_free_idle(BfResources *resources)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&resources->lock);
    gsize bytes = 0;

    for (guint i = 0; resources->gpus && i < resources->gpus->len; i++) {
        const BfGpu *gpu = resources->gpus->pdata[i];
        bytes += bf_pool_free_idle(gpu->spare_device) + bf_pool_free_idle(gpu->spare_pinned);
    }
    return (gint64)bytes;
}

static void *open_quietly(void *resources)
{
    return bf_resources_open(resources, NULL);
}

void bf_resources_warm_up(BfResources *resources)
{
    /* Whoever holds the lock is opening the devices already. */
    if (!g_mutex_trylock(&resources->lock))
        return;
    if (!resources->warming && !resources->gpus)
        resources->warming = g_thread_try_new("bf-open", open_quietly, resources, NULL);
    g_mutex_unlock(&resources->lock);
}

void bf_resources_wait(BfResources *resources)
{
    g_mutex_lock(&resources->lock);
    GThread *warming = g_steal_pointer(&resources->warming);
    const GPtrArray *gpus = resources->gpus;
    g_mutex_unlock(&resources->lock);

    if (warming)
        g_thread_join(warming);
    for (guint i = 0; gpus && i < gpus->len; i++)
        bf_gpu_wait_for_ffts(gpus->pdata[i]);
}

char *bf_resources_to_json(BfResources *resources, GError **error)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&resources->lock);
    g_autoptr(JsonBuilder) builder = json_builder_new();
    g_autoptr(GError) refusal = NULL;

    if (!find_devices(resources, error))
        return NULL;
    /* Where no device is usable, the list is what explains it. */
    if (!bf_devices_select(resources->devices, resources->selection, &refusal) && refusal->code == BF_ERROR_PIPELINE) {
        g_propagate_error(error, g_steal_pointer(&refusal));
        return NULL;
    }
    json_builder_begin_array(builder);
    for (guint i = 0; i < resources->devices->len; i++) {
        json_builder_begin_object(builder);
        bf_device_to_json(resources->devices->pdata[i], builder);
        json_builder_end_object(builder);
    }
    json_builder_end_array(builder);
    return bf_json_text(builder);
}
