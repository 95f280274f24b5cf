#include "zarr-array.h"

#include <json-glib/json-glib.h>
#include <math.h>

enum { LONGEST_TEXT = 64 << 20, DEEPEST = 64, MOST_AXES = 8, LARGEST_CHUNK = 1 << 30, MOST_IN_SHARD = 1 << 24 };

/* These take NULL, and nodes of any type. */

static JsonNode *member(JsonNode *node, const char *key)
{
    JsonNode *found =
        node && JSON_NODE_HOLDS_OBJECT(node) ? json_object_get_member(json_node_get_object(node), key) : NULL;
    return found && !JSON_NODE_HOLDS_NULL(found) ? found : NULL;
}

static int length_of(JsonNode *node)
{
    return node && JSON_NODE_HOLDS_ARRAY(node) ? (int)json_array_get_length(json_node_get_array(node)) : 0;
}

static JsonNode *item(JsonNode *node, int index)
{
    return index < length_of(node) ? json_array_get_element(json_node_get_array(node), index) : NULL;
}

static gboolean is_a(JsonNode *node, GType type)
{
    return node && json_node_get_value_type(node) == type;
}

static const char *text_of(JsonNode *node, const char *otherwise)
{
    return is_a(node, G_TYPE_STRING) ? json_node_get_string(node) : otherwise;
}

/* Of a codec or the like, which may also be given by its name alone. */
static const char *name_of(JsonNode *node)
{
    return text_of(node, text_of(member(node, "name"), text_of(member(node, "id"), "")));
}

static JsonNode *setting(JsonNode *node, const char *key)
{
    return member(member(node, "configuration"), key);
}

/* The parser recurses without a limit of its own. */
static gboolean is_shallow(const char *text)
{
    int depth = 0;

    for (gboolean quoted = FALSE; *text && depth <= DEEPEST; text++) {
        if (quoted && *text == '\\' && text[1])
            text++;
        else if (*text == '"')
            quoted = !quoted;
        else if (!quoted)
            depth += (*text == '[' || *text == '{') - (depth > 0 && (*text == ']' || *text == '}'));
    }
    return depth <= DEEPEST;
}

static JsonNode *load(const char *path)
{
    g_autofree char *text = NULL;
    struct stat file;

    return stat(path, &file) == 0 && S_ISREG(file.st_mode) && file.st_size <= LONGEST_TEXT &&
                   g_file_get_contents(path, &text, NULL, NULL) && is_shallow(text)
               ? json_from_string(text, NULL)
               : NULL;
}

/* The first of the two files that the folder has, or NULL. */
static char *either(const char *folder, const char *one, const char *other)
{
    for (int i = 0; i < 2; i++) {
        g_autofree char *path = g_build_filename(folder, i ? other : one, NULL);
        if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
            return g_steal_pointer(&path);
    }
    return NULL;
}

char *zarr_metadata_path(BfTask *task, const char *folder)
{
    g_autofree char *array = either(folder, "zarr.json", ".zarray"), *group = either(folder, "zarr.json", ".zgroup");
    g_autofree char *described = either(folder, "zarr.json", ".zattrs");
    g_autoptr(JsonNode) root = group && described ? load(described) : NULL;

    if (!group || (array && !g_str_equal(text_of(member(root, "node_type"), ""), "group")))
        return g_steal_pointer(&array);
    JsonNode *image = member(array ? member(member(root, "attributes"), "ome") : root, "multiscales");
    const char *largest = text_of(member(item(member(item(image, 0), "datasets"), 0), "path"), NULL);
    g_autofree char *level = largest ? g_build_filename(folder, largest, NULL) : NULL;
    char *path = level ? either(level, "zarr.json", ".zarray") : NULL;
    if (!level)
        bf_fail(task, BF_ERROR_INPUT, "%s: this Zarr group is no OME-Zarr image; name an array in it, as in %s/data",
                folder, folder);
    else if (!path)
        bf_fail(task, BF_ERROR_INPUT, "%s: the image's array is missing", level);
    return path;
}

static void take_shape(InputFile *file, const ZarrArray *array, JsonNode *list, const char *what,
                       gint64 shape[ZARR_AXES])
{
    shape[Z] = shape[Y] = shape[X] = 1;
    if (length_of(list) != array->rank)
        refuse_file(file, "its %s does not have %d numbers", what, array->rank);
    for (int i = 0; i < array->rank && !file->fault; i++) {
        const gint64 length = is_a(item(list, i), G_TYPE_INT64) ? json_node_get_int(item(list, i)) : 0;
        const int axis = i + ZARR_AXES - array->rank;
        if (length < 1 || length > 1 << 30)
            refuse_file(file, "its %s is empty, or has a length that is no whole number up to 2^30", what);
        else if (axis >= 0)
            shape[axis] = length;
        else if (length > 1)
            refuse_file(file, "its %s has %d axes, and all but the last three must have the length 1", what,
                        array->rank);
    }
}

static void take_type(InputFile *file, ZarrArray *array, const char *name, char kind, const char *digits, int unit)
{
    gint64 number = 0;

    g_ascii_string_to_signed(digits, 10, 8 / unit, 64 / unit, &number, NULL);
    array->stored.kind = kind == 'f' ? FLOATING : kind == 'i' ? SIGNED : UNSIGNED;
    array->stored.bits = (guint8)(number * unit);
    if (!kind || !strchr("fiu", kind) || array->stored.bits % 8 != 0 || !stored_is_supported(array->stored))
        refuse_file(file, "the data type '%s' is not supported, only integers and real numbers", name);
}

static void take_order(ZarrArray *array, gboolean big_endian)
{
    array->stored.swapped = big_endian != (G_BYTE_ORDER == G_BIG_ENDIAN);
}

static void take_codec(InputFile *file, ZarrArray *array, const char *name)
{
    static const struct {
        const char *name;
        Unpack unpack;
    } known[] = {{"zstd", unpack_zstd},
                 {"blosc", unpack_blosc},
                 {"gzip", unpack_gzip},
                 {"zlib", unpack_deflate},
                 {"crc32c", unpack_crc32c}};

    for (gsize i = 0; i < G_N_ELEMENTS(known) && array->codec_count < MOST_CODECS; i++) {
        if (g_str_equal(name, known[i].name)) {
            array->codecs[array->codec_count++] = known[i].unpack;
            return;
        }
    }
    refuse_file(file, "the codec '%s' is not supported there; chunks may have zstd, blosc, gzip, zlib and crc32c",
                name);
}

static void take_separator(InputFile *file, ZarrArray *array, const char *separator)
{
    array->separator = *separator;
    if (!g_str_equal(separator, "/") && !g_str_equal(separator, "."))
        refuse_file(file, "the separator '%s' is not supported", separator);
}

static void take_version_2(InputFile *file, ZarrArray *array, JsonNode *root)
{
    const char *type = text_of(member(root, "dtype"), "structured");

    take_shape(file, array, member(root, "chunks"), "chunk shape", array->shard);
    memcpy(array->chunk, array->shard, sizeof array->chunk);
    take_type(file, array, type, type[MIN(strlen(type), 1)], type + MIN(strlen(type), 2), 8);
    take_order(array, *type == '>');
    take_separator(file, array, text_of(member(root, "dimension_separator"), "."));
    if (!g_str_equal(text_of(member(root, "order"), ""), "C"))
        refuse_file(file, "the order '%s' is not supported, only C", text_of(member(root, "order"), ""));
    if (length_of(member(root, "filters")) > 0)
        refuse_file(file, "the filter '%s' is not supported", name_of(item(member(root, "filters"), 0)));
    if (member(root, "compressor"))
        take_codec(file, array, name_of(member(root, "compressor")));
}

static gboolean is_big_endian(JsonNode *codec)
{
    return g_str_equal(text_of(setting(codec, "endian"), ""), "big");
}

/* Returns the codecs of its chunks. */
static JsonNode *take_sharding(InputFile *file, ZarrArray *array, JsonNode *codec)
{
    JsonNode *index = setting(codec, "index_codecs");

    array->sharded = TRUE;
    array->index_first = g_str_equal(text_of(setting(codec, "index_location"), ""), "start");
    array->index_has_crc = g_str_equal(name_of(item(index, 1)), "crc32c");
    take_shape(file, array, setting(codec, "chunk_shape"), "chunk shape", array->chunk);
    if (!g_str_equal(name_of(item(index, 0)), "bytes") || is_big_endian(item(index, 0)) ||
        length_of(index) != 1 + array->index_has_crc)
        refuse_file(file, "its index_codecs are not supported, only little-endian bytes and crc32c");
    for (int axis = Z; axis <= X; axis++)
        if (array->shard[axis] % array->chunk[axis] != 0)
            refuse_file(file, "its chunks do not divide its shards");
    return setting(codec, "codecs");
}

static void take_version_3(InputFile *file, ZarrArray *array, JsonNode *root)
{
    JsonNode *grid = member(root, "chunk_grid"), *keys = member(root, "chunk_key_encoding"),
             *codecs = member(root, "codecs");
    const char *type = name_of(member(root, "data_type")), *digits = type + strcspn(type, "0123456789");
    g_autofree char *kind = g_strndup(type, digits - type);

    take_type(file, array, type, *(g_strv_contains((const char *[]){"float", "int", "uint", NULL}, kind) ? kind : ""),
              digits, 1);
    if (!g_str_equal(name_of(grid), "regular"))
        refuse_file(file, "the chunk grid '%s' is not supported", name_of(grid));
    take_shape(file, array, setting(grid, "chunk_shape"), "chunk shape", array->shard);
    memcpy(array->chunk, array->shard, sizeof array->chunk);
    array->prefixed = g_str_equal(name_of(keys), "default");
    if (!array->prefixed && !g_str_equal(name_of(keys), "v2"))
        refuse_file(file, "the chunk key encoding '%s' is not supported", name_of(keys));
    take_separator(file, array, text_of(setting(keys, "separator"), array->prefixed ? "/" : "."));
    if (item(member(root, "storage_transformers"), 0))
        refuse_file(file, "the storage transformer '%s' is not supported",
                    name_of(item(member(root, "storage_transformers"), 0)));

    if (length_of(codecs) == 1 && g_str_equal(name_of(item(codecs, 0)), "sharding_indexed"))
        codecs = take_sharding(file, array, item(codecs, 0));
    if (!g_str_equal(name_of(item(codecs, 0)), "bytes"))
        refuse_file(file, "the codec '%s' is not supported there", name_of(item(codecs, 0)));
    take_order(array, is_big_endian(item(codecs, 0)));
    for (int i = 1; i < length_of(codecs); i++)
        take_codec(file, array, name_of(item(codecs, i)));
}

static guint64 half_bits(double value)
{
    const double size = fabs(value);
    const int exponent = size >= 0x1p-14 && size < 65520 ? ilogb(size) : -14;
    const guint64 bits = isnan(value)    ? 0x7e00
                         : size >= 65520 ? 0x7c00
                                         : ((guint64)(exponent + 14) << 10) + (guint64)rint(ldexp(size, 10 - exponent));

    return bits | (signbit(value) ? 0x8000 : 0);
}

static void take_fill(InputFile *file, ZarrArray *array, JsonNode *node)
{
    const char *text = text_of(node, NULL);
    const int bytes = array->stored.bits / 8;
    char *end = NULL;
    union {
        double twice;
        guint64 bits;
    } fill = {.bits = 0};

    if (text && g_str_has_prefix(text, "0x")) {
        fill.bits = g_ascii_strtoull(text, &end, 16);
    } else if (array->stored.kind != FLOATING && is_a(node, G_TYPE_INT64)) {
        fill.bits = json_node_get_int(node);
    } else if (array->stored.kind == FLOATING && (text || is_a(node, G_TYPE_INT64) || is_a(node, G_TYPE_DOUBLE))) {
        fill.twice = text ? g_ascii_strtod(text, &end) : json_node_get_double(node);
        const union {
            float value;
            guint32 bits;
        } single = {(float)fill.twice};
        fill.bits = bytes == 2 ? half_bits(fill.twice) : bytes == 4 ? single.bits : fill.bits;
    } else if (node) {
        refuse_file(file, "its fill value does not suit its data type");
    }
    if (end && *end)
        refuse_file(file, "its fill value '%s' is no number", text);
    const gboolean big_endian = (G_BYTE_ORDER == G_BIG_ENDIAN) != (array->stored.swapped != 0);
    for (int i = 0; i < bytes; i++)
        array->fill[big_endian ? bytes - 1 - i : i] = (guint8)(fill.bits >> 8 * i);
}

static double volume_of(const gint64 shape[ZARR_AXES])
{
    return (double)shape[Z] * (double)shape[Y] * (double)shape[X];
}

const ZarrArray *zarr_array_open(BfTask *task, InputFile *file)
{
    g_autoptr(JsonNode) root = load(file->path);
    ZarrArray *array = bf_keep(task, g_new0(ZarrArray, 1), g_free);
    const gint64 version =
        is_a(member(root, "zarr_format"), G_TYPE_INT64) ? json_node_get_int(member(root, "zarr_format")) : 0;

    array->folder = bf_keep(task, g_path_get_dirname(file->path), g_free);
    array->rank = length_of(member(root, "shape"));
    if (!root)
        refuse_file(file, "it is no JSON of at most 64 MiB and %d levels", DEEPEST);
    else if (version != 2 && version != 3)
        refuse_file(file, "zarr_format %ld is not supported, only 2 and 3", version);
    else if (array->rank < 2 || array->rank > MOST_AXES)
        refuse_file(file, "it has %d dimensions, but images need 2 or 3", array->rank);
    if (file->fault)
        return NULL;
    take_shape(file, array, member(root, "shape"), "shape", array->size);
    (version == 2 ? take_version_2 : take_version_3)(file, array, root);
    if (file->fault)
        return NULL;
    take_fill(file, array, member(root, "fill_value"));
    if (array->size[Z] > MOST_IMAGES || array->size[Y] * array->size[X] > 1LL << 34)
        refuse_file(file, "it exceeds the limit of %d images of 2^34 samples", MOST_IMAGES);
    if (volume_of(array->chunk) > LARGEST_CHUNK || volume_of(array->shard) / volume_of(array->chunk) > MOST_IN_SHARD)
        refuse_file(file, "it exceeds the limit of 2^30 samples in a chunk, or 2^24 chunks in a shard");
    return file->fault ? NULL : array;
}
