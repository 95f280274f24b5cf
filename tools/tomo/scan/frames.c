/* Reading the frames of one role. */
#include "layout.h"

#include <beamflow-plugin.h>

void frames_clear(Frames *frames)
{
    g_free(frames->path);
    g_free(frames->ranges);
    g_clear_pointer(&frames->indices, g_array_unref);
    g_clear_pointer(&frames->exposures, g_array_unref);
    g_clear_pointer(&frames->places, g_array_unref);
    *frames = (Frames){0};
}

BfNode *chain_read(Chain *chain, const Frames *frames, const char *name, const GArray *indices, const GArray *rows)
{
    g_autoptr(GArray) chosen = numbers_pick(frames->indices, indices);

    chain->last = NULL;
    chain_add(chain, frames->filter ? frames->filter : "read", name);
    chain_set(chain, "path", frames->path);
    chain_set(chain, "image-ranges", frames->ranges);
    if (frames->filter && chosen)
        chain_add(chain, "pick", NULL);
    chain_set_array(chain, "indices", chosen);
    if (frames->filter && rows) {
        chain_add(chain, "transpose-projections", NULL);
        chain_add(chain, "pick", NULL);
        chain_set_array(chain, "indices", rows);
        return chain_add(chain, "transpose-projections", NULL);
    }
    chain_set_array(chain, "rows", rows);
    return chain->last;
}

/* Planning `read ! null` indexes the files, for all later runs too. It reads only headers, and opens no device. */
gboolean frames_measure(Session *session, Frames *frames, const char *name, GError **error)
{
    Chain chain = chain_begin(session);

    chain_read(&chain, frames, name, NULL, NULL);
    chain_add(&chain, "null", "end");
    g_autoptr(BfGraph) graph = chain_finish(&chain, error);
    g_autoptr(BfRun) run = graph ? session_new_run(session, graph) : NULL;
    if (!run || !bf_run_plan(run, error))
        return FALSE;

    const BfFormat *format = bf_run_format(run, name);
    frames->width = format->width;
    frames->height = format->height;
    frames->count = format->length;
    frames->sample = format->sample;
    return format->depth == 1 || tomo_fail(error, BF_ERROR_INPUT, "%s: the %s are colour images, and must be grey",
                                           frames->filter ? "memory" : frames->path, name);
}

typedef struct {
    const GArray *rows; /* that are still to be picked */
    Visitor visitor;
    void *data;
} Visit;

static void visit_batch(BfTask *task)
{
    const Visit *visit = bf_pointer(task, "data");
    const BfFrames *in = bf_in(task, 0);
    const gint64 rows = visit->rows ? visit->rows->len : in->rows;
    const gsize pitch = in->width * bf_sample_size(in->sample);
    float *floats = bf_host_scratch(task, sizeof(float) * in->width * rows);

    for (gint64 i = 0; floats && i < in->count; i++) {
        for (gint64 y = 0; y < rows; y++)
            bf_samples_to_float((char *)bf_data(in, i) + pitch * (visit->rows ? (gint64)NUMBER_AT(visit->rows, y) : y),
                                in->sample, floats + y * in->width, in->width);
        visit->visitor(in->first + i, floats, visit->data);
    }
}

gboolean frames_visit(Session *session, const Frames *frames, const char *name, const GArray *indices,
                      const GArray *rows, Visitor visitor, void *data, GError **error)
{
    Visit visit = {frames->filter ? rows : NULL, visitor, data};
    Chain chain = chain_begin(session);

    chain_read(&chain, frames, name, indices, frames->filter ? NULL : rows);
    chain_add(&chain, "call", "check");
    chain_set_pointer(&chain, "function", (void *)visit_batch);
    chain_set_pointer(&chain, "data", &visit);
    g_autoptr(BfRun) run = session_probe(session, chain_finish(&chain, error), 0, error);
    return run != NULL;
}

typedef struct {
    float *values;
    gsize each;
} Pile;

static void add_to_pile(gint64 index, const float *values, void *pile)
{
    memcpy(((Pile *)pile)->values + index * ((Pile *)pile)->each, values, sizeof(float) * ((Pile *)pile)->each);
}

float *frames_load(Session *session, const Frames *frames, const char *name, const GArray *indices, const GArray *rows,
                   GError **error)
{
    const gsize each = frames->width * (rows ? rows->len : frames->height),
                count = indices ? indices->len : frames->count;
    g_autofree float *values = g_try_new(float, each *count);

    if (!values)
        tomo_fail(error, BF_ERROR_MEMORY, "there is no host memory to look at %zu of the %s", count, name);
    return values && frames_visit(session, frames, name, indices, rows, add_to_pile, &(Pile){values, each}, error)
               ? g_steal_pointer(&values)
               : NULL;
}
