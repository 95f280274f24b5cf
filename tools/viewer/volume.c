/* Cuts through a finished output. Its slices pass through `read` a few at a time, and no device is opened. */
#include "viewer.h"

#include <beamflow-plugin.h>

typedef struct {
    JsonNode *report;
    char *path;   /* for `read` */
    gint64 first; /* the index there of slice 0 */
    gint64 width, height, slices;
    double low, per_level;
} Volume;

static void volume_clear(Volume *volume)
{
    g_clear_pointer(&volume->report, json_node_unref);
    g_free(volume->path);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Volume, volume_clear)

/* NULL unless it is a plain value. */
static JsonNode *fact(JsonNode *report, const char *section, const char *name)
{
    JsonNode *part =
        JSON_NODE_HOLDS_OBJECT(report) ? json_object_get_member(json_node_get_object(report), section) : NULL;
    JsonNode *node =
        part && JSON_NODE_HOLDS_OBJECT(part) ? json_object_get_member(json_node_get_object(part), name) : NULL;

    return node && JSON_NODE_HOLDS_VALUE(node) ? node : NULL;
}

static double number_of(JsonNode *report, const char *name)
{
    JsonNode *node = fact(report, "volume", name);
    return node ? CLAMP(json_node_get_double(node), -G_MAXFLOAT, G_MAXFLOAT) : 0;
}

static gint64 count_of(JsonNode *report, const char *name)
{
    return (gint64)CLAMP(number_of(report, name), 0, G_MAXINT);
}

static JsonNode *load_report(const char *folder, GError **error)
{
    g_autofree char *path = g_build_filename(folder, "report.json", NULL);
    g_autoptr(JsonParser) parser = json_parser_new();

    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR) || !json_parser_load_from_file(parser, path, NULL) ||
        !json_parser_get_root(parser) || !fact(json_parser_get_root(parser), "volume", "slices")) {
        refuse(error,
               "%s holds no finished volume, as it has no whole report.json; of a batch or a series, name one volume's "
               "folder",
               folder);
        return NULL;
    }
    return json_parser_steal_root(parser);
}

/* An output's slices would pass for projections. */
gboolean folder_is_output(const char *folder)
{
    g_autoptr(GDir) names = g_dir_open(folder, 0, NULL);
    g_autoptr(JsonNode) report = load_report(folder, NULL);
    gboolean found = report != NULL;

    for (const char *name; names && !found && (name = g_dir_read_name(names));)
        found = g_regex_match_simple("^(slice_[0-9]{5}\\.tif|volume\\.(h5|tif|zarr)|index\\.json)\\z", name,
                                     G_REGEX_RAW, 0);
    return found;
}

/* Other --rows may have filled the folder too. One that is missing would shift those after it. */
static gboolean find_slices(Volume *volume, const char *folder, GError **error)
{
    const gint64 first_row = count_of(volume->report, "first_slice");
    g_autoptr(GDir) names = g_dir_open(folder, 0, error);
    GString *pattern = g_string_new(NULL);
    gint64 found = 0;

    for (const char *name; names && (name = g_dir_read_name(names));) {
        if (!g_regex_match_simple("^slice_[0-9].*\\.tif\\z", name, G_REGEX_RAW, 0))
            continue;
        const gint64 row = g_ascii_strtoll(name + strlen("slice_"), NULL, 10);
        volume->first += row < first_row;
        found += row >= first_row && row < first_row + volume->slices;
    }
    for (const char *letter = folder; *letter; letter++)
        g_string_append_printf(pattern, strchr("*?[\\", *letter) ? "\\%c" : "%c", *letter);
    volume->path = g_string_free(g_string_append(pattern, "/slice_[0-9]*.tif"), FALSE);
    return names && (found == volume->slices ||
                     refuse(error, "%s has %ld files for the %ld slices of its report", folder, found, volume->slices));
}

static gboolean volume_open(const Viewer *viewer, Volume *volume, GError **error)
{
    const char *folder = viewer->volume ? viewer->volume : viewer->output;

    if (!folder)
        return refuse(error, "there is no volume, as the viewer has no --output");
    JsonNode *report = volume->report = load_report(folder, error);
    if (!report)
        return FALSE;
    const gint64 bits = count_of(report, "bits");
    volume->width = count_of(report, "width");
    volume->height = count_of(report, "height");
    volume->slices = count_of(report, "slices");
    volume->low = number_of(report, "minimum");
    volume->per_level = bits == 32 ? 1 : (number_of(report, "maximum") - volume->low) / (bits == 8 ? 255 : 65535);

    JsonNode *given = fact(report, "options", "format");
    const char *format = given ? json_node_get_string(given) : NULL;
    if (!format || g_str_equal(format, "tiff"))
        return find_slices(volume, folder, error);
    volume->path = g_build_filename(folder,
                                    g_str_has_prefix(format, "hdf5") ? "volume.h5:/volume"
                                    : g_str_equal(format, "zarr")    ? "volume.zarr"
                                                                     : "volume.tif",
                                    NULL);
    return TRUE;
}

gboolean volume_check(const Viewer *viewer, GError **error)
{
    g_auto(Volume) volume = {0};
    return volume_open(viewer, &volume, error);
}

gboolean serve_volume(Request *request, GError **error)
{
    g_auto(Volume) volume = {0};

    return volume_open(request->viewer, &volume, error) &&
           answer_object(request,
                         json_object_ref(json_object_get_object_member(json_node_get_object(volume.report), "volume")));
}

typedef struct {
    const Volume *volume;
    BfPicture *picture;
    gint64 column; /* -1 for all that is read of a slice */
} Cut;

static void take_slices(BfTask *task)
{
    const Cut *cut = bf_pointer(task, "data");
    const BfFrames *in = bf_in(task, 0);
    const gint64 count = cut->column < 0 ? in->width * in->rows : in->rows;

    for (gint64 i = 0; i < in->count; i++) {
        const char *samples = bf_data(in, i);
        float *to = cut->picture->values + (in->first + i) * count;
        if (cut->column < 0)
            bf_samples_to_float(samples, in->sample, to, count);
        for (gint64 y = 0; cut->column >= 0 && y < count; y++)
            bf_samples_to_float(samples + (y * in->width + cut->column) * bf_sample_size(in->sample), in->sample,
                                to + y, 1);
        for (gint64 x = 0; x < count; x++)
            to[x] = (float)(cut->volume->low + to[x] * cut->volume->per_level);
    }
}

static gboolean set_number(BfNode *node, const char *property, gint64 number, GError **error)
{
    return bf_node_set_numbers(node, property, &(double){(double)number}, 1, error);
}

static gboolean check_shape(BfRun *run, void *data, GError **error)
{
    const BfFormat *found = bf_run_format(run, "volume"), *wanted = data;

    return (found->width == wanted->width && found->height == wanted->height && found->depth == 1 &&
            found->length == wanted->length) ||
           refuse(error, "the volume's files do not have the size that report.json gives");
}

/* Reads `count` slices that lie `every` apart: all of each, or only the `row` unless that is -1. */
static gboolean read_cut(Request *request, Cut *cut, gint64 first, gint64 count, gint64 every, gint64 row,
                         GError **error)
{
    const Volume *volume = cut->volume;
    g_autoptr(BfGraph) graph = bf_graph_new(request->viewer->launch.registry);
    BfNode *source = bf_graph_add(graph, "read", "volume", error);
    BfNode *sink = source ? bf_graph_add(graph, "call", "cut", error) : NULL;

    if (!sink || !bf_node_set(source, "path", volume->path, error) ||
        !set_number(source, "image-start", volume->first + first, error) ||
        !set_number(source, "image-step", every, error) || !set_number(source, "number", count, error) ||
        (row >= 0 && !(set_number(source, "y", row, error) && set_number(source, "height", 1, error))) ||
        !bf_node_set_pointer(sink, "function", (void *)take_slices, error) ||
        !bf_node_set_pointer(sink, "data", cut, error) || !bf_graph_connect(graph, source, sink, 0, error))
        return FALSE;
    g_autoptr(BfRun) run = bf_run_new(graph, request->viewer->launch.resources);
    bf_run_on_start(run, check_shape,
                    &(BfFormat){volume->width, row < 0 ? volume->height : 1, 1, count, .dimensions = 2});
    return request_execute(run, request, error);
}

gboolean serve_cut(Request *request, GError **error)
{
    gint64 at[] = {-1, -1, -1}, every = 1;
    g_auto(Volume) volume = {0};
    Framing framing;

    if (!take_numbers(request, "x", &at[0], 1, error) || !take_numbers(request, "y", &at[1], 1, error) ||
        !take_numbers(request, "z", &at[2], 1, error) || !take_numbers(request, "every", &every, 1, error) ||
        !take_framing(request, &framing, error) || !volume_open(request->viewer, &volume, error))
        return FALSE;
    const gint64 x = at[0], y = at[1], z = at[2];
    if ((x >= 0) + (y >= 0) + (z >= 0) != 1 || x >= volume.width || y >= volume.height || z >= volume.slices ||
        every < 1 || g_hash_table_size(request->query))
        return refuse(error, "a cut lies at one x, y or z within the volume of %ld x %ld x %ld", volume.width,
                      volume.height, volume.slices);
    const gint64 count = z >= 0 ? 1 : (volume.slices - 1) / every + 1;
    const gint64 width = x >= 0 ? volume.height : volume.width, height = z >= 0 ? volume.height : count;
    g_autoptr(BfPicture) picture = g_new(BfPicture, 1);

    *picture = (BfPicture){g_try_new(float, width *height), width, height, 0, 0, width, height, -1};
    if (!picture->values)
        return refuse(error, "there is no memory for a cut of %ld x %ld", width, height);
    return read_cut(request, &(Cut){&volume, picture, x}, MAX(z, 0), count, every, y, error) &&
           answer_picture(request, g_steal_pointer(&picture), &framing, error);
}
