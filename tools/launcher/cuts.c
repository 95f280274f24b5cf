#include "cuts.h"

static const BfProperty noise_properties[] = {
    BF_UINT("width", 1, 1, G_MAXINT, "Width of a frame"),
    BF_UINT("height", 1, 1, G_MAXINT, "Height of a frame"),
    BF_UINT("number", 1, 1, G_MAXINT, "Frames"),
    BF_UINT("seed", 0, 0, G_MAXINT, "Chooses the values"),
    {0},
};

static void describe_noise(BfTask *task)
{
    bf_output(task)->width = bf_int(task, "width");
    bf_output(task)->height = bf_int(task, "height");
    bf_output(task)->length = bf_int(task, "number");
}

/* Each row has a seed of its own, so that it is the same in any cut. */
static void make_noise(BfTask *task)
{
    const BfFrames *out = bf_out(task);

    for (gint64 frame = 0; frame < out->count; frame++) {
        float *sample = bf_data(out, frame);
        for (gint64 y = out->row; y < out->row + out->rows; y++) {
            const guint32 seed[] = {bf_int(task, "seed"), out->first + frame, y};
            g_autoptr(GRand) random = g_rand_new_with_seed_array(seed, G_N_ELEMENTS(seed));
            for (gint64 x = 0; x < out->width; x++)
                *sample++ = (float)g_rand_double(random);
        }
    }
}

static const BfProperty band_properties[] = {
    BF_UINT("row", 0, 0, G_MAXINT, "The first row to keep"),
    BF_UINT("rows", 1, 1, G_MAXINT, "Rows to keep"),
    {0},
};

static void describe_band(BfTask *task)
{
    bf_output(task)->height = bf_int(task, "rows");
}

static void band_needs(BfTask *task, int port G_GNUC_UNUSED, BfRegion *region)
{
    region->row += bf_int(task, "row");
    region->row_end += bf_int(task, "row");
}

/* It is given only the rows that it needs. */
static void copy_band(BfTask *task)
{
    const BfFrames *in = bf_in(task, 0), *out = bf_out(task);

    for (gint64 frame = 0; frame < out->count; frame++)
        memcpy(bf_data(out, frame), bf_data(in, frame), sizeof(float) * out->depth * out->rows * out->width);
}

static const BfProperty keep_properties[] = {BF_POINTER("output", "The Output to fill"), {0}};

static void describe_kept(BfTask *task)
{
    Output *output = bf_pointer(task, "output");

    output->width = bf_input(task, 0)->width;
    output->height = bf_input(task, 0)->height;
}

static void keep(BfTask *task)
{
    const Output *output = bf_pointer(task, "output");
    const BfFrames *in = bf_in(task, 0);

    for (gint64 frame = 0; frame < in->count; frame++)
        g_ptr_array_add(output->frames,
                        g_bytes_new(bf_data(in, frame), sizeof(float) * in->depth * in->rows * in->width));
}

gboolean cuts_register(BfRegistry *registry, GError **error)
{
    static const BfFilter noise = {.name = NOISE,
                                   .kind = BF_SOURCE,
                                   .properties = noise_properties,
                                   .describe = describe_noise,
                                   .needs = bf_same_rows,
                                   .process = make_noise};
    static const BfFilter band = {.name = "check-filter.band",
                                  .kind = BF_FRAME,
                                  .flags = BF_ON_HOST,
                                  .properties = band_properties,
                                  .describe = describe_band,
                                  .needs = band_needs,
                                  .process = copy_band};
    static const BfFilter kept = {.name = "check-filter.keep",
                                  .kind = BF_SINK,
                                  .flags = BF_IN_TURN,
                                  .properties = keep_properties,
                                  .describe = describe_kept,
                                  .process = keep};

    return bf_registry_add(registry, &noise, error) && bf_registry_add(registry, &band, error) &&
           bf_registry_add(registry, &kept, error);
}

static BfGraph *cut_graph(const Subject *subject, Cut cut, Output *output, GError **error)
{
    g_autoptr(GPtrArray) words = g_ptr_array_copy(subject->words, (GCopyFunc)(void *)g_strdup, NULL);

    if (cut.frames)
        g_ptr_array_add(words, g_strdup_printf("! select first=%ld number=%ld", cut.first, cut.frames));
    if (cut.rows)
        g_ptr_array_add(words, g_strdup_printf("! check-filter.band row=%ld rows=%ld", cut.row, cut.rows));
    g_ptr_array_add(words, g_strdup("! check-filter.keep"));
    g_ptr_array_add(words, NULL);

    g_autoptr(BfGraph) graph =
        bf_graph_parse(subject->registry, (const char *const *)words->pdata, BF_PARSE_DEFAULT, error);
    BfNode *sink = graph ? bf_graph_find(graph, "check-filter.keep", error) : NULL;
    return sink && bf_node_set_pointer(sink, "output", output, error) ? g_steal_pointer(&graph) : NULL;
}

Output *cut_run(const Subject *subject, Cut cut, GError **error)
{
    g_autoptr(Output) output = g_new(Output, 1);

    *output = (Output){
        .first = cut.first, .row = cut.row, .frames = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref)};
    g_autoptr(BfGraph) graph = cut_graph(subject, cut, output, error);
    if (!graph)
        return NULL;
    g_autoptr(BfRun) run = bf_run_new(graph, subject->resources);
    bf_run_set_limit(run, BF_LIMIT_BATCH, cut.batch);
    bf_run_set_limit(run, BF_LIMIT_PART, cut.part);
    return bf_run_execute(run, error) ? g_steal_pointer(&output) : NULL;
}

void output_free(Output *output)
{
    g_ptr_array_unref(output->frames);
    g_free(output);
}

gboolean output_agrees(const Output *whole, const Output *some, Cut cut)
{
    const gsize line = sizeof(float) * whole->width, rows = cut.rows ? cut.rows : whole->height;

    if (some->frames->len != (cut.frames ? cut.frames : whole->frames->len) || some->width != whole->width)
        return FALSE;
    for (guint i = 0; i < some->frames->len; i++) {
        gsize whole_size, size;
        const char *expected = g_bytes_get_data(whole->frames->pdata[some->first + i], &whole_size);
        const char *found = g_bytes_get_data(some->frames->pdata[i], &size);
        const gsize planes = whole_size / line / whole->height;

        if (size != planes * some->height * line)
            return FALSE;
        for (gsize z = 0; z < planes; z++)
            if (memcmp(expected + (z * whole->height + cut.row) * line,
                       found + (z * some->height + cut.row - some->row) * line, rows * line) != 0)
                return FALSE;
    }
    return TRUE;
}
