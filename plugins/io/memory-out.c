#include "memory.h"

static const BfProperty properties[] = {
    BF_POINTER("pointer", "Where the frames go, back to back as floats; only the library can set it"),
    BF_ULONG("max-size", 0, "Room at the pointer; what does not fit is discarded, with a warning", .unit = "bytes"),
    BF_ENUM("memory-location", HOST, locations, "With buffer, the pointer is an OpenCL buffer"),
    {0},
};

static void describe(BfTask *task)
{
    if (!bf_pointer(task, "pointer"))
        bf_fail(task, BF_ERROR_PIPELINE, "pointer is not set; only the library can set it");
    if (bf_int(task, "max-size") < (gint64)sizeof(float))
        bf_fail(task, BF_ERROR_PIPELINE, "max-size=%ld has no room for a float", bf_int(task, "max-size"));
    /* Then a frame's place depends on the depths of those before it. */
    if (bf_input(task, 0)->missing_planes == BF_UNKNOWN)
        bf_self(task)->flags = BF_IN_TURN;
    if (in_buffer(task)) {
        bf_require_buffer(task, bf_pointer(task, "pointer"), bf_int(task, "max-size"));
        bf_self(task)->flags |= BF_ANYWHERE;
    }
}

static void process(BfTask *task)
{
    const BfFormat *format = bf_input(task, 0);
    const BfFrames *in = bf_in(task, 0);
    const gint64 room = bf_int(task, "max-size") / (gint64)sizeof(float), plane = in->width * in->height;
    const gint64 samples = in->count * in->depth * plane;
    gint64 start = in->first * format->depth * plane;

    if (format->missing_planes == BF_UNKNOWN) {
        gint64 *taken = bf_shared(task);
        start = *taken;
        *taken += samples;
    }
    const gsize bytes = CLAMP(room - start, 0, samples) * sizeof(float);
    if (bytes && in_buffer(task))
        bf_copy_to_buffer(task, bf_pointer(task, "pointer"), start * sizeof(float), bf_in(task, 0), bytes);
    else if (bytes)
        memcpy((float *)bf_pointer(task, "pointer") + start, bf_data(in, 0), bytes);
    if (start + samples > room)
        bf_warn(task, "the frames exceed max-size=%ld, and the rest is discarded", bf_int(task, "max-size"));
}

BF_FILTER(memory_out, .name = "memory-out", .summary = "Store frames in the application's memory", .kind = BF_SINK,
          .flags = BF_SHAREABLE, .properties = properties, .shared_size = sizeof(gint64), .describe = describe,
          .process = process);
