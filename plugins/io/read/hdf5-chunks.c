/* Chunked datasets. libhdf5 only finds the chunks; the reading threads decode them. */
#include "hdf5-dataset.h"

enum { FEW_CHUNKS = 128 };

static gint64 chunks_along(const Dataset *dataset, int axis)
{
    return (dataset->size[axis] + dataset->chunk[axis] - 1) / dataset->chunk[axis];
}

static gint64 count_chunks(const Dataset *dataset)
{
    return chunks_along(dataset, IMAGE) * chunks_along(dataset, ROW) * chunks_along(dataset, COLUMN);
}

static gsize chunk_bytes(const Dataset *dataset)
{
    return stored_bytes(dataset->stored, dataset->chunk[IMAGE] * dataset->chunk[ROW] * dataset->chunk[COLUMN]);
}

static gsize chunk_room(const Dataset *dataset)
{
    return filtered_room(dataset->filters, MIN(dataset->filter_count, MOST_FILTERS), chunk_bytes(dataset));
}

gsize chunk_scratch(const Dataset *dataset)
{
    g_autoptr(GList) sources = dataset->sources ? g_hash_table_get_keys(dataset->sources) : NULL;
    const gboolean direct = !has_whole_chunks(dataset) && dataset->chunk[COLUMN] == dataset->size[COLUMN];
    gsize most = direct || !dataset->chunk[IMAGE] ? 0 : chunk_room(dataset) * (dataset->filter_count ? 2 : 1);

    for (const GList *link = sources; link; link = link->next) {
        const gsize its = chunk_scratch(link->data);
        most = MAX(most, its);
    }
    return most;
}

gboolean has_sections(const Dataset *dataset)
{
    const Filter *filter = dataset->filters;

    return dataset->chunks && dataset->filter_count == 1 && filter->id == FILTER_BITSHUFFLE &&
           dataset->chunk[IMAGE] == 1 && !is_thin(dataset, dataset->chunk[ROW]) && chunk_room(dataset) <= G_MAXUINT32 &&
           is_thin(dataset,
                   (gint64)(bitshuffle_block(filter->options) / stored_bytes(dataset->stored, dataset->chunk[COLUMN])));
}

void free_chunks(Dataset *dataset)
{
    for (gint64 i = 0; dataset->chunks && i < count_chunks(dataset); i++)
        g_free(dataset->chunks[i].sections);
    g_free(dataset->chunks);
}

/* The first sample of the chunk with that index, as libhdf5 takes it. */
static const hsize_t *corner_of(const Dataset *dataset, gint64 index, hsize_t corner[AXES])
{
    for (int axis = COLUMN; axis >= IMAGE; axis--) {
        corner[axis] = index % chunks_along(dataset, axis) * dataset->chunk[axis];
        index /= chunks_along(dataset, axis);
    }
    return corner + AXES - dataset->rank;
}

static const char *survey_filters(const Survey *survey, Dataset *dataset, hid_t creation)
{
    unsigned options = 0;

    dataset->filter_count = H5Pget_nfilters(creation);
    if (H5Pget_chunk_opts(creation, &options) < 0 || options != 0 || dataset->filter_count > MOST_FILTERS)
        dataset->layout = OPAQUE;
    for (int i = 0; i < dataset->filter_count; i++) {
        char name[64] = "";
        Filter found = {0};
        const H5Z_filter_t filter = found.id =
            H5Pget_filter2(creation, i, NULL, &(size_t){MOST_OPTIONS}, found.options, sizeof name - 1, name, NULL);
        if (i < MOST_FILTERS)
            dataset->filters[i] = found;
        if (can_undo_filter(filter))
            continue;
        dataset->layout = OPAQUE;
        if (H5Zfilter_avail(filter) <= 0)
            return survey_text(survey,
                               "%s needs the HDF5 compression plugin %d (%s), which is not installed; "
                               "add its folder to HDF5_PLUGIN_PATH",
                               dataset->name, filter, *name ? name : "unnamed");
    }
    return NULL;
}

/* libhdf5 would hand out the fill value for chunks that were never written. */
static void add_pages(const Survey *survey, Dataset *dataset, gint64 written)
{
    const gint64 layer = chunks_along(dataset, ROW) * chunks_along(dataset, COLUMN);
    const gboolean all = written >= layer * chunks_along(dataset, IMAGE);
    const char *fault = survey_text(survey, "it was never written to %s in %s", dataset->name, dataset->path);

    for (gint64 first = 0; dataset->pages->len < dataset->size[IMAGE] && !bf_failed(survey->task); first += layer) {
        gint64 found = 0;
        hsize_t corner[AXES], size = 0;
        if (written < layer) {
            dataset_add_page(dataset, fault);
            return;
        }
        while (!all && found < layer &&
               H5Dget_chunk_storage_size(dataset->id, corner_of(dataset, first + found, corner), &size) >= 0 && size)
            found++;
        written -= found;
        for (gint64 i = 0; i < dataset->chunk[IMAGE] && dataset->pages->len < dataset->size[IMAGE]; i++)
            dataset_add_page(dataset, all || found == layer ? NULL : fault);
    }
}

/* Asks libhdf5 the first time. */
static const Chunk *locate_chunk(const Dataset *dataset, gint64 index)
{
    Chunk *chunk = &dataset->chunks[index];
    hsize_t corner[AXES];

    if (!atomic_load(&chunk->located)) {
        hdf5_lock();
        if (!atomic_load(&chunk->located) &&
            H5Dget_chunk_info_by_coord(dataset->id, corner_of(dataset, index, corner), &chunk->skipped, &chunk->offset,
                                       &chunk->size) < 0)
            chunk->size = 0;
        atomic_store(&chunk->located, TRUE);
        hdf5_unlock();
    }
    return chunk;
}

/* The index of such a dataset has that axis first, and libhdf5 1.10 then names the wrong chunks. */
static gboolean grows_within_images(const Dataset *dataset)
{
    const hid_t space = H5Dget_space(dataset->id);
    hsize_t most[AXES] = {0};

    H5Sget_simple_extent_dims(space, NULL, most);
    H5Sclose(space);
    return most[1] == H5S_UNLIMITED || most[2] == H5S_UNLIMITED;
}

/* libhdf5 walks its whole index to tell where one chunk is, so asking pays only for few or large
 * chunks. Its releases also differ on whether the answer counts a user block. */
static void plan_locating(Dataset *dataset)
{
    const gint64 count = count_chunks(dataset);
    const hid_t file = H5Iget_file_id(dataset->id), creation = H5Fget_create_plist(file);
    hsize_t user_block = 1;

    H5Pget_userblock(creation, &user_block);
    H5Pclose(creation);
    H5Fclose(file);
    if (user_block > 0 || grows_within_images(dataset) ||
        count > CLAMP((gint64)chunk_bytes(dataset) / 256, FEW_CHUNKS, 1 << 14))
        return;
    dataset->chunks = g_new0(Chunk, count);
    dataset->needs_library = count > FEW_CHUNKS;
    for (gint64 i = 0; !dataset->needs_library && i < count; i++)
        locate_chunk(dataset, i);
}

const char *survey_chunks(Survey *survey, Dataset *dataset, hid_t creation)
{
    const char *fault = survey_filters(survey, dataset, creation);
    const hid_t space = H5Dget_space(dataset->id);
    hsize_t chunk[AXES] = {1, 1, 1}, written = 0;
    const gboolean ok = H5Pget_chunk(creation, dataset->rank, chunk + AXES - dataset->rank) == dataset->rank &&
                        H5Dget_num_chunks(dataset->id, space, &written) >= 0;

    H5Sclose(space);
    if (fault)
        return fault;
    if (!ok || !chunk[IMAGE] || !chunk[ROW] || !chunk[COLUMN] ||
        (double)chunk[IMAGE] * (double)chunk[ROW] * (double)chunk[COLUMN] > G_MAXUINT32)
        return survey_text(survey, "the index of the chunks of %s is damaged", dataset->name);
    for (int axis = 0; axis < AXES; axis++)
        dataset->chunk[axis] = (gint64)chunk[axis];
    if (dataset->layout != OPAQUE) {
        dataset->layout = CHUNKED;
        plan_locating(dataset);
    }
    add_pages(survey, dataset, (gint64)written);
    return NULL;
}

static herr_t fetch_chunk(const Dataset *dataset, const hsize_t *corner, Chunk *chunk, void *bytes)
{
#if H5_VERSION_GE(2, 0, 0)
    return H5Dread_chunk2(dataset->id, H5P_DEFAULT, corner, &chunk->skipped, bytes, &(size_t){chunk->size});
#else
    return H5Dread_chunk(dataset->id, H5P_DEFAULT, corner, &chunk->skipped, bytes);
#endif
}

static gboolean load_whole(BfTask *task, const Dataset *dataset, int descriptor, gint64 index, Buffers *buffers)
{
    Chunk fetched = {0};
    const Chunk *chunk = dataset->chunks ? locate_chunk(dataset, index) : &fetched;
    hsize_t corner[AXES];
    const hsize_t *where = corner_of(dataset, index, corner);
    gboolean ok;

    if (dataset->chunks) {
        ok = chunk->size <= buffers->room &&
             read_bytes(task, dataset->path, descriptor, buffers->bytes, chunk->size, (gint64)chunk->offset);
    } else {
        hdf5_lock();
        ok = H5Dget_chunk_storage_size(dataset->id, where, &fetched.size) >= 0 && fetched.size <= buffers->room &&
             fetch_chunk(dataset, where, &fetched, buffers->bytes) >= 0;
        hdf5_unlock();
    }
    buffers->size = chunk->size;
    for (int i = dataset->filter_count; ok && i-- > 0;)
        ok = (chunk->skipped >> i & 1) || undo_filter(&dataset->filters[i], dataset->stored.bits / 8, buffers);
    return ok && buffers->size == chunk_bytes(dataset);
}

/* Only a block's own header tells where the next one is. So the first call reads the whole chunk, to find them. */
static gboolean load_excerpt(BfTask *task, const Dataset *dataset, int descriptor, Chunk *chunk, gsize start, gsize end,
                             const Buffers *buffers)
{
    Sections *sections = chunk->sections;
    const gboolean is_first = !sections;

    if (is_first) {
        if (chunk->size > buffers->room ||
            !read_bytes(task, dataset->path, descriptor, buffers->spare, chunk->size, (gint64)chunk->offset))
            return FALSE;
        Sections *found =
            sections_find((Packed){buffers->spare, chunk->size, NULL, chunk_bytes(dataset)}, dataset->filters->options);
        if (!found)
            return FALSE;
        if (!atomic_compare_exchange_strong(&chunk->sections, &sections, found))
            g_free(found);
        sections = chunk->sections;
    }
    const Excerpt excerpt = sections_around(sections, start, end);
    return (is_first || read_bytes(task, dataset->path, descriptor, buffers->spare + excerpt.from, excerpt.size,
                                   (gint64)(chunk->offset + excerpt.from))) &&
           unpack_excerpt(sections, excerpt, buffers->spare, buffers->bytes);
}

/* At least the bytes from `start` up to `end` of each of its planes. */
static gboolean load_chunk(BfTask *task, const Dataset *dataset, int descriptor, gint64 index, gsize start, gsize end,
                           Buffers *buffers)
{
    hsize_t corner[AXES];

    if (has_sections(dataset) && !locate_chunk(dataset, index)->skipped
            ? load_excerpt(task, dataset, descriptor, &dataset->chunks[index], start, end, buffers)
            : load_whole(task, dataset, descriptor, index, buffers))
        return TRUE;
    corner_of(dataset, index, corner);
    bf_fail(task, BF_ERROR_INPUT, "%s: %s is damaged in image %ld, from row %ld on", dataset->path, dataset->name,
            (gint64)corner[IMAGE] + 1, (gint64)corner[ROW]);
    return FALSE;
}

/* Those of `count` indices, `step` apart from `first` on, that lie in one chunk. */
typedef struct {
    gint64 chunk;     /* along the axis */
    gint64 from, end; /* among the `count` */
    gint64 within;    /* the first of them, from the chunk's corner */
} Span;

static Span span_from(gint64 from, gint64 first, gint64 step, gint64 count, gint64 side)
{
    const gint64 index = first + from * step, within = index % side;
    return (Span){index / side, from, MIN(count, from + (side - within + step - 1) / step), within};
}

static void read_chunk(BfTask *task, const Dataset *dataset, int descriptor, const Span spans[AXES], const Rows *rows,
                       Buffers *buffers)
{
    const gint64 index =
        (spans[IMAGE].chunk * chunks_along(dataset, ROW) + spans[ROW].chunk) * chunks_along(dataset, COLUMN) +
        spans[COLUMN].chunk;
    const gint64 *side = dataset->chunk, width = dataset->size[COLUMN], size = (gint64)bf_sample_size(rows->sample);
    const gint64 pitch = (gint64)stored_bytes(dataset->stored, side[COLUMN]), count = spans[ROW].end - spans[ROW].from;
    const gint64 top = spans[ROW].within * pitch, length = ((count - 1) * rows->step + 1) * pitch; /* in a plane */
    const gboolean plain =
        dataset->chunks && dataset->filter_count == 0 && locate_chunk(dataset, index)->size == chunk_bytes(dataset);

    if (!(plain && side[COLUMN] == width) && !buffers->bytes) {
        buffers->bytes = read_buffer(task, PIECE_BUFFER, buffers->room);
        buffers->spare = dataset->filter_count ? read_buffer(task, SPARE_BUFFER, buffers->room) : NULL;
        if (!buffers->bytes || (dataset->filter_count && !buffers->spare))
            return;
    }
    if (!plain && !load_chunk(task, dataset, descriptor, index, top, top + length, buffers))
        return;
    for (gint64 image = spans[IMAGE].from; image < spans[IMAGE].end; image++) {
        const gint64 plane = spans[IMAGE].within + (image - spans[IMAGE].from) * rows->image_step;
        const gint64 start = plane * side[ROW] * pitch + top;
        const gint64 offset = plain ? (gint64)dataset->chunks[index].offset + start : 0;
        char *to = (char *)rows->data + ((image * rows->count + spans[ROW].from) * width + spans[COLUMN].from) * size;

        if (plain && side[COLUMN] == width) {
            read_plain(task, dataset->path, descriptor, &(Page){width, .stored = dataset->stored, .offset = offset},
                       &(Rows){0, rows->step, count, .sample = rows->sample, .data = to});
            continue;
        }
        if (plain && !read_bytes(task, dataset->path, descriptor, buffers->bytes + start, length, offset))
            return;
        for (gint64 row = 0; row < count; row++)
            decode_samples(buffers->bytes + start + row * rows->step * pitch, dataset->stored, 0, 1,
                           spans[COLUMN].end - spans[COLUMN].from, to + row * width * size, rows->sample);
    }
}

void read_chunks(BfTask *task, const Dataset *dataset, int descriptor, gint64 image, const Rows *rows)
{
    const gint64 *side = dataset->chunk, width = dataset->size[COLUMN];
    Buffers buffers = {.room = chunk_room(dataset)};
    Span spans[AXES];

    for (gint64 z = 0; z < rows->images; z = spans[IMAGE].end) {
        spans[IMAGE] = span_from(z, image, rows->image_step, rows->images, side[IMAGE]);
        for (gint64 y = 0; y < rows->count; y = spans[ROW].end) {
            spans[ROW] = span_from(y, rows->first, rows->step, rows->count, side[ROW]);
            for (gint64 x = 0; x < width && !bf_failed(task); x = spans[COLUMN].end) {
                spans[COLUMN] = span_from(x, 0, 1, width, side[COLUMN]);
                read_chunk(task, dataset, descriptor, spans, rows, &buffers);
            }
        }
    }
}
