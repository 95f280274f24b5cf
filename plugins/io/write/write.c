/* Frames into files. A frame's index fixes its file and place, so threads write in any order. */
#include "quantize.h"
#include "series.h"
#include "zarr.h"

#include <stdatomic.h>
#include <unistd.h>

static const BfChoice ome_versions[] = {{"0.4", OME_ZARR_04, NULL}, {"0.5", OME_ZARR_05, NULL}, {0}};
static const BfChoice compressions[] = {{"none", ZARR_PLAIN, NULL}, {"zstd", ZARR_ZSTD, NULL}, {0}};

static const BfProperty properties[] = {
    BF_STRING("filename", NULL,
              "Its ending picks the format, and a field such as %05i numbers a series; if unset, standard output"),
    BF_UINT("counter-start", 0, 0, G_MAXUINT, "Number of the first file"),
    BF_UINT("counter-step", 1, 1, G_MAXUINT, "Step between the files' numbers"),
    BF_ULONG("bytes-per-file", 137438953472, "Most samples in a file of a series; 0 gives a file for each frame",
             .unit = "bytes"),
    BF_BOOL("append", FALSE, "Add to a single file, or begin a series at the first number that is free"),
    BF_UINT("bits", 32, 8, 32, "8 or 16 for unsigned integers, 32 for floats"),
    BF_FLOAT("minimum", FLT_MAX, -FLT_MAX, FLT_MAX,
             "Value for black below 32 bits; if unset, the stream's or each frame's least"),
    BF_FLOAT("maximum", -FLT_MAX, -FLT_MAX, FLT_MAX,
             "Value for white below 32 bits; if unset, the stream's or each frame's greatest"),
    BF_BOOL("rescale", TRUE, "Below 32 bits, map minimum to maximum onto all levels; else only truncate"),
    BF_UINT("jpeg-quality", 95, 0, 100, "Quality of JPEG files"),
    BF_BOOL("tiff-bigtiff", TRUE, "Write BigTIFF; if unset, only for files above 4 GiB"),
    BF_BOOL("hdf5-split", FALSE, "Put the images of an HDF5 dataset in several files, behind a virtual dataset"),
    BF_ENUM("ome-zarr-version", OME_ZARR_05, ome_versions, "0.5 is sharded Zarr 3; 0.4 is Zarr 2, for older readers"),
    BF_ENUM("zarr-compression", ZARR_PLAIN, compressions, "How the chunks of a Zarr volume are compressed"),
    {0},
};

static ImageFormat format_for(BfTask *task, const Writer *writer)
{
    const BfFormat *in = bf_input(task, 0);
    const BfStreamInfo *info = bf_input_info(task, 0);
    const gboolean inherits = info->low < info->high && !bf_is_set(task, "minimum") && !bf_is_set(task, "maximum");
    ImageFormat format = {.width = in->width,
                          .height = in->height,
                          .channels = in->depth == 3 && !in->missing_planes ? 3 : 1,
                          .bits = (int)bf_int(task, "bits"),
                          .minimum = (float)(inherits ? info->low : bf_float(task, "minimum")),
                          .maximum = (float)(inherits ? info->high : bf_float(task, "maximum")),
                          .info = info};

    if (format.bits != 8 && format.bits != 16 && format.bits != 32)
        bf_fail(task, BF_ERROR_PIPELINE, "bits=%d is none of 8, 16 and 32", format.bits);
    if (writer->describe)
        writer->describe(task, &format);
    format.has_range =
        format.bits < 32 && bf_int(task, "rescale") && format.minimum < FLT_MAX && format.maximum > -FLT_MAX;
    return format;
}

static void require_single_images(BfTask *task, Series *series)
{
    const BfFormat *in = bf_input(task, 0);

    if (in->depth != series->format.channels)
        bf_fail(task, BF_ERROR_PIPELINE, "a file of this format holds one image, but a frame has %ld planes",
                in->depth);
    if (!series->pattern.after && (in->length > 1 || in->length == BF_UNKNOWN))
        bf_fail(task, BF_ERROR_PIPELINE,
                "a file of this format holds one frame, so filename=%s needs a field such as %%05i",
                bf_string(task, "filename"));
    series->frames_per_file = 1;
}

static void pack(BfTask *task, BfFrames *frames, BfFrames *packed)
{
    const Series *series = bf_shared(task);
    series->writer->pack(task, &series->format, frames, packed);
}

static void pack_on_device(BfTask *task, const Series *series)
{
    const BfFormat *in = bf_input(task, 0);
    const gboolean single_floats = series->format.bits == 32 && in->depth == 1 && !in->missing_planes;
    const gsize bytes =
        series->writer->packed_bytes && single_floats ? series->writer->packed_bytes(task, &series->format) : 0;

    if (bytes)
        bf_accept_packed(task, bytes, pack);
}

static void describe(BfTask *task)
{
    const char *filename = bf_string(task, "filename");
    const BfFormat *in = bf_input(task, 0);
    Series *series = bf_shared(task);

    series->writer = filename ? writer_for(task, filename) : &raw_writer;
    if (!series->writer)
        return;
    series->format = format_for(task, series->writer);
    bf_self(task)->granule = series->writer->granule;
    /* A frame's place then depends on the frames before it. */
    if (!filename || in->missing_planes == BF_UNKNOWN)
        bf_self(task)->flags |= BF_IN_TURN;
    if (series->format.channels == 1 &&
        (series->format.bits == 32 || (quantizes_alike(task, &series->format) && !series->writer->is_picture)))
        bf_self(task)->flags |= BF_IN_PIECES;
    if ((bf_self(task)->flags & BF_IN_PIECES) && series->format.bits < 32)
        quantize_on_device(task, &series->format);
    pack_on_device(task, series);
    if (!filename || bf_failed(task))
        return;

    pattern_parse(task, &series->pattern, filename);
    const gint64 frame_bytes = in->width * in->height * in->depth * (series->format.bits / 8);
    series->frames_per_file = series->pattern.after ? MAX(bf_int(task, "bytes-per-file") / frame_bytes, 1) : BF_ALL;
    if (series->writer->is_picture)
        require_single_images(task, series);
    series->first_number = bf_int(task, "counter-start");
    series->shareable = in->length != BF_UNKNOWN && in->missing_planes != BF_UNKNOWN &&
                        !(series->pattern.after && bf_int(task, "append"));
    bf_self(task)->flags |= series->shareable ? BF_SHAREABLE : 0;
    if (!bf_failed(task))
        partial_recall(task);
}

static void check_file(BfTask *task, gint64 place, void *old_bytes)
{
    const Series *series = bf_shared(task);
    g_autofree char *path = series_name(task, place);
    const char *dataset = split_dataset(path);
    const gint64 bytes = output_check(task, path, series->writer->is_folder);

    if (series->writer->check && !bf_failed(task))
        series->writer->check(task, path, dataset);
    if (!dataset && ranges_count(series->done, series_span(task, place)) == 0)
        *(atomic_llong *)old_bytes += bytes;
}

/* The least that the rest of the output takes. Each file of a series frees the one that it replaces. */
static double bytes_to_come(BfTask *task, gint64 old_bytes)
{
    const Series *series = bf_shared(task);
    const BfFormat *in = bf_input(task, 0);
    const double frame = (double)image_bytes(&series->format) * (double)in->depth / series->format.channels;
    const double all = frame * (double)(in->length - ranges_count(series->done, (Span){0, in->length}));
    const double file = frame * (double)series_span(task, 0).end;

    if (series->writer->is_picture || in->length == BF_UNKNOWN || in->missing_planes == BF_UNKNOWN)
        return 0;
    g_autoptr(OutputFile) first = series_piece(task, series->record->name, 0);
    const Writing writing = series_writing(task, first);
    const double room = series->writer->room ? series->writer->room(&writing) : 1;
    return room == 0 ? 0 : MAX(all - (double)old_bytes, MIN(file, all)) / series->share->count + file * (room - 1);
}

static void check_room(BfTask *task, gint64 old_bytes)
{
    const Series *series = bf_shared(task);
    g_autofree char *first = series_path(task, 0), *folder = g_path_get_dirname(first);
    const double old = series->was_whole ? 0 : (double)append_old_images(task) * (double)image_bytes(&series->format);
    const double freed = series->share->resume ? 0 : (double)record_bytes(series->record) / series->share->count;
    const double own = bytes_to_come(task, old_bytes);

    output_check_room(task, folder, first, own + (old > 0 ? old + own : 0) - freed);
}

static void start(BfTask *task)
{
    Series *series = bf_shared(task);
    atomic_llong old_bytes = 0;

    if (!series->record && isatty(STDOUT_FILENO))
        bf_fail(task, BF_ERROR_PIPELINE, "without a filename it writes to standard output, which is a terminal");
    if (!series->record || bf_input(task, 0)->length == 0)
        return;
    while (series->pattern.after && bf_int(task, "append")) {
        g_autofree char *path = series_path(task, 0), *next = series_path(task, 1);
        if (!g_file_test(path, G_FILE_TEST_EXISTS))
            break;
        if (g_str_equal(path, next)) {
            bf_fail(task, BF_ERROR_PIPELINE, "append=true needs the number in the file's name, not in the dataset's");
            return;
        }
        series->first_number++;
    }
    bf_for_each(task, MAX(series_length(task), 1), check_file, &old_bytes);
    /* `append` may have moved the first name. */
    partial_find_record(task);
    /* All that can refuse the run comes before it clears away any earlier work. */
    if (!bf_failed(task))
        check_room(task, old_bytes);
    if (!bf_failed(task))
        partial_join(task);
}

typedef struct {
    Writing writing;
    gint64 start;
    void *converted;
    GMutexLocker *turn;
} Cursor;

/* Levels are made in pieces that stay in the cache until they are written. */
static gsize converted_bytes(BfTask *task)
{
    const ImageFormat *format = &((Series *)bf_shared(task))->format;

    if (!(bf_self(task)->flags & BF_IN_PIECES))
        return image_bytes(format);
    return format->bits == 32 ? 0 : MIN(image_bytes(format), 512 << 10);
}

static void put_piece(BfTask *task, const void *piece, gsize bytes, void *data)
{
    Cursor *cursor = data;
    const Writing *writing = &cursor->writing;

    /* The kernel lets one thread at a time write to a file. Those that wait there slow it down, and so does each
     * change of thread. A turn begins only now that the first piece has come. */
    if (writing->writer->takes_turns && !cursor->turn)
        cursor->turn = g_mutex_locker_new(&writing->file->lock);
    const Extent extent = {cursor->start, (gint64)bytes};
    output_ok(task, writing->file->path,
              (bf_is_packed(task) ? writing->writer->put_packed : writing->writer->put)(writing, extent, piece));
    cursor->start += (gint64)bytes;
}

static void put_levels(BfTask *task, const void *piece, gsize bytes, void *data)
{
    Cursor *cursor = data;
    const ImageFormat *format = cursor->writing.format;
    const gint64 size = format->bits / 8, count = (gint64)(bytes / sizeof(float)),
                 most = (gint64)converted_bytes(task) / size;

    for (gint64 done = 0; done < count && !bf_failed(task); done += most) {
        quantize_grey(task, format, (const float *)piece + done, MIN(most, count - done), cursor->converted);
        put_piece(task, cursor->converted, size * MIN(most, count - done), cursor);
    }
}

typedef struct {
    void *converted; /* without it, the floats go out as they are */
    void *scratch;
} Buffers;

static gboolean put_frame(BfTask *task, OutputFile *file, gint64 start, gint64 i, Buffers buffers)
{
    Cursor cursor = {series_writing(task, file), start, buffers.converted, NULL};
    const ImageFormat *format = cursor.writing.format;
    const BfFrames *in = bf_in(task, 0);
    void *converted = buffers.converted;

    cursor.writing.scratch = buffers.scratch;
    if (bf_is_packed(task))
        cursor.start = start / image_bytes(format) * in->width;
    const gboolean in_pieces = (bf_self(task)->flags & BF_IN_PIECES) != 0;
    if (in_pieces)
        bf_for_pieces(task, i, converted && in->sample == BF_F32 ? put_levels : put_piece, &cursor);
    for (gint64 image = 0; !in_pieces && image < in->depth / format->channels && !bf_failed(task); image++) {
        quantize(task, format, (const float *)bf_data(in, i) + image * format->width * format->height, converted);
        put_piece(task, converted, image_bytes(format), &cursor);
    }
    g_clear_pointer(&cursor.turn, g_mutex_locker_free);
    return !bf_failed(task);
}

static void write_frame(BfTask *task, gint64 i, Buffers buffers)
{
    Series *series = bf_shared(task);
    const BfFrames *in = bf_in(task, 0);
    const gint64 frame = in->first + i;

    g_mutex_lock(&series->lock);
    const gboolean done = ranges_count(series->done, (Span){frame, frame + 1}) > 0;
    g_mutex_unlock(&series->lock);
    OutputFile *file = done ? NULL : series_file(task, frame / series->frames_per_file);
    if (!file)
        return;
    const gint64 offset =
        bf_self(task)->flags & BF_IN_TURN ? file->images * image_bytes(&series->format) : series_offset(task, frame);
    if (put_frame(task, file, offset, i, buffers))
        series_add(task, file, frame, in->depth / series->format.channels);
    else if (series->frames_per_file == 1)
        series_drop(series, file);
}

static gsize memory(BfTask *task, const BfRegion *region G_GNUC_UNUSED, gint64 batch G_GNUC_UNUSED)
{
    const Series *series = bf_shared(task);
    gsize kept = 0;
    const gsize scratch = series->writer->memory ? series->writer->memory(task, &series->format, &kept) : 0;

    return scratch + kept + converted_bytes(task);
}

static void process(BfTask *task)
{
    const Series *series = bf_shared(task);
    const ImageFormat *format = &series->format;
    const gsize scratch = series->writer->memory ? series->writer->memory(task, format, &(gsize){0}) : 0;
    const Buffers buffers = {converted_bytes(task) ? bf_host_scratch(task, converted_bytes(task)) : NULL,
                             scratch ? bf_host_scratch(task, scratch) : NULL};

    for (gint64 i = 0; i < bf_in(task, 0)->count && !bf_failed(task); i++) {
        if (series->record)
            write_frame(task, i, buffers);
        else
            put_frame(task, &(OutputFile){.path = (char *)"standard output", .descriptor = STDOUT_FILENO}, 0, i,
                      buffers);
    }
}

static void flush(BfTask *task)
{
    if (((Series *)bf_shared(task))->record && bf_input(task, 0)->length != 0)
        partial_leave(task);
}

BF_FILTER(write, .name = "write", .summary = "Write frames to image files", .kind = BF_SINK, .properties = properties,
          .shared_size = sizeof(Series), .describe = describe, .memory = memory, .start = start, .process = process,
          .flush = flush);
