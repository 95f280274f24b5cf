#include "memory.h"

static const BfProperty properties[] = {
    BF_POINTER("pointer", "The frames, back to back; only the library can set it"),
    BF_UINT("width", 1, 1, 131072, "Width of a frame, as stored"),
    BF_UINT("height", 1, 1, 131072, "Height of a frame"),
    BF_UINT("bitdepth", 32, 0, G_MAXUINT, "8 or 16 for unsigned integers, 32 for floats"),
    BF_UINT("number", 1, 1, 131072, "Frames"),
    BF_BOOL("complex-layout", FALSE, "Flag the frames as complex"),
    BF_ENUM("memory-location", HOST, locations, "With buffer, the pointer is an OpenCL buffer of floats"),
    {0},
};

static void describe(BfTask *task)
{
    BfFormat *out = bf_output(task);
    const gint64 bits = bf_int(task, "bitdepth");

    if (in_buffer(task) && bits != 32)
        bf_fail(task, BF_ERROR_PIPELINE, "memory-location=buffer takes only floats, and bitdepth is %ld", bits);
    if (!bf_pointer(task, "pointer"))
        bf_fail(task, BF_ERROR_PIPELINE, "pointer is not set; only the library can set it");
    if (bits != 8 && bits != 16 && bits != 32)
        bf_fail(task, BF_ERROR_PIPELINE, "bitdepth=%ld is none of 8, 16, 32", bits);
    out->width = bf_int(task, "width");
    out->height = bf_int(task, "height");
    out->length = bf_int(task, "number");
    out->is_complex = (gboolean)bf_int(task, "complex-layout");
    out->sample = bits == 8 ? BF_U8 : bits == 16 ? BF_U16 : BF_F32;
    if (in_buffer(task))
        bf_give_from_buffer(task, bf_pointer(task, "pointer"));
}

static void process(BfTask *task)
{
    const BfFrames *out = bf_out(task);
    const char *memory = bf_pointer(task, "pointer");
    const gsize row = out->width * bf_sample_size(out->sample);

    for (gint64 i = 0; i < out->count; i++)
        memcpy(bf_data(out, i), memory + ((out->first + i) * out->height + out->row) * row, out->rows * row);
}

BF_FILTER(memory_in, .name = "memory-in", .summary = "Emit frames from the application's memory", .kind = BF_SOURCE,
          .properties = properties, .describe = describe, .needs = bf_same_rows, .process = process);
