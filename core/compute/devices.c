#include "devices.h"

#include "driver-cache.h"
#include "text.h"

enum { MOST = 64 };

static char *device_string(cl_device_id id, cl_device_info what)
{
    size_t size = 0;
    clGetDeviceInfo(id, what, 0, NULL, &size);
    char *text = g_malloc0(size + 1);
    clGetDeviceInfo(id, what, size, text, NULL);
    return g_strstrip(text);
}

static gint64 device_uint(cl_device_id id, cl_device_info what)
{
    cl_uint value = 0;
    clGetDeviceInfo(id, what, sizeof value, &value, NULL);
    return value;
}

static gint64 device_ulong(cl_device_id id, cl_device_info what)
{
    cl_ulong value = 0;
    clGetDeviceInfo(id, what, sizeof value, &value, NULL);
    return (gint64)value;
}

static BfDeviceClass class_of(cl_device_id id)
{
    const gint64 type = device_ulong(id, CL_DEVICE_TYPE);
    if (type & CL_DEVICE_TYPE_GPU)
        return device_uint(id, CL_DEVICE_HOST_UNIFIED_MEMORY) ? BF_INTEGRATED_GPU : BF_DISCRETE_GPU;
    return type & CL_DEVICE_TYPE_CPU ? BF_CPU : BF_ACCELERATOR;
}

static BfDeviceInfo *describe(cl_platform_id platform, cl_device_id id, int index)
{
    BfDeviceInfo *device = g_new(BfDeviceInfo, 1);
    char platform_name[256] = "";

    clGetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof platform_name - 1, platform_name, NULL);
    *device = (BfDeviceInfo){
        .index = index,
        .platform = platform,
        .id = id,
        .class = class_of(id),
        .name = device_string(id, CL_DEVICE_NAME),
        .vendor = device_string(id, CL_DEVICE_VENDOR),
        .platform_name = g_strdup(platform_name),
        .profile = device_string(id, CL_DEVICE_PROFILE),
        .version = device_string(id, CL_DEVICE_VERSION),
        .driver = device_string(id, CL_DRIVER_VERSION),
        .extensions = device_string(id, CL_DEVICE_EXTENSIONS),
        .units = device_uint(id, CL_DEVICE_MAX_COMPUTE_UNITS),
        .memory = device_ulong(id, CL_DEVICE_GLOBAL_MEM_SIZE),
        .max_allocation = device_ulong(id, CL_DEVICE_MAX_MEM_ALLOC_SIZE),
        .local_memory = device_ulong(id, CL_DEVICE_LOCAL_MEM_SIZE),
        .max_group = device_ulong(id, CL_DEVICE_MAX_WORK_GROUP_SIZE),
        .available = device_uint(id, CL_DEVICE_AVAILABLE) != 0,
        .compiler = device_uint(id, CL_DEVICE_COMPILER_AVAILABLE) != 0,
        .doubles = device_ulong(id, CL_DEVICE_DOUBLE_FP_CONFIG) != 0,
        .images = device_uint(id, CL_DEVICE_IMAGE_SUPPORT) != 0,
        .out_of_order = (device_ulong(id, CL_DEVICE_QUEUE_PROPERTIES) & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) != 0,
    };
    device->gl_sharing = strstr(device->extensions, "_gl_sharing") != NULL;
    /* The specification fixes the form "OpenCL <major>.<minor> <anything>". */
    if (g_str_has_prefix(device->version, "OpenCL ")) {
        char *dot;
        device->major = (int)g_ascii_strtoll(device->version + strlen("OpenCL "), &dot, 10);
        device->minor = *dot == '.' ? (int)g_ascii_strtoll(dot + 1, NULL, 10) : 0;
    }
    return device;
}

static void free_device(void *data)
{
    BfDeviceInfo *device = data;
    g_free(device->name);
    g_free(device->vendor);
    g_free(device->platform_name);
    g_free(device->profile);
    g_free(device->version);
    g_free(device->driver);
    g_free(device->extensions);
    g_free(device);
}

static int by_rank(const void *left, const void *right)
{
    const BfDeviceInfo *a = *(BfDeviceInfo *const *)left, *b = *(BfDeviceInfo *const *)right;
    if (a->class != b->class)
        return (int)a->class - (int)b->class;
    return a->units != b->units ? (int)(b->units - a->units) : a->index - b->index;
}

void bf_devices_rank(GPtrArray *devices)
{
    g_ptr_array_sort(devices, by_rank);
    for (guint i = 0; i < devices->len; i++)
        ((BfDeviceInfo *)devices->pdata[i])->index = (int)i;
}

/* CUDA's loader cuts the variable at its first colon, in place, which hides the other drivers from child processes. */
static cl_uint list_platforms(cl_platform_id platforms[MOST])
{
    char *drivers = getenv("OCL_ICD_FILENAMES");
    g_autofree char *whole = g_strdup(drivers);
    cl_uint count = 0;
    const cl_int code = clGetPlatformIDs(MOST, platforms, &count);

    if (g_strcmp0(drivers, whole) != 0)
        g_stpcpy(drivers, whole);
    return code == CL_SUCCESS ? MIN(count, MOST) : 0;
}

GPtrArray *bf_devices_list(GError **error)
{
    /* PoCL's first device query is not safe from two threads. */
    static GMutex first_query;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&first_query);
    g_autoptr(GPtrArray) devices = g_ptr_array_new_with_free_func(free_device);
    cl_platform_id platforms[MOST];
    const cl_uint n_platforms = list_platforms(platforms);

    for (cl_uint p = 0; p < n_platforms; p++) {
        cl_device_id ids[MOST];
        cl_uint n_ids = 0;
        if (clGetDeviceIDs(platforms[p], CL_DEVICE_TYPE_ALL, MOST, ids, &n_ids) != CL_SUCCESS)
            continue;
        for (cl_uint d = 0; d < MIN(n_ids, MOST); d++)
            g_ptr_array_add(devices, describe(platforms[p], ids[d], (int)devices->len));
    }
    g_autofree char *problem = devices->len == 0 && n_platforms ? bf_driver_cache_problem() : NULL;
    if (problem) {
        bf_set_error(error, BF_ERROR_DEVICE, "no OpenCL device was found: %s", problem);
        return NULL;
    }
    if (devices->len == 0) {
        bf_set_error(error, BF_ERROR_DEVICE,
                     "no OpenCL %s was found; install your GPU's OpenCL driver (such as nvidia-opencl-icd), or "
                     "pocl-opencl-icd to compute on the CPU",
                     n_platforms ? "device" : "platform");
        return NULL;
    }
    bf_devices_rank(devices);
    return g_steal_pointer(&devices);
}

/* A context may have sub-devices, which no platform lists. */
static void take_from_context(GPtrArray *devices, cl_context context)
{
    cl_device_id ids[MOST];
    size_t size = 0;

    g_ptr_array_set_size(devices, 0);
    if (clGetContextInfo(context, CL_CONTEXT_DEVICES, sizeof ids, ids, &size) != CL_SUCCESS)
        return;
    for (gsize i = 0; i < size / sizeof(cl_device_id); i++) {
        cl_platform_id platform = NULL;
        clGetDeviceInfo(ids[i], CL_DEVICE_PLATFORM, sizeof(cl_platform_id), &platform, NULL);
        g_ptr_array_add(devices, describe(platform, ids[i], (int)i));
    }
}

gboolean bf_devices_narrow(GPtrArray *devices, cl_context context, cl_platform_id platform, GError **error)
{
    if (context)
        take_from_context(devices, context);
    for (guint i = devices->len; platform && i-- > 0;)
        if (((BfDeviceInfo *)devices->pdata[i])->platform != platform)
            g_ptr_array_remove_index(devices, i);
    bf_devices_rank(devices);
    return devices->len > 0 || bf_set_error(error, BF_ERROR_DEVICE, "the application's OpenCL %s has no device",
                                            context ? "context" : "platform");
}

void bf_device_to_json(const BfDeviceInfo *device, JsonBuilder *builder)
{
    static const char *const types[] = {"gpu", "gpu", "acc", "cpu"};
    g_auto(GStrv) extensions = g_strsplit(device->extensions, " ", -1);
    g_autofree char *version = g_strdup_printf("%d.%d", device->major, device->minor);

    bf_json_int(builder, "index", device->index);
    bf_json_string(builder, "name", device->name);
    bf_json_string(builder, "type", types[device->class]);
    bf_json_bool(builder, "integrated", device->class == BF_INTEGRATED_GPU);
    bf_json_string(builder, "vendor", device->vendor);
    bf_json_string(builder, "platform", device->platform_name);
    bf_json_string(builder, "profile", device->profile);
    bf_json_string(builder, "version", version);
    bf_json_string(builder, "driver", device->driver);
    bf_json_int(builder, "compute_units", device->units);
    bf_json_int(builder, "memory", device->memory);
    bf_json_int(builder, "max_allocation", device->max_allocation);
    bf_json_int(builder, "local_memory", device->local_memory);
    bf_json_int(builder, "max_group", device->max_group);
    bf_json_bool(builder, "doubles", device->doubles);
    bf_json_bool(builder, "images", device->images);
    bf_json_bool(builder, "out_of_order", device->out_of_order);
    bf_json_bool(builder, "gl_sharing", device->gl_sharing);
    bf_json_bool(builder, "selected", !device->passed_over);
    bf_json_string(builder, "passed_over", device->passed_over);
    bf_json_begin_array(builder, "extensions");
    for (char **extension = extensions; *extension; extension++)
        if (**extension)
            bf_json_string(builder, NULL, *extension);
    json_builder_end_array(builder);
}
