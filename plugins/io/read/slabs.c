/* A slab has some rows of the images that share their chunks, decoded. Whichever threads need it decode it, a band of
 * chunks each, and it goes when all its frames have been taken. Slabs live in the memory that the plan leaves over. */
#include "slabs.h"

#include <unistd.h>

/* The rows of a slab that lie in the same chunks. */
typedef struct {
    gint64 row, row_end; /* of the frames */
    Rows rows;           /* of the file */
    gsize offset;
} Band;

typedef struct {
    gint64 first, end; /* frames */
    gint64 row, rows;
    GArray *bands;
    gsize bytes, room;
    char *data;
    guint claimed, decoded; /* bands */
    gboolean broken;
    gint64 taken; /* frames */
    int users;
} Slab;

struct Slabs {
    const GArray *frames;
    GMutex lock;
    GCond changed;
    GQueue open;       /* the least recently used first */
    GQueue used;       /* whose memory can serve again */
    GHashTable *spent; /* the names of slabs whose frames have all been taken */
    gint64 reserved;
};

static const Page *page_at(const Slabs *slabs, gint64 frame)
{
    return page_of(&g_array_index(slabs->frames, Frame, frame));
}

static void free_slab(void *data)
{
    Slab *slab = data;
    g_array_unref(slab->bands);
    g_free(slab->data);
    g_free(slab);
}

static void free_slabs(void *data)
{
    Slabs *slabs = data;
    g_queue_clear_full(&slabs->open, free_slab);
    g_queue_clear_full(&slabs->used, free_slab);
    g_hash_table_unref(slabs->spent);
    g_mutex_clear(&slabs->lock);
    g_cond_clear(&slabs->changed);
    g_free(slabs);
}

Slabs *slabs_new(BfTask *task, const GArray *frames)
{
    Slabs *slabs = g_new0(Slabs, 1);
    slabs->frames = frames;
    slabs->spent = g_hash_table_new(NULL, NULL);
    g_mutex_init(&slabs->lock);
    g_cond_init(&slabs->changed);
    return bf_keep(task, slabs, free_slabs);
}

/* Whether the frame lies in the same chunks as the one before it. */
static gboolean continues(const Slabs *slabs, gint64 frame)
{
    if (frame <= 0 || frame >= slabs->frames->len)
        return FALSE;
    const Page *page = page_at(slabs, frame), *before = page_at(slabs, frame - 1);
    return page->chunk_images > 1 && page->stack == before->stack && page->place > before->place &&
           page->place / page->chunk_images == before->place / page->chunk_images;
}

/* The largest step that meets the images of all those frames. */
static gint64 common_step(const Slabs *slabs, gint64 first, gint64 end)
{
    gint64 step = 0;

    for (gint64 frame = first + 1; frame < end; frame++)
        for (gint64 other = page_at(slabs, frame)->place - page_at(slabs, frame - 1)->place, rest; other;
             other = rest) {
            rest = step % other;
            step = other;
        }
    return MAX(step, 1);
}

gint64 slabs_skip(BfTask *task, Slabs *slabs, gint64 index)
{
    const BfFrames *out = bf_out(task);
    const gint64 start = out->first + index, last = out->first + out->count;
    gint64 first = start;
    gsize listed;

    /* Unevenly spaced rows or images would be fetched one run after the other. */
    bf_list(task, "rows", &listed);
    for (gint64 end; first < last && !continues(slabs, first); first = end) {
        for (end = first + 1; end <= last && continues(slabs, end);)
            end++;
        if (end > last || (listed && end > first + 1) ||
            page_at(slabs, end - 1)->place - page_at(slabs, first)->place !=
                (end - 1 - first) * common_step(slabs, first, end))
            break;
    }
    return first - start;
}

static gint64 row_in_file(BfTask *task, gint64 row)
{
    gsize listed;
    const double *list = bf_list(task, "rows", &listed);
    return bf_int(task, "y") + (listed ? (gint64)list[row] : row) * bf_int(task, "y-step");
}

/* Returns the bytes of one image. */
static gsize cut_into_bands(BfTask *task, const Page *page, Slab *slab)
{
    const BfFrames *out = bf_out(task);
    const gint64 step = bf_int(task, "y-step");
    gsize bytes = 0;

    for (gint64 row = slab->row, end; row < slab->row + slab->rows; row = end) {
        const gint64 first = row_in_file(task, row);
        for (end = row + 1;
             end < slab->row + slab->rows && row_in_file(task, end) / page->chunk_rows == first / page->chunk_rows;)
            end++;
        const Rows rows = {first, step, (row_in_file(task, end - 1) - first) / step + 1, .sample = out->sample};
        g_array_append_vals(slab->bands, &(Band){row, end, rows, bytes}, 1);
        bytes += rows.count * out->width * bf_sample_size(out->sample);
    }
    return bytes;
}

/* The slab that has the frame, as yet without memory. It takes at most half of what is spare, so very deep chunks may
 * make several. NULL if not even two images fit. */
static Slab *plan_slab(BfTask *task, const Slabs *slabs, gint64 frame)
{
    const Page *page = page_at(slabs, frame);
    Slab *slab = g_new(Slab, 1);

    *slab = (Slab){frame, frame + 1, bf_out(task)->row, bf_out(task)->rows, .bands = g_array_new(0, 0, sizeof(Band))};
    const gsize image = cut_into_bands(task, page, slab);
    const gint64 fitting = bf_spare_memory(task) / 2 / (gint64)MAX(image, 1);
    if (fitting < 2) {
        free_slab(slab);
        return NULL;
    }
    const gint64 piece = page->place % page->chunk_images / fitting;
    while (continues(slabs, slab->first) &&
           page_at(slabs, slab->first - 1)->place % page->chunk_images / fitting == piece)
        slab->first--;
    while (continues(slabs, slab->end) && page_at(slabs, slab->end)->place % page->chunk_images / fitting == piece)
        slab->end++;

    const gint64 step = common_step(slabs, slab->first, slab->end);
    const gint64 images = (page_at(slabs, slab->end - 1)->place - page_at(slabs, slab->first)->place) / step + 1;
    for (guint i = 0; i < slab->bands->len; i++) {
        Band *band = &g_array_index(slab->bands, Band, i);
        band->rows.images = images;
        band->rows.image_step = step;
        band->offset *= images;
    }
    slab->bytes = image * images;
    return slab;
}

static void discard(BfTask *task, Slabs *slabs, Slab *slab)
{
    slabs->reserved -= (gint64)slab->room;
    bf_reserve_memory(task, -(gint64)slab->room);
    free_slab(slab);
}

/* Fresh pages cost about as much as fast decoding, so the memory of earlier slabs is used again. */
static gboolean find_memory(BfTask *task, Slabs *slabs, Slab *slab, gint64 most)
{
    for (Slab *old; (old = g_queue_pop_head(&slabs->used)); discard(task, slabs, old)) {
        if (old->room >= slab->bytes) {
            slab->data = g_steal_pointer(&old->data);
            slab->room = old->room;
            free_slab(old);
            return TRUE;
        }
    }
    if (slabs->reserved + (gint64)slab->bytes > most || !bf_reserve_memory(task, (gint64)slab->bytes))
        return FALSE;
    slab->data = g_try_malloc(slab->bytes);
    slab->room = slab->data ? slab->bytes : 0;
    slabs->reserved += (gint64)slab->room;
    bf_reserve_memory(task, (gint64)slab->room - (gint64)slab->bytes);
    return slab->data != NULL;
}

static Slab *find_slab(BfTask *task, const Slabs *slabs, gint64 frame)
{
    for (const GList *link = slabs->open.head; link; link = link->next) {
        Slab *slab = link->data;
        if (slab->first <= frame && frame < slab->end && slab->row == bf_out(task)->row &&
            slab->rows == bf_out(task)->rows)
            return slab;
    }
    return NULL;
}

/* Finds the frame's slab, or opens it if all slabs then take no more than `most` bytes. `possible` is FALSE if none
 * would do. */
static Slab *open_slab(BfTask *task, Slabs *slabs, gint64 frame, gint64 most, gboolean *possible)
{
    Slab *slab = find_slab(task, slabs, frame);

    if (slab)
        return slab;
    slab = plan_slab(task, slabs, frame);
    *possible = slab != NULL;
    if (slab && find_memory(task, slabs, slab, most))
        g_queue_push_tail(&slabs->open, slab);
    else
        g_clear_pointer(&slab, free_slab);
    return slab;
}

/* Short of memory, it waits for the slabs in use, and then gives up those that nobody has come back to. */
static Slab *obtain_slab(BfTask *task, Slabs *slabs, gint64 frame)
{
    for (gboolean possible = TRUE;;) {
        Slab *slab = open_slab(task, slabs, frame, BF_ALL, &possible);
        gboolean busy = FALSE;

        if (slab || !possible || slabs->open.length == 0)
            return slab;
        for (const GList *link = slabs->open.head; link; link = link->next)
            busy |= ((Slab *)link->data)->users > 0;
        if (busy)
            g_cond_wait(&slabs->changed, &slabs->lock);
        else
            discard(task, slabs, g_queue_pop_head(&slabs->open));
    }
}

/* Lets go of the lock meanwhile. */
static void decode_band(BfTask *task, Slabs *slabs, Slab *slab)
{
    const Band *band = &g_array_index(slab->bands, Band, slab->claimed++);
    const InputFile *file = g_array_index(slabs->frames, Frame, slab->first).file;
    Rows rows = band->rows;

    rows.data = slab->data + band->offset;
    slab->users++;
    g_mutex_unlock(&slabs->lock);
    const int descriptor = bf_failed(task) ? -1 : open_unchanged(task, file->path, &file->seen);
    if (descriptor >= 0) {
        file->reader->decode(task, file, descriptor, page_at(slabs, slab->first), &rows);
        close(descriptor);
    }
    g_mutex_lock(&slabs->lock);
    slab->users--;
    slab->broken |= bf_failed(task);
    slab->decoded++;
    g_cond_broadcast(&slabs->changed);
}

static void *name_of(BfTask *task, gint64 first)
{
    return GSIZE_TO_POINTER(first * bf_out(task)->height + bf_out(task)->row);
}

/* Whether the frames from `first` on have yet to be read, and share their chunks across batches. */
static gboolean is_worth_reading_ahead(BfTask *task, const Slabs *slabs, gint64 first)
{
    for (gint64 i = 1; i <= bf_out(task)->count; i++)
        if (!continues(slabs, first + i))
            return FALSE;
    return !g_hash_table_contains(slabs->spent, name_of(task, first));
}

/* The first slab from this one on that has a band left to decode. Without those ahead, a chunk that fills many
 * batches would keep only one thread busy. Half of the spare memory stays for slabs that are needed now. */
static Slab *find_work(BfTask *task, Slabs *slabs, Slab *slab)
{
    gboolean possible;

    while (slab && slab->claimed == slab->bands->len)
        slab = is_worth_reading_ahead(task, slabs, slab->end)
                   ? open_slab(task, slabs, slab->end, bf_spare_memory(task) / 2, &possible)
                   : NULL;
    return slab;
}

static void copy_frame(BfTask *task, const Slabs *slabs, const Slab *slab, gint64 frame)
{
    const BfFrames *out = bf_out(task);
    const gsize pitch = out->width * bf_sample_size(out->sample);
    char *to = bf_data(out, frame - out->first);

    for (guint i = 0; i < slab->bands->len; i++) {
        const Band *band = &g_array_index(slab->bands, Band, i);
        const gint64 image =
            (page_at(slabs, frame)->place - page_at(slabs, slab->first)->place) / band->rows.image_step;
        const char *from = slab->data + band->offset + image * band->rows.count * pitch;
        const gint64 together = band->rows.count == band->row_end - band->row ? band->rows.count : 1;

        for (gint64 row = band->row; row < band->row_end; row += together)
            memcpy(to + (row - slab->row) * pitch,
                   from + (row_in_file(task, row) - band->rows.first) / band->rows.step * pitch, together * pitch);
    }
}

static void leave_slab(BfTask *task, Slabs *slabs, Slab *slab)
{
    const gboolean spent = --slab->users == 0 && slab->taken >= slab->end - slab->first;

    g_queue_remove(&slabs->open, slab);
    g_queue_push_tail(spent ? &slabs->used : &slabs->open, slab);
    if (spent)
        g_hash_table_add(slabs->spent, name_of(task, slab->first));
    /* Later stages may want the memory. */
    if (spent && slab->end == slabs->frames->len)
        while (slabs->used.length > 0)
            discard(task, slabs, g_queue_pop_head(&slabs->used));
    g_cond_broadcast(&slabs->changed);
}

gint64 slabs_fill(BfTask *task, Slabs *slabs, gint64 index)
{
    const gint64 first = bf_out(task)->first + index, last = bf_out(task)->first + bf_out(task)->count;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&slabs->lock);
    Slab *slab = obtain_slab(task, slabs, first);

    if (!slab)
        return 0;
    slab->users++;
    while (slab->decoded < slab->bands->len && !bf_failed(task)) {
        Slab *undone = find_work(task, slabs, slab);
        if (undone)
            decode_band(task, slabs, undone);
        else
            g_cond_wait(&slabs->changed, &slabs->lock);
    }
    /* A reader that goes without a broken slab meets the fault itself. */
    const gint64 count = slab->broken || bf_failed(task) ? 0 : MIN(slab->end, last) - first;
    g_mutex_unlock(&slabs->lock);
    for (gint64 frame = first; frame < first + count; frame++)
        copy_frame(task, slabs, slab, frame);
    g_mutex_lock(&slabs->lock);
    slab->taken += count;
    leave_slab(task, slabs, slab);
    return count;
}
