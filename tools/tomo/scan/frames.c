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
    g_clear_pointer(&frames->stack, bf_stack_unref);
    g_free(frames->stack_digest);
    *frames = (Frames){0};
}

/* A stack claims no input files. So that --resume still sees them change, a node is named after them. */
static void add_stacked(Chain *chain, const Frames *frames, const char *name, const GArray *indices)
{
    g_autofree char *label = g_strconcat(name, "-", frames->stack_digest, NULL);
    g_autoptr(GArray) within = numbers_new();
    const double first = indices ? NUMBER_AT(indices, 0) : 0;
    const double count = indices ? NUMBER_AT(indices, indices->len - 1) + 1 - first : (double)frames->count;

    chain_add(chain, "stack-in", name);
    chain_set_pointer(chain, "stack", frames->stack);
    chain_add(chain, "select", label);
    chain_set_number(chain, "first", first - (double)frames->stack_first);
    chain_set_number(chain, "number", count);
    if (!indices || indices->len == count)
        return;
    for (guint i = 0; i < indices->len; i++)
        numbers_add(within, NUMBER_AT(indices, i) - first);
    chain_add(chain, "pick", NULL);
    chain_set_array(chain, "indices", within);
}

static void add_source(Chain *chain, const Frames *frames, const char *name, const GArray *indices)
{
    g_autoptr(GArray) chosen = numbers_pick(frames->indices, indices);

    chain_add(chain, frames->filter ? frames->filter : "read", name);
    chain_set(chain, "path", frames->path);
    chain_set(chain, "image-ranges", frames->ranges);
    if (frames->filter && chosen)
        chain_add(chain, "pick", NULL);
    chain_set_array(chain, "indices", chosen);
}

BfNode *chain_read(Chain *chain, const Frames *frames, const char *name, const GArray *indices, const GArray *rows)
{
    chain->last = NULL;
    (frames->stack ? add_stacked : add_source)(chain, frames, name, indices);
    if (!frames_pick_rows(frames) && rows) {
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

gboolean frames_are_as_found(const Frames *frames, const GArray *indices, const GArray *rows, const BfFormat *now,
                             GError **error)
{
    return (now->length == (indices ? indices->len : frames->count) && now->width == frames->width &&
            now->height == (rows ? rows->len : frames->height) && now->depth == 1) ||
           tomo_fail(error, BF_ERROR_INPUT,
                     "%s: the number or the size of its frames has changed since they were counted; start again once "
                     "they are all written",
                     frames->filter ? "memory" : frames->path);
}

gboolean frames_stack(Session *session, Frames *frames, const char *name, gint64 first, gint64 end, GError **error)
{
    g_autoptr(BfStack) stack = bf_stack_new(session->resources);
    g_autoptr(GArray) indices = end - first < frames->count ? numbers_new() : NULL;
    Chain chain = chain_begin(session);

    for (gint64 i = first; indices && i < end; i++)
        numbers_add(indices, (double)i);
    chain_read(&chain, frames, name, indices, NULL);
    chain_add(&chain, "stack-out", NULL);
    chain_set_pointer(&chain, "stack", stack);
    g_autoptr(BfRun) run = session_probe(session, chain_finish(&chain, error), 0, error);
    if (!run)
        return FALSE;
    /* The run has told them, but no later one reads the files to have them for its report. */
    const gboolean was_muted = session->is_muted;
    session->is_muted = TRUE;
    for (int i = 0; bf_run_warning(run, i); i++)
        session_warn(session, g_intern_string(bf_run_warning(run, i)->code), "%s", bf_run_warning(run, i)->message);
    session->is_muted = was_muted;
    g_autofree char *digest = bf_run_digest(run);
    frames->stack = g_steal_pointer(&stack);
    frames->stack_first = first;
    frames->stack_digest = g_compute_checksum_for_string(G_CHECKSUM_SHA1, digest, -1);
    return TRUE;
}

Scan scan_without_stacks(const Scan *scan)
{
    Scan files = *scan;

    for (Role role = 0; role < ROLES; role++)
        files.frames[role].stack = NULL;
    return files;
}

/* The rows that the source picks. Any others are picked from its frames. */
static const GArray *rows_read(const Visit *visit)
{
    return frames_pick_rows(visit->frames) ? visit->rows : NULL;
}

static void visit_batch(BfTask *task)
{
    const Visit *visit = bf_pointer(task, "data");
    const BfFrames *in = bf_in(task, 0);
    const GArray *picked = rows_read(visit) ? NULL : visit->rows;
    const gint64 rows = picked ? picked->len : in->rows;
    const gsize pitch = in->width * bf_sample_size(in->sample), each = in->width * rows;
    const gsize at_once = visit->visitor ? each : (gsize)in->width;
    float *scratch = visit->pile ? NULL : bf_host_scratch(task, sizeof(float) * at_once);
    GError *error = NULL;

    if (!frames_are_as_found(visit->frames, visit->indices, rows_read(visit), bf_input(task, 0), &error))
        bf_fail_with(task, error);
    for (gint64 i = 0; i < in->count && !bf_failed(task); i++) {
        float *floats = visit->pile ? visit->pile + (in->first + i) * each : scratch;
        for (gint64 y = 0; y < rows; y++) {
            bf_samples_to_float((char *)bf_data(in, i) + pitch * (picked ? (gint64)NUMBER_AT(picked, y) : y),
                                in->sample, visit->row_visitor ? floats : floats + y * in->width, in->width);
            if (visit->row_visitor)
                visit->row_visitor(in->first + i, y, floats, visit->data);
        }
        if (visit->visitor)
            visit->visitor(in->first + i, floats, visit->data);
    }
}

gboolean frames_visit_all(Session *session, const Visit *visits, int count, GError **error)
{
    Chain chain = chain_begin(session);

    for (const Visit *visit = visits; visit < visits + count; visit++) {
        g_autofree char *name = g_strconcat("check-", visit->name, NULL);
        chain_read(&chain, visit->frames, visit->name, visit->indices, rows_read(visit));
        chain_add(&chain, "call", name);
        chain_set_pointer(&chain, "function", (void *)visit_batch);
        chain_set_pointer(&chain, "data", (void *)visit);
    }
    g_autoptr(BfRun) run = session_probe(session, chain_finish(&chain, error), 0, error);
    return run != NULL;
}

gboolean frames_visit(Session *session, const Frames *frames, const char *name, const GArray *indices,
                      const GArray *rows, Visitor visitor, void *data, GError **error)
{
    return frames_visit_all(session, &(Visit){frames, name, indices, rows, .visitor = visitor, .data = data}, 1, error);
}

float *frames_load(Session *session, const Frames *frames, const char *name, const GArray *indices, const GArray *rows,
                   GError **error)
{
    const gsize each = frames->width * (rows ? rows->len : frames->height),
                count = indices ? indices->len : frames->count;
    g_autofree float *values = floats_try_new(each * count);

    if (!values)
        tomo_fail(error, BF_ERROR_MEMORY, "there is no host memory to look at %zu of the %s", count, name);
    return values && frames_visit_all(session, &(Visit){frames, name, indices, rows, .pile = values}, 1, error)
               ? g_steal_pointer(&values)
               : NULL;
}
