/* The JSON files of an OME-Zarr image: version 0.5 in Zarr 3, or 0.4 in Zarr 2. */
#include "io/files.h"
#include "output.h"
#include "zarr.h"

#include <errno.h>
#include <glib/gstdio.h>
#include <json-glib/json-glib.h>
#include <math.h>

/* The texts here have ' for ". */
G_GNUC_PRINTF(2, 3) static void add(GString *json, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *text = g_strdup_vprintf(format, args);
    va_end(args);
    g_string_append(json, g_strdelimit(text, "'", '"'));
}

static void add_number(GString *json, const char *before, double number)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    add(json, "%s%s", before, g_ascii_formatd(text, sizeof text, "%.15g", number));
}

static void add_text(GString *json, const char *key, const char *text)
{
    if (!text)
        return;
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    g_autoptr(JsonNode) node = json_node_init_string(json_node_alloc(), valid);
    g_autofree char *quoted = json_to_string(node, FALSE);
    g_string_append_printf(json, ",\n\"%s\": %s", key, quoted);
}

/* In micrometres, or voxels if it is not known. */
static void add_triple(GString *json, const char *type, const double *voxel_size, double factor)
{
    add(json, "{'type': '%s', '%s': ", type, type);
    for (int axis = 2; axis >= 0; axis--)
        add_number(json, axis == 2 ? "[" : ", ", factor * (voxel_size[axis] > 0 ? voxel_size[axis] * 1e6 : 1));
    add(json, "]}");
}

static void add_multiscales(GString *json, const Layout *layout, const double *voxel_size)
{
    add(json, "'multiscales': [{%s'name': 'volume', 'type': 'mean',\n", layout->sharded ? "" : "'version': '0.4', ");
    add(json, "'metadata': {'description': 'Each voxel is the mean of 2 x 2 x 2 of the level before'},\n'axes': [");
    for (int axis = 2; axis >= 0; axis--)
        add(json, "\n  {'name': '%c', 'type': 'space'%s}%s", "xyz"[axis],
            voxel_size[axis] > 0 ? ", 'unit': 'micrometer'" : "", axis ? "," : "],\n'datasets': [");
    for (int level = 0; level < layout->count; level++) {
        add(json, "%s\n  {'path': '%d', 'coordinateTransformations': [", level ? "," : "", level);
        add_triple(json, "scale", voxel_size, exp2(level));
        add(json, ", ");
        /* The first voxel lies in the middle of those that it covers. */
        add_triple(json, "translation", voxel_size, (exp2(level) - 1) / 2);
        add(json, "]}");
    }
    add(json, "]}]");
}

static void add_attributes(GString *json, const Layout *layout, const ImageFormat *format)
{
    add(json, "{%s", layout->sharded ? "'ome': {'version': '0.5', " : "");
    add_multiscales(json, layout, format->info->voxel_size);
    add(json, "%s,\n'beamflow': {'format': 1", layout->sharded ? "}" : "");
    if (format->has_range) {
        add_number(json, ", 'minimum': ", format->minimum);
        add_number(json, ", 'maximum': ", format->maximum);
    }
    add_text(json, "unit", format->info->unit);
    add_text(json, "provenance", format->info->provenance);
    add(json, "}}");
}

static void add_array_2(GString *json, const Layout *layout, const Level *level)
{
    const int order = layout->sample_bytes == 1 ? '|' : G_BYTE_ORDER == G_BIG_ENDIAN ? '>' : '<';

    add(json, "'zarr_format': 2, 'dtype': '%c%c%d', 'order': 'C', 'filters': null,\n", order,
        layout->sample_bytes == 4 ? 'f' : 'u', layout->sample_bytes);
    add(json, "'chunks': [1, %ld, %ld], 'dimension_separator': '/', 'compressor': ", level->height, level->width);
    if (layout->compressed)
        add(json, "{'id': 'zstd', 'level': %d}", ZSTD_LEVEL);
    else
        add(json, "null");
}

static void add_array_3(GString *json, const Layout *layout, const Level *level)
{
    add(json, "'zarr_format': 3, 'node_type': 'array', 'data_type': '%s%d', 'dimension_names': ['z', 'y', 'x'],\n",
        layout->sample_bytes == 4 ? "float" : "uint", 8 * layout->sample_bytes);
    add(json, "'chunk_grid': {'name': 'regular', 'configuration': {'chunk_shape': [1, %ld, %ld]}},\n",
        level->down * level->tile_height, level->across * level->tile_width);
    add(json, "'chunk_key_encoding': {'name': 'default', 'configuration': {'separator': '/'}},\n");
    add(json, "'codecs': [{'name': 'sharding_indexed', 'configuration': {'chunk_shape': [1, %ld, %ld],\n",
        level->tile_height, level->tile_width);
    add(json, "  'codecs': [{'name': 'bytes', 'configuration': {'endian': '%s'}}",
        G_BYTE_ORDER == G_BIG_ENDIAN ? "big" : "little");
    if (layout->compressed)
        add(json, ", {'name': 'zstd', 'configuration': {'level': %d, 'checksum': true}}", ZSTD_LEVEL);
    add(json,
        "],\n  'index_codecs': [{'name': 'bytes', 'configuration': {'endian': 'little'}}, {'name': 'crc32c'}],\n");
    add(json, "  'index_location': 'end'}}],\n'attributes': {}");
}

/* Empties the text. */
static int save(const Writing *writing, const char *name, GString *json)
{
    g_autofree char *path = g_build_filename(writing->file->temporary, name, NULL);

    g_string_append_c(json, '\n');
    g_unlink(path);
    const int code = write_into(path, json->str, json->len, 0, bf_share(writing->task)->sync);
    g_string_truncate(json, 0);
    return code ? code : output_sync_names(writing->task, path);
}

int write_metadata(const Writing *writing)
{
    const Layout layout = zarr_layout(writing->task, writing->format);
    g_autoptr(GString) json = g_string_new(NULL);
    int code = 0;

    for (int i = 0; i < layout.count && code == 0; i++) {
        const Level *level = &layout.levels[i];
        g_autofree char *name = g_strdup_printf("%d/%s", i, layout.sharded ? "zarr.json" : ".zarray");
        add(json, "{'shape': [%ld, %ld, %ld], 'fill_value': 0,\n", level_depth(writing->file->images, i), level->height,
            level->width);
        (layout.sharded ? add_array_3 : add_array_2)(json, &layout, level);
        add(json, "}");
        code = save(writing, name, json);
    }
    if (layout.sharded) {
        add(json, "{'zarr_format': 3, 'node_type': 'group', 'attributes': ");
        add_attributes(json, &layout, writing->format);
        add(json, "}");
        return code ? code : save(writing, "zarr.json", json);
    }
    add(json, "{'zarr_format': 2}");
    code = code ? code : save(writing, ".zgroup", json);
    add_attributes(json, &layout, writing->format);
    return code ? code : save(writing, ".zattrs", json);
}

static gboolean has_mark(const char *volume, const char *name)
{
    g_autofree char *path = g_build_filename(volume, name, NULL), *text = NULL;
    return g_file_get_contents(path, &text, NULL, NULL) && strstr(text, "\"beamflow\": {");
}

gboolean has_our_metadata(const char *volume)
{
    return has_mark(volume, "zarr.json") || has_mark(volume, ".zattrs");
}
