/* Programs, kernels and raw handles, as a plugin sees them. */
#include "support/test.h"

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

static const BfProperty properties[] = {BF_STRING("file", NULL, "Kernel file"),
                                        BF_STRING("options", NULL, "Build options"),
                                        BF_STRING("kernel", NULL, "Kernel"),
                                        {0}};
static char *kernel_names;

static void run_file(BfTask *task)
{
    g_autofree char *path = g_canonicalize_filename(bf_string(task, "file"), NULL);
    BfProgram *program = bf_program(task, path, bf_string(task, "options"));

    g_free(kernel_names);
    kernel_names = g_strjoinv(" ", (char **)bf_program_kernels(program));
    BF_LAUNCH(task, bf_kernel(task, program, bf_string(task, "kernel")), ((BfGrid){{1, 1, 1}, {BF_EXACT}}),
              BF_AS_BUFFER(bf_out(task)));
}

static void fill_by_hand(BfTask *task)
{
    const float value = 42;
    gsize offset;
    cl_mem mem = bf_cl_buffer(bf_out(task), 0, &offset);
    bf_cl_check(task,
                clEnqueueFillBuffer(bf_device(task)->queue, mem, &value, sizeof value, offset,
                                    bf_out(task)->width > 1 ? 3 : sizeof value, 0, NULL, NULL),
                "filling");
}

static void add_filters(void)
{
    static const BfFilter file = {.name = "t-file", .kind = BF_FRAME, .properties = properties, .process = run_file};
    static const BfFilter raw = {.name = "t-raw", .kind = BF_FRAME, .process = fill_by_hand};
    bf_registry_add(test_registry(), &file, NULL);
    bf_registry_add(test_registry(), &raw, NULL);
}

static float value_of(const char *pipeline)
{
    g_autoptr(Stack) out = run_pipeline(pipeline, NULL);
    return out->data[0];
}

TEST("/compute/programs/the-cache-tells-options-and-includes-apart")
{
    add_filters();
    write_text("odd name.h", "#define BASE 10\n");
    write_text("k.cl", "/*\n#include \"k.cl\" */\n#include \"odd name.h\"\n"
                       "kernel void zulu(global float *out) { *out = BASE + EXTRA; }\n"
                       "kernel void alpha(global float *out) { *out = -1; }\n");
    g_assert_cmpfloat(value_of("dummy-data ! t-file file=k.cl options='-DEXTRA=1' ! out"), ==, 11);
    g_assert_cmpstr(kernel_names, ==, "zulu alpha");
    g_assert_cmpfloat(value_of("dummy-data ! t-file file=k.cl options='-DEXTRA=1' kernel=alpha ! out"), ==, -1);
    g_assert_cmpfloat(value_of("dummy-data ! t-file file=k.cl options='-DEXTRA=2' ! out"), ==, 12);
    write_text("odd name.h", "#define BASE 20\n");
    g_assert_cmpfloat(value_of("dummy-data ! t-file file=k.cl options='-DEXTRA=2' ! out"), ==, 22);
    assert_refused(BF_ERROR_PIPELINE, "no kernel 'beta'; it has: zulu, alpha",
                   "dummy-data ! t-file file=k.cl options='-DEXTRA=2' kernel=beta ! out", NULL);
}

TEST("/compute/programs/a-build-error-names-the-file-and-line")
{
    add_filters();
    write_text("bad.cl", "#include \"beamflow.cl\"\n\nkernel void k(global float *out) { *out = missing; }\n");
    assert_refused(BF_ERROR_PIPELINE, "bad.cl:3:", "dummy-data ! t-file file=bad.cl ! out", NULL);
    assert_refused(BF_ERROR_PIPELINE, "none.cl': not found", "dummy-data ! t-file file=none.cl ! out", NULL);
}

TEST("/compute/programs/raw-handles-and-a-failing-command")
{
    add_filters();
    g_assert_cmpfloat(value_of("dummy-data ! t-raw ! out"), ==, 42);
    assert_refused(BF_ERROR_DEVICE, "node 't-raw': filling failed with CL_INVALID_VALUE",
                   "dummy-data width=2 ! t-raw ! out", NULL);
}

TEST("/compute/programs/concurrent-processes-and-a-cache-that-cannot-be-written")
{
    assert_count(
        1, "for i in 1 2 3; do BEAMFLOW_CACHE=cache beamflow launch -q dummy-data ! clip ! null & pids+=($!); done;"
           "for pid in ${pids[@]}; do wait $pid || exit; done; ls -A cache | wc -l");
    assert_command(0, "Finished", "touch file; BEAMFLOW_CACHE=file/cache beamflow launch dummy-data ! clip ! null");
}
