#include "store.h"

#include "text.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <unistd.h>

typedef struct {
    void *memory;  /* or NULL: it is in the file */
    gint64 offset; /* in the file */
    gint64 depth;  /* 0 if there is no such frame */
    GVariant *metadata;
} Entry;

struct BfStore {
    BfRoom *room;
    GMutex lock;
    BfFrames shape; /* of the first frames put */
    GArray *entries;
    gint64 base; /* the index of the first entry; those before it were dropped */
    int file;
    gint64 file_size;
};

void bf_room_set_scratch(BfRoom *room, const char *folder)
{
    const char *temporary = g_getenv("TMPDIR");

    g_free(room->scratch);
    /* Not /tmp: that is often memory, which is what has run out. */
    room->scratch = g_strdup(folder ? folder : temporary && *temporary ? temporary : "/var/tmp");
}

gboolean bf_room_take(BfRoom *room, gint64 bytes)
{
    const long long used = atomic_fetch_add(&room->used, bytes) + bytes;

    if (used > room->limit) {
        room->used -= bytes;
        return FALSE;
    }
    for (long long peak = room->peak; peak < used && !atomic_compare_exchange_weak(&room->peak, &peak, used);)
        ;
    return TRUE;
}

static gsize entry_bytes(const BfStore *store, const Entry *entry)
{
    return entry->depth * bf_plane_bytes(&store->shape);
}

void bf_store_drop(BfStore *store, gint64 end)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&store->lock);
    const guint count = (guint)CLAMP(end - store->base, 0, (gint64)store->entries->len);

    for (guint i = 0; i < count; i++) {
        Entry *entry = &g_array_index(store->entries, Entry, i);
        if (entry->memory)
            store->room->used -= (gint64)entry_bytes(store, entry);
        else if (entry->depth && store->file >= 0 && end != BF_ALL)
            fallocate(store->file, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, entry->offset,
                      (off_t)entry_bytes(store, entry));
        g_free(entry->memory);
        g_clear_pointer(&entry->metadata, g_variant_unref);
    }
    g_array_remove_range(store->entries, 0, count);
    store->base += count;
    if (store->entries->len == 0 && store->file >= 0) {
        close(store->file);
        store->file = -1;
        store->file_size = 0;
    }
}

void bf_store_close(BfStore *store)
{
    bf_store_drop(store, BF_ALL);
    g_array_unref(store->entries);
    g_mutex_clear(&store->lock);
    g_free(store);
}

BfStore *bf_store_open(BfRoom *room)
{
    BfStore *store = g_new0(BfStore, 1);
    store->room = room;
    store->entries = g_array_new(FALSE, TRUE, sizeof(Entry));
    store->file = -1;
    g_mutex_init(&store->lock);
    return store;
}

gint64 bf_store_length(BfStore *store)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&store->lock);
    return store->base + store->entries->len;
}

static gboolean fail_file(const BfStore *store, const char *action, GError **error)
{
    return bf_set_error(error, BF_ERROR_OUTPUT, "cannot %s a scratch file in %s: %s; --scratch names another folder",
                        action, store->room->scratch, g_strerror(errno));
}

/* Unlinked at once, so that no kill can leave it behind. */
static gboolean open_file(BfStore *store, GError **error)
{
    g_autofree char *path = g_build_filename(store->room->scratch, "beamflow-XXXXXX", NULL);

    store->file = g_mkstemp_full(path, O_RDWR | O_CLOEXEC, 0600);
    if (store->file < 0)
        return fail_file(store, "create", error);
    g_unlink(path);
    return TRUE;
}

/* Between `data` and the entry, from its byte `start` on. */
static gboolean move_bytes(const BfStore *store, const Entry *entry, gsize start, gboolean writing, char *data,
                           gsize bytes, GError **error)
{
    if (entry->memory) {
        memcpy(writing ? (char *)entry->memory + start : data, writing ? data : (char *)entry->memory + start, bytes);
        return TRUE;
    }
    for (gsize done = 0; done < bytes;) {
        const off_t offset = entry->offset + (off_t)(start + done);
        const gssize moved = writing ? pwrite(store->file, data + done, bytes - done, offset)
                                     : pread(store->file, data + done, bytes - done, offset);
        if (moved == 0)
            errno = EIO;
        if (moved <= 0 && errno != EINTR)
            return fail_file(store, writing ? "write" : "read", error);
        done += MAX(moved, 0);
    }
    return TRUE;
}

static gboolean reserve(BfStore *store, const BfFrames *frames, gint64 frame, gint64 index, Entry *entry,
                        GError **error)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&store->lock);
    const gint64 bytes = (gint64)bf_frame_bytes(frames), place = index - store->base;
    GVariant *metadata = bf_metadata(frames, frame);

    if (store->shape.count == 0)
        store->shape = *frames;
    if (frames->width != store->shape.width || frames->rows != store->shape.rows ||
        frames->sample != store->shape.sample)
        return bf_set_error(error, BF_ERROR_FAILED, "its filter stores frames of different shapes together");
    if (place >= store->entries->len)
        g_array_set_size(store->entries, (guint)(place + 1));
    *entry = g_array_index(store->entries, Entry, place);
    /* A stage that starts over brings its frames again. */
    if (entry->depth)
        return TRUE;

    if (bf_room_take(store->room, bytes) && !(entry->memory = g_try_malloc(bytes)))
        store->room->used -= bytes;
    if (!entry->memory) {
        if (store->file < 0 && !open_file(store, error))
            return FALSE;
        store->room->spilled += bytes;
        entry->offset = store->file_size;
        store->file_size += bytes;
    }
    entry->depth = frames->depth;
    entry->metadata = metadata ? g_variant_ref(metadata) : NULL;
    g_array_index(store->entries, Entry, place) = *entry;
    return TRUE;
}

gboolean bf_store_put(BfStore *store, const BfFrames *frames, gint64 index, GError **error)
{
    Entry entry = {0};

    for (gint64 i = 0; i < frames->count; i++)
        if (!reserve(store, frames, i, index + i, &entry, error) ||
            !move_bytes(store, &entry, 0, TRUE, bf_data(frames, i), bf_frame_bytes(frames), error))
            return FALSE;
    return TRUE;
}

static Entry entry_at(BfStore *store, gint64 index)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&store->lock);
    index -= store->base;
    return index >= 0 && index < store->entries->len ? g_array_index(store->entries, Entry, index) : (Entry){0};
}

BfFrames bf_store_shape(BfStore *store, gint64 first, gint64 count)
{
    const gint64 depth = entry_at(store, first).depth;
    BfFrames shape = store->shape;

    shape.first = first;
    shape.depth = MAX(depth, 1);
    for (shape.count = 0; depth && shape.count < count && entry_at(store, first + shape.count).depth == depth;)
        shape.count++;
    return shape;
}

gboolean bf_store_read(BfStore *store, BfFrames *frames, GError **error)
{
    const gsize plane = bf_plane_bytes(frames), stored_plane = bf_plane_bytes(&store->shape);
    const gsize skipped = (frames->row - store->shape.row) * frames->width * bf_sample_size(frames->sample);

    if (frames->row < store->shape.row || skipped + plane > stored_plane)
        return bf_set_error(error, BF_ERROR_FAILED,
                            "a filter needs rows for a part that it did not need for the whole");
    for (gint64 i = 0; i < frames->count; i++) {
        const Entry entry = entry_at(store, frames->first + i);
        bf_add_metadata(frames, i, entry.metadata);
        for (gint64 z = 0; z < frames->depth; z++)
            if (!move_bytes(store, &entry, z * stored_plane + skipped, FALSE, (char *)bf_data(frames, i) + z * plane,
                            plane, error))
                return FALSE;
    }
    return TRUE;
}
