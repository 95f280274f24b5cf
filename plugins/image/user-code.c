#include "user-code.h"

const char *choose_user_program(BfTask *task, const char *stock, const char *options)
{
    BfFilter *self = bf_self(task);
    const char *source = bf_string(task, "source"), *filename = bf_string(task, "filename");
    const char *file = *filename ? filename : stock;

    self->kernel = bf_string(task, "kernel");
    self->options = bf_keep(task, g_strconcat(USER_OPTIONS " ", options, NULL), g_free);
    if (!*self->kernel)
        bf_fail(task, BF_ERROR_PIPELINE, "set kernel to the name of the function to run");
    if (*source && *filename)
        bf_fail(task, BF_ERROR_PIPELINE, "set source or filename, not both");

    if (*source)
        self->kernel_source = source;
    else if (g_file_test(file, G_FILE_TEST_IS_REGULAR))
        self->kernel_file = bf_keep(task, g_canonicalize_filename(file, NULL), g_free);
    else
        return self->kernel_file = file;
    return "";
}

BfGrid exact_grid(const BfFrames *frames, gint64 dimensions)
{
    return (BfGrid){{frames->width, dimensions > 1 ? frames->rows : 1, dimensions > 2 ? frames->depth : 1},
                    {BF_EXACT, 0, 0}};
}

void warn_of_partial_grid(BfTask *task)
{
    const BfFormat *in = bf_input(task, 0);
    const gint64 dimensions = bf_int(task, "dimensions");

    if ((dimensions < 3 && in->depth > 1) || (dimensions < 2 && in->height > 1))
        bf_warn(task, "with dimensions=%ld, work items cover only the first %s of %ld x %ld x %ld", dimensions,
                dimensions == 1 ? "row" : "plane", in->width, in->height, in->depth);
}

void launch_each_frame(BfTask *task, BfGrid grid)
{
    enum { MOST_INPUTS = 64 }; /* of any node */
    const int inputs = bf_inputs(task);
    BfFrames *out = bf_out(task), *result = bf_new_like(task, bf_slice(task, out, 0, 1));
    BfFrames *copies[MOST_INPUTS];
    BfArg args[MOST_INPUTS + 1];

    for (int port = 0; port < inputs; port++) {
        if (bf_input(task, port)->depth == bf_input(task, 0)->depth && bf_in(task, port)->depth < out->depth)
            bf_fail(task, BF_ERROR_INPUT, "volume %ld has fewer planes on input %d than on input 0", out->first, port);
        copies[port] = bf_new_like(task, bf_slice(task, bf_in(task, port), 0, 1));
        args[port] = (BfArg)BF_AS_BUFFER(copies[port]);
    }
    args[inputs] = (BfArg)BF_AS_BUFFER(result);
    for (gint64 i = 0; i < out->count; i++) {
        for (int port = 0; port < inputs; port++)
            bf_copy(task, copies[port], 0, bf_slice(task, bf_in(task, port), i, 1));
        /* What a kernel leaves unwritten must not depend on earlier frames. */
        bf_clear(task, result);
        bf_launch(task, bf_kernel(task, NULL, bf_self(task)->kernel), grid, args, inputs + 1);
        bf_copy(task, out, i * out->depth, result);
    }
}

gsize memory_of_copies(BfTask *task, const BfRegion *region G_GNUC_UNUSED, gint64 batch G_GNUC_UNUSED)
{
    gsize samples = 0;

    for (int port = -1; port < bf_inputs(task); port++) {
        const BfFormat *format = port < 0 ? bf_output(task) : bf_input(task, port);
        samples += format->width * format->height * format->depth;
    }
    return samples * sizeof(float);
}
