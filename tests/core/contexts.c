/* An application's own OpenCL context and buffers. */
#include "support/test.h"

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

enum { WIDTH = 24, HEIGHT = 10, COUNT = 13, BYTES = WIDTH * HEIGHT * COUNT * sizeof(float) };

#define FROM_BUFFER "memory-in memory-location=buffer width=24 height=10 number=13"

/* The tests' driver has two devices. */
static cl_platform_id find_devices(cl_device_id ids[2])
{
    cl_platform_id platform;

    clGetContextInfo(bf_resources_context(test_resources(), NULL), CL_CONTEXT_DEVICES, sizeof(cl_device_id), ids, NULL);
    clGetDeviceInfo(ids[0], CL_DEVICE_PLATFORM, sizeof(cl_platform_id), &platform, NULL);
    g_assert_cmpint(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 2, ids, NULL), ==, CL_SUCCESS);
    return platform;
}

static BfResources *adopt(cl_uint first, cl_uint count)
{
    cl_device_id ids[2];

    find_devices(ids);
    cl_context context = clCreateContext(NULL, count, ids + first, NULL, NULL, NULL);
    BfResources *resources = bf_resources_new_in_context(context, NULL);
    clReleaseContext(context);
    g_assert_true(bf_resources_context(resources, NULL) == context);
    return resources;
}

static BfRun *new_run(BfResources *resources, const char *pipeline, void *from, void *to)
{
    g_autoptr(BfGraph) graph = bf_graph_parse(test_registry(), (const char *[]){pipeline, NULL}, 0, NULL);

    g_assert_true(bf_node_set_pointer(bf_graph_find(graph, "memory-in", NULL), "pointer", from, NULL));
    g_assert_true(bf_node_set_pointer(bf_graph_find(graph, "memory-out", NULL), "pointer", to, NULL));
    return bf_run_new(graph, resources);
}

static void fetch(cl_context context, cl_mem from, Stack *to)
{
    cl_device_id ids[2];

    clGetContextInfo(context, CL_CONTEXT_DEVICES, sizeof ids, ids, NULL);
    cl_command_queue queue = clCreateCommandQueue(context, ids[0], 0, NULL);
    g_assert_cmpint(clEnqueueReadBuffer(queue, from, CL_TRUE, 0, to->planes * to->height * to->width * sizeof(float),
                                        to->data, 0, NULL, NULL),
                    ==, CL_SUCCESS);
    clReleaseCommandQueue(queue);
}

/* Between two buffers, the filters give the bits that they give between host arrays. Returns the host memory taken. */
static gint64 assert_same_in_buffers(BfResources *resources, const char *filters, gint64 limit)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Stack) in = stack_random(WIDTH, HEIGHT, 1, COUNT, 1);
    g_autofree char *plain = g_strdup_printf("in ! %s out", filters);
    g_autoptr(Stack) expected = run_pipeline(plain, in, NULL);
    g_autoptr(Stack) got = stack_random(expected->width, expected->height, expected->depth, expected->count, 2);
    const gsize bytes = got->planes * got->height * got->width * sizeof(float);
    g_autofree char *pipeline =
        g_strdup_printf(FROM_BUFFER " ! %s memory-out memory-location=buffer max-size=%zu", filters, bytes);
    cl_context context = bf_resources_context(resources, NULL);
    cl_mem from = clCreateBuffer(context, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, BYTES, in->data, NULL);
    cl_mem to = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, bytes, got->data, NULL);
    g_autoptr(BfRun) run = new_run(resources, pipeline, from, to);

    bf_run_set_limit(run, BF_LIMIT_BATCH, limit);
    bf_run_set_limit(run, BF_LIMIT_PART, limit);
    bf_run_execute(run, &error);
    g_assert_no_error(error);
    fetch(context, to, got);
    got->is_complex = expected->is_complex;
    assert_same_bits(got, expected);
    clReleaseMemObject(from);
    clReleaseMemObject(to);
    return bf_run_peak_memory(run);
}

static const char *const on_device[] = {"", "flip ! clip min=0.7 max=1.2 !",
                                        "crop y=2 height=5 ! transpose-projections !", NULL};

TEST("/run/contexts/buffers-of-an-adopted-context-never-reach-the-host")
{
    g_autoptr(BfResources) resources = adopt(1, 1);

    for (const char *const *filters = on_device; *filters; filters++)
        for (int limit = 0; limit < 4; limit += 3)
            g_assert_cmpint(assert_same_in_buffers(resources, *filters, limit), ==, 0);
    assert_same_in_buffers(resources, "buffer number=13 !", 0);
    assert_same_in_buffers(resources, "fft dimensions=2 !", 0);
}

TEST("/run/contexts/two-devices-in-one-context")
{
    g_autoptr(BfResources) resources = adopt(0, 2);
    g_autofree char *listed = bf_resources_to_json(resources, NULL);

    g_assert_null(strstr(listed, "\"selected\" : false"));
    assert_contains(listed, "\"index\" : 1");
    for (const char *const *filters = on_device; *filters; filters++)
        assert_same_in_buffers(resources, *filters, 2);
}

TEST("/run/contexts/host-integers-into-a-buffer-that-ends-early")
{
    guint8 in[] = {1, 2, 3, 4, 5, 6};
    const float expected[] = {1, 2, 3, -1};
    g_autoptr(Stack) got = stack_new(4, 1, 1, 1);
    cl_context context = bf_resources_context(test_resources(), NULL);
    cl_mem to = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof expected, (float[]){-1, -1, -1, -1}, NULL);
    g_autoptr(BfRun) run =
        new_run(test_resources(),
                "memory-in width=2 number=3 bitdepth=8 ! memory-out memory-location=buffer max-size=12", in, to);

    g_assert_true(bf_run_execute(run, NULL));
    assert_contains(bf_run_warning(run, 0)->message, "discarded");
    fetch(context, to, got);
    g_assert_cmpmem(got->data, sizeof expected, expected, sizeof expected);
    clReleaseMemObject(to);
}

static void assert_buffer_refused(BfResources *owner, gsize bytes, const char *pipeline, const char *part)
{
    g_autoptr(GError) error = NULL;
    cl_mem memory = clCreateBuffer(bf_resources_context(owner, NULL), 0, bytes, NULL, NULL);
    g_autoptr(BfRun) run = new_run(test_resources(), pipeline, memory, memory);

    g_assert_false(bf_run_plan(run, &error));
    g_assert_error(error, BF_ERROR, BF_ERROR_PIPELINE);
    assert_contains(error->message, part);
    clReleaseMemObject(memory);
}

TEST("/run/contexts/small-and-foreign-buffers-are-refused")
{
    g_autoptr(BfResources) other = adopt(0, 1);
    const char *reading = FROM_BUFFER " ! memory-out max-size=4";
    const char *writing = "memory-in ! memory-out memory-location=buffer max-size=400";

    assert_buffer_refused(test_resources(), BYTES - 4, reading, "has 12476 bytes, and must have 12480");
    assert_buffer_refused(test_resources(), 396, writing, "has 396 bytes, and must have 400");
    assert_buffer_refused(other, BYTES, reading, "another context");
    assert_buffer_refused(other, BYTES, writing, "another context");
}

TEST("/run/contexts/made-with-the-applications-properties")
{
    cl_device_id ids[2];
    const intptr_t platform = (intptr_t)find_devices(ids);
    const intptr_t given[] = {CL_CONTEXT_PLATFORM, platform, CL_CONTEXT_INTEROP_USER_SYNC, CL_TRUE, 0};
    g_autoptr(BfResources) resources = bf_resources_new_with_properties(given, "0");
    g_autoptr(BfResources) unknown = bf_resources_new_with_properties((const intptr_t[]){0x7fff, 1, 0}, "0");
    g_autoptr(GError) error = NULL;
    intptr_t kept[G_N_ELEMENTS(given)] = {0};

    clGetContextInfo(bf_resources_context(resources, NULL), CL_CONTEXT_PROPERTIES, sizeof kept, kept, NULL);
    g_assert_cmpmem(kept, sizeof kept, given, sizeof given);
    g_assert_cmpint(assert_same_in_buffers(resources, "flip !", 0), ==, 0);
    g_assert_null(bf_resources_context(unknown, &error));
    assert_contains(error->message, "CL_INVALID_PROPERTY");
}

TEST("/run/contexts/work-goes-on-without-idle-memory-and-the-compiler")
{
    g_autoptr(BfResources) resources = bf_resources_new("0");

    bf_resources_unload_compiler(resources);
    g_assert_cmpint(bf_resources_free_idle(resources), ==, 0);
    assert_same_in_buffers(resources, "flip !", 0);
    g_assert_cmpint(bf_resources_free_idle(resources), >=, BYTES);
    g_assert_cmpint(bf_resources_free_idle(resources), ==, 0);
    bf_resources_unload_compiler(resources);
    assert_same_in_buffers(resources, "calculate expression=v*v+3 !", 0);
}
