/* Frames from files. `describe` indexes them, and from then on any rows of any frame can be had. */
#include "io/files.h"
#include "follow.h"
#include "slabs.h"

#include <unistd.h>

static const BfChoice types[] = {
    {"edf", TYPE_EDF, "TYPE_EDF"},
    {"raw", TYPE_RAW, "TYPE_RAW"},
    {"tiff", TYPE_TIFF, "TYPE_TIFF"},
    {"hdf5", TYPE_HDF5, "TYPE_HDF5"},
    {"unspecified", TYPE_UNSPECIFIED, "TYPE_UNSPECIFIED"},
    {"fits", TYPE_FITS, NULL},
    {0},
};

static const BfProperty properties[] = {
    BF_STRING("path", ".", "A file, a folder, a shell pattern, FILE.h5:/dataset or a Zarr array"),
    BF_UINT("start", 0, 0, G_MAXUINT, "Index of the first file"),
    BF_UINT("step", 1, 1, G_MAXUINT, "Distance between the files that are read"),
    BF_STRING("image-ranges", NULL, "Only these images count, such as 0:10,50:60; the end of a range is left out"),
    BF_UINT("image-start", 0, 0, G_MAXUINT, "Index of the first image, counted across those files"),
    BF_UINT("image-step", 1, 1, G_MAXUINT, "Distance between the images that are read"),
    BF_UINT("number", G_MAXUINT, 0, G_MAXUINT, "Most frames to read"),
    BF_LIST("indices", BF_TYPE_INTS, NULL, "Of the frames chosen so far, only these, in rising order"),
    BF_UINT("y", 0, 0, G_MAXUINT, "First row"),
    BF_UINT("height", 0, 0, G_MAXUINT, "Rows from y on; 0 means to the bottom"),
    BF_UINT("y-step", 1, 1, G_MAXUINT, "Distance between the rows that are read"),
    BF_LIST("rows", BF_TYPE_INTS, NULL, "Of the rows chosen so far, only these, in rising order"),
    BF_BOOL("convert", TRUE, "Samples become floats; false is refused"),
    BF_ENUM("type", TYPE_UNSPECIFIED, types, "Format of files whose names do not tell it"),
    BF_UINT("raw-width", 0, 0, G_MAXUINT, "Width of the images in raw files"),
    BF_UINT("raw-height", 0, 0, G_MAXUINT, "Height of the images in raw files"),
    BF_UINT("raw-bitdepth", 0, 0, G_MAXUINT, "8 or 16 for unsigned samples in raw files, 32 for floats"),
    BF_ULONG("raw-pre-offset", 0, "What to skip before each raw image", .unit = "bytes"),
    BF_ULONG("raw-post-offset", 0, "What to skip after each raw image", .unit = "bytes"),
    BF_BOOL("follow", FALSE, "Wait for files that a camera has yet to write"),
    BF_DOUBLE("follow-timeout", 30, 0, 1e9, "Stop following when nothing has changed for so long", .unit = "s"),
    BF_DOUBLE("follow-settle", 1, 0, 1e9, "Follow a file only once it has not changed for so long", .unit = "s"),
    {0},
};

typedef struct {
    Sequence sequence;
    Follower *follower;
    Slabs *slabs;  /* if some chunks span several images */
    gsize scratch; /* the most that decoding one of the files takes */
} Input;

/* The most bytes that are fetched at once to pick `rows` from. */
enum { AT_ONCE = 32 << 20 };

/* Keeps the names of image files. */
static void drop_strays(BfTask *task, GPtrArray *names)
{
    const gboolean raw = bf_int(task, "raw-width") && bf_int(task, "raw-height") && bf_int(task, "raw-bitdepth");
    g_autofree char *skipped = NULL;

    for (guint i = names->len; i-- > 0;) {
        const Reader *reader = reader_for(task, names->pdata[i]);
        if (reader == &raw_reader && !raw && !skipped)
            skipped = g_strdup(names->pdata[i]);
        if (!reader || (reader == &raw_reader && !raw))
            g_ptr_array_remove_index_fast(names, i);
    }
    if (skipped && names->len == 0)
        bf_fail(task, BF_ERROR_INPUT, "%s: a raw file needs raw-width, raw-height and raw-bitdepth", skipped);
    else if (skipped)
        bf_warn(task, "raw files such as %s are skipped, as raw-width, raw-height or raw-bitdepth is unset", skipped);
}

/* FITS files beside those of another format are no part of that series. */
static void drop_stray_fits(BfTask *task, GPtrArray *names)
{
    const gboolean wanted = bf_int(task, "type") == TYPE_FITS;
    guint fits = 0;

    for (guint i = 0; i < names->len; i++)
        fits += reader_for(task, names->pdata[i]) == &fits_reader;
    for (guint i = fits > 0 && fits < names->len ? names->len : 0; i-- > 0;)
        if ((reader_for(task, names->pdata[i]) == &fits_reader) != wanted)
            g_ptr_array_remove_index_fast(names, i);
}

static void refuse_format(BfTask *task, const char *path)
{
    if (has_ending(path, hdf5_reader.endings) || bf_int(task, "type") == TYPE_HDF5)
        bf_fail(task, BF_ERROR_INPUT, "%s: name the dataset, as in %s:/exchange/data", path, path);
    else
        bf_fail(task, BF_ERROR_INPUT,
                "%s: its format is not supported, or the name does not tell the format; set type if it is TIFF, "
                "HDF5, EDF, FITS or raw",
                path);
}

static void choose_series(BfTask *task, const char *path, GPtrArray *files)
{
    g_autoptr(GPtrArray) names = list_files(task, path);
    const gint64 start = bf_int(task, "start"), step = bf_int(task, "step");
    g_autofree char *some = names->len ? g_path_get_basename(names->pdata[0]) : NULL;

    drop_strays(task, names);
    drop_stray_fits(task, names);
    sort_files(task, names);
    if (names->len == 0 && some)
        bf_fail(task, BF_ERROR_INPUT,
                "%s: there is no image file in a format that is supported, only the likes of %s; a series is TIFF, "
                "EDF, FITS or raw, and type tells which if the names do not",
                path, some);
    else if (names->len == 0)
        bf_fail(task, BF_ERROR_INPUT, "%s: there is no image file", path);
    else if (start >= names->len)
        bf_fail(task, BF_ERROR_INPUT, "%s: start=%ld, but there are only %u files", path, start, names->len);
    for (gint64 i = start; i < names->len; i += step)
        g_ptr_array_add(files, input_file_new(names->pdata[i], reader_for(task, names->pdata[i])));
}

static void choose_files(BfTask *task, GPtrArray *files)
{
    const char *path = bf_string(task, "path");
    const gsize length = hdf5_file_length(task, path);
    g_autofree char *zarr = bf_int(task, "type") == TYPE_UNSPECIFIED ? zarr_metadata_path(task, path) : NULL;

    if (bf_failed(task))
        return;
    if (zarr) {
        g_ptr_array_add(files, input_file_new(zarr, &zarr_reader));
    } else if (length > 0) {
        g_autofree char *name = g_strndup(path, length);
        InputFile *file = input_file_new(name, &hdf5_reader);
        file->dataset = g_strdup(path + length + 1);
        g_ptr_array_add(files, file);
    } else if (!g_file_test(path, G_FILE_TEST_IS_REGULAR)) {
        choose_series(task, path, files);
    } else if (reader_for(task, path)) {
        g_ptr_array_add(files, input_file_new(path, reader_for(task, path)));
    } else {
        refuse_format(task, path);
    }
}

static void *survey_file(BfTask *task, void *wanted)
{
    const InputFile *like = wanted;
    InputFile *file = bf_keep(task, input_file_new(like->path, like->reader), input_file_free);

    file->dataset = g_strdup(like->dataset);
    input_file_index(task, file);
    if (file->fault)
        bf_fail(task, BF_ERROR_INPUT, "%s: %s", file->path, file->fault);
    return file;
}

typedef struct {
    InputFile **files;
    const char *raw_layout;
} Indexing;

static void index_file(BfTask *task, gint64 index, void *data)
{
    const Indexing *indexing = data;
    InputFile *file = indexing->files[index];
    /* All that the index depends on. */
    g_autofree char *key = g_strdup_printf("%d %s %zu %s%s", file->reader->type, indexing->raw_layout,
                                           strlen(file->path), file->path, file->dataset ? file->dataset : "");
    const InputFile *known = bf_once(task, key, survey_file, file);

    g_array_unref(file->pages);
    file->pages = g_array_ref(known->pages);
    file->seen = known->seen;
    file->lacking = known->lacking;
    file->largest_piece = known->largest_piece;
    file->scratch = known->scratch;
}

/* Opens no more files than `number` calls for, so that the others may be missing or unfinished. */
static void choose_frames(BfTask *task, Sequence *sequence)
{
    const GPtrArray *files = sequence->files;
    g_autofree char *raw_layout =
        g_strdup_printf("%ld %ld %ld %ld %ld", bf_int(task, "raw-width"), bf_int(task, "raw-height"),
                        bf_int(task, "raw-bitdepth"), bf_int(task, "raw-pre-offset"), bf_int(task, "raw-post-offset"));
    guint indexed = 0;

    do {
        const double each = indexed ? (double)sequence->images / indexed : (double)BF_ALL;
        const double lacking = (double)(sequence->number - sequence->offered - 1) * (double)sequence->step + 1;
        const guint count = (guint)CLAMP(lacking / each, 1, files->len - indexed);

        bf_for_each(task, count, index_file, &(Indexing){(InputFile **)files->pdata + indexed, raw_layout});
        for (const guint end = indexed + count; indexed < end && !bf_failed(task); indexed++)
            sequence_take(task, sequence, files->pdata[indexed]);
    } while (indexed < files->len && !sequence_is_full(sequence) && !bf_failed(task));
    sequence_end(task, sequence);
}

static void choose_rows(BfTask *task)
{
    gsize count;
    const double *rows = bf_list(task, "rows", &count);

    for (gsize i = 0; i < count; i++)
        if (rows[i] <= (i ? rows[i - 1] : -1) || rows[i] >= (double)bf_output(task)->height)
            bf_fail(task, BF_ERROR_PIPELINE, "rows must rise within the %ld rows, and %.0f does not",
                    bf_output(task)->height, rows[i]);
    if (count)
        bf_output(task)->height = (gint64)count;
}

static void settle_format(BfTask *task, const Sequence *sequence)
{
    const GArray *frames = sequence->frames;
    const Frame first = frames->len ? g_array_index(frames, Frame, 0) : (Frame){sequence->files->pdata[0], 0};
    const Page *model = page_of(&first);
    const gint64 y = bf_int(task, "y"), height = bf_int(task, "height") ? bf_int(task, "height") : model->height - y;
    BfFormat *out = bf_output(task);
    Input *input = bf_shared(task);

    if (y >= model->height || y + height > model->height)
        bf_fail(task, BF_ERROR_PIPELINE, "%s: y=%ld height=%ld reaches beyond its %ld rows", first.file->path, y,
                bf_int(task, "height"), model->height);
    out->width = model->width;
    out->height = (height - 1) / bf_int(task, "y-step") + 1;
    choose_rows(task);
    out->depth = model->planes;
    out->length = frames->len;
    out->sample = stored_sample(model->stored);
    for (guint i = 0; i < frames->len; i++) {
        const Page *page = page_of(&g_array_index(frames, Frame, i));
        input->scratch = MAX(input->scratch, g_array_index(frames, Frame, i).file->scratch);
        if (stored_sample(page->stored) != out->sample)
            out->sample = BF_F32;
        if (!page->cheap_rows)
            bf_self(task)->needs = NULL;
        if (page->chunk_images > 1 && !input->slabs)
            input->slabs = slabs_new(task, frames);
    }
}

static gsize memory(BfTask *task, const BfRegion *region G_GNUC_UNUSED, gint64 batch)
{
    const BfFormat *out = bf_output(task);
    gsize listed;
    const double *list = bf_list(task, "rows", &listed);
    /* Where some rows cost as much as all, those between the listed ones are fetched too. */
    const gsize rows = listed && !bf_self(task)->needs ? (gsize)(list[listed - 1] - list[0]) + 1 : 0;
    const gsize frame = rows * out->width * out->depth * bf_sample_size(out->sample);

    return ((Input *)bf_shared(task))->scratch + MIN(frame * batch, MAX(frame, AT_ONCE));
}

static void describe(BfTask *task)
{
    Input *input = bf_shared(task);
    Sequence *sequence = &input->sequence;
    const char *path = bf_string(task, "path");

    require_conversion(task);
    if (bf_int(task, "raw-bitdepth"))
        require_bitdepth(task, "raw-bitdepth");
    sequence_init(task, sequence);
    if (bf_int(task, "follow") && (hdf5_file_length(task, path) || g_file_test(path, G_FILE_TEST_IS_REGULAR)))
        bf_fail(task, BF_ERROR_PIPELINE, "follow takes a folder or a pattern, but %s is one file", path);
    if (bf_int(task, "follow") && sequence->index_count)
        bf_fail(task, BF_ERROR_PIPELINE, "follow goes without indices");
    if (bf_failed(task))
        return;

    if (bf_int(task, "follow")) {
        input->follower = follower_new(task);
        follow_until(task, input->follower, sequence, 1);
    } else {
        choose_files(task, sequence->files);
        if (!bf_failed(task))
            choose_frames(task, sequence);
    }
    if (!bf_failed(task))
        settle_format(task, sequence);
    if (input->follower) {
        bf_output(task)->length = sequence->number == G_MAXUINT ? BF_UNKNOWN : sequence->number;
        bf_self(task)->flags |= BF_IN_TURN;
        bf_self(task)->needs = NULL;
    }
}

/* How many of the frames, from the first on, are evenly spaced images of one stack. */
static void find_run(const Frame *frames, gint64 count, Rows *rows)
{
    const Page *first = page_of(frames);

    rows->images = rows->image_step = 1;
    for (; first->stack && rows->images < count; rows->images++) {
        const Page *page = page_of(frames + rows->images);
        const gint64 step = page->place - first->place;
        if (page->stack != first->stack || step < 1 || (rows->images > 1 && step != rows->images * rows->image_step))
            return;
        rows->image_step = step / rows->images;
    }
}

static void fetch(BfTask *task, const InputFile *file, int descriptor, const Page *page, const Rows *rows)
{
    if (page->offset >= 0)
        read_plain(task, file->path, descriptor, page, rows);
    else
        file->reader->decode(task, file, descriptor, page, rows);
}

/* `rows` stands for those that `list` picks from its first on. Neighbours are fetched together, and so
 * are all where a few cost as much. */
static void fetch_listed(BfTask *task, const InputFile *file, int descriptor, const Page *page, Rows *rows,
                         const double *list)
{
    const gsize pitch = page->width * bf_sample_size(rows->sample);
    const gint64 all = (gint64)(list[rows->count - 1] - list[0]) + 1;

    rows->images = CLAMP(AT_ONCE / (gint64)(pitch * all * page->planes), 1, rows->images);
    for (gint64 first = 0, end; first < rows->count && !bf_failed(task); first = end) {
        for (end = first + 1; end < rows->count && (!page->cheap_rows || list[end] == list[end - 1] + 1);)
            end++;
        Rows some = *rows;
        some.first += (gint64)list[first] * rows->step;
        some.count = (gint64)(list[end - 1] - list[first]) + 1;
        some.data = read_buffer(task, LIST_BUFFER, pitch * some.count * page->planes * some.images);
        if (!some.data)
            return;
        fetch(task, file, descriptor, page, &some);
        for (gint64 plane = 0; plane < page->planes * some.images && !bf_failed(task); plane++)
            for (gint64 row = first; row < end; row++)
                memcpy((char *)rows->data + (plane * rows->count + row) * pitch,
                       (char *)some.data + (plane * some.count + (gint64)(list[row] - list[first])) * pitch, pitch);
    }
}

/* Fills the frames [first, end) of the batch. */
static void read_frames(BfTask *task, const Frame *frames, gint64 first, gint64 end)
{
    const BfFrames *out = bf_out(task);
    const gint64 step = bf_int(task, "y-step");
    gsize listed;
    const double *list = bf_list(task, "rows", &listed);
    Rows rows = {bf_int(task, "y") + (listed ? 0 : out->row * step), step, out->rows, .sample = out->sample};

    for (gint64 i = first; i < end && !bf_failed(task);) {
        const InputFile *file = frames[i].file;
        const int descriptor = open_unchanged(task, file->path, &file->seen);

        for (; i < end && frames[i].file == file && !bf_failed(task); i += rows.images) {
            const Page *page = page_of(&frames[i]);
            rows.data = bf_data(out, i);
            find_run(frames + i, end - i, &rows);
            /* Only a followed file can bring a type that `describe` has not seen. */
            if (out->sample != BF_F32 && stored_sample(page->stored) != out->sample)
                bf_fail(task, BF_ERROR_INPUT, "%s: its samples are of another type than the first frame's", file->path);
            else if (listed)
                fetch_listed(task, file, descriptor, page, &rows, list + out->row);
            else
                fetch(task, file, descriptor, page, &rows);
        }
        if (descriptor >= 0)
            close(descriptor);
    }
}

static void process(BfTask *task)
{
    Input *input = bf_shared(task);
    const GArray *frames = input->sequence.frames;
    const BfFrames *out = bf_out(task);

    if (input->follower) {
        follow_until(task, input->follower, &input->sequence, out->first + 1);
        follow_ready(task, input->follower, &input->sequence, out->first + out->count);
        const gint64 count = CLAMP((gint64)frames->len - out->first, 0, out->count);
        bf_shorten(task, count, out->depth);
    }
    for (gint64 first = 0, count; first < out->count && !bf_failed(task); first += count) {
        const gint64 plain = input->slabs ? slabs_skip(task, input->slabs, first) : out->count;
        count = plain ? 0 : slabs_fill(task, input->slabs, first);
        if (count == 0) {
            count = plain ? plain : out->count - first;
            read_frames(task, &g_array_index(frames, Frame, out->first), first, first + count);
        }
    }
    if (input->follower && (out->count == 0 || out->first + out->count == input->sequence.number))
        follow_verify(task, input->follower, &input->sequence);
}

BF_FILTER(read, .name = "read", .summary = "Read frames from image files", .kind = BF_SOURCE, .properties = properties,
          .shared_size = sizeof(Input), .state_size = sizeof(ReadBuffers), .describe = describe, .needs = bf_same_rows,
          .memory = memory, .process = process);
