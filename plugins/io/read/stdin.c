/* Raw frames from standard input. */
#include "samples.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>

enum { PATIENCE_MS = 50 };

static const BfProperty properties[] = {
    BF_UINT("width", 0, 0, G_MAXUINT, "Width of a frame"),
    BF_UINT("height", 0, 0, G_MAXUINT, "Height of a frame"),
    BF_UINT("bitdepth", 32, 0, G_MAXUINT, "8 or 16 for unsigned samples, 32 for floats"),
    BF_BOOL("convert", TRUE, "Samples become floats; false is refused"),
    {0},
};

static void describe(BfTask *task)
{
    BfFormat *out = bf_output(task);

    require_conversion(task);
    require_bitdepth(task, "bitdepth");
    out->width = bf_int(task, "width");
    out->height = bf_int(task, "height");
    out->sample = stored_sample(stored_of_bitdepth(bf_int(task, "bitdepth")));
    if (out->width == 0 || out->height == 0)
        bf_fail(task, BF_ERROR_PIPELINE, "set width and height");
}

/* Waits only for the first frame and for the rest of one that has begun. */
static void process(BfTask *task)
{
    const BfFrames *out = bf_out(task);
    const gint64 frame = out->width * out->height * (gint64)bf_sample_size(out->sample);
    gboolean *ended = bf_shared(task);
    gint64 done = 0;

    while (!*ended && done < out->count * frame && !bf_failed(task)) {
        const gboolean whole = done > 0 && done % frame == 0;
        const int ready = poll(&(struct pollfd){STDIN_FILENO, POLLIN, 0}, 1, whole ? 0 : PATIENCE_MS);
        if (ready == 0 && whole)
            break;
        if (ready == 0)
            continue;
        const gssize got = ready < 0 ? -1 : read(STDIN_FILENO, (char *)bf_data(out, 0) + done, frame - done % frame);
        if (got < 0 && errno != EINTR && errno != EAGAIN)
            bf_fail(task, BF_ERROR_INPUT, "standard input: %s", g_strerror(errno));
        *ended = got == 0;
        done += MAX(got, 0);
    }
    if (*ended && done % frame != 0)
        bf_fail(task, BF_ERROR_INPUT, "standard input ended within frame %ld, after %ld of its %ld bytes",
                out->first + done / frame + 1, done % frame, frame);
    bf_shorten(task, done / frame, 1);
}

BF_FILTER(standard_input, .name = "stdin", .summary = "Read raw frames from standard input", .kind = BF_SOURCE,
          .flags = BF_IN_TURN, .properties = properties, .shared_size = sizeof(gboolean), .describe = describe,
          .process = process);
