#include "frames.h"

/* Every batch makes a few views, so their structures are kept for the next. AddressSanitizer should see them go. */
#ifdef __SANITIZE_ADDRESS__
enum { MOST_UNUSED = 0 };
#else
enum { MOST_UNUSED = 4096 };
#endif
static GMutex unused_lock;
static GQueue unused;

void bf_frames_push(GQueue *queue, BfFrames *frames)
{
    g_queue_push_tail_link(queue, &BF_BATCH(frames)->link);
}

BfFrames *bf_frames_pop(GQueue *queue)
{
    const GList *link = g_queue_pop_head_link(queue);
    return link ? link->data : NULL;
}

void bf_frames_drop_all(GQueue *queue)
{
    while (queue->head)
        bf_frames_unref(bf_frames_pop(queue));
}

BfFrames *bf_frames_wrap(const BfFrames *shape, BfBlock *block)
{
    g_mutex_lock(&unused_lock);
    BfBatch *batch = BF_BATCH(bf_frames_pop(&unused));
    g_mutex_unlock(&unused_lock);

    batch = batch ? batch : g_new(BfBatch, 1);
    *batch = (BfBatch){.public = *shape, .link.data = batch, .block = block};
    g_atomic_ref_count_init(&batch->refs);
    return &batch->public;
}

BfFrames *bf_frames_ref(BfFrames *frames)
{
    g_atomic_ref_count_inc(&BF_BATCH(frames)->refs);
    return frames;
}

void bf_frames_unref(BfFrames *frames)
{
    BfBatch *batch = BF_BATCH(frames);

    if (!g_atomic_ref_count_dec(&batch->refs))
        return;
    for (gint64 i = 0; batch->metadata && i < frames->count; i++)
        g_clear_pointer(&batch->metadata[i], g_variant_unref);
    g_free(batch->metadata);
    g_clear_pointer(&batch->block, bf_block_unref);

    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&unused_lock);
    if ((int)unused.length < MOST_UNUSED)
        bf_frames_push(&unused, frames);
    else
        g_free(batch);
}

static BfFrames *view(BfFrames *frames, gint64 start, gint64 count, gboolean repeats)
{
    const BfBatch *whole = BF_BATCH(frames);
    BfFrames *part = bf_frames_wrap(frames, whole->block ? bf_block_ref(whole->block) : NULL);

    part->first += start;
    part->count = count;
    BF_BATCH(part)->offset = bf_frames_offset(frames, start);
    BF_BATCH(part)->repeats = repeats && count > 1;
    for (gint64 i = 0; whole->metadata && i < count; i++)
        bf_add_metadata(part, i, whole->metadata[repeats ? start : start + i]);
    return part;
}

BfFrames *bf_frames_slice(BfFrames *frames, gint64 start, gint64 count)
{
    return view(frames, start, count, BF_BATCH(frames)->repeats);
}

BfFrames *bf_frames_repeat(BfFrames *frames, gint64 count)
{
    return view(frames, frames->count - 1, count, TRUE);
}

gsize bf_sample_size(BfSample sample)
{
    return sample == BF_U8 || sample == BF_I8 ? 1 : sample == BF_U16 || sample == BF_I16 ? 2 : 4;
}

gsize bf_plane_bytes(const BfFrames *frames)
{
    return frames->width * frames->rows * bf_sample_size(frames->sample);
}

gsize bf_frame_bytes(const BfFrames *frames)
{
    return frames->depth * bf_plane_bytes(frames);
}

gsize bf_frames_bytes(const BfFrames *frames)
{
    return frames->count * bf_frame_bytes(frames);
}

gsize bf_frames_offset(const BfFrames *frames, gint64 index)
{
    return BF_BATCH(frames)->offset + (BF_BATCH(frames)->repeats ? 0 : index * bf_frame_bytes(frames));
}

BfGpu *bf_frames_gpu(const BfFrames *frames)
{
    const BfBlock *block = BF_BATCH(frames)->block;
    return block && !block->host ? block->gpu : NULL;
}

void *bf_data(const BfFrames *frames, gint64 index)
{
    const BfBlock *block = BF_BATCH(frames)->block;
    return block && block->host ? (char *)block->host + bf_frames_offset(frames, index) : NULL;
}

struct _cl_mem *bf_cl_buffer(const BfFrames *frames, gint64 index, gsize *offset)
{
    *offset = bf_frames_offset(frames, index);
    return bf_frames_gpu(frames) ? BF_BATCH(frames)->block->mem : NULL;
}

#define WIDEN(type)                                                                                                    \
    for (gsize i = 0; i < count; i++)                                                                                  \
        floats[i] = (float)((const type *)samples)[i];                                                                 \
    break

void bf_samples_to_float(const void *samples, BfSample sample, float *floats, gsize count)
{
    switch (sample) {
    case BF_F32:
        WIDEN(float);
    case BF_U8:
        WIDEN(guint8);
    case BF_I8:
        WIDEN(gint8);
    case BF_U16:
        WIDEN(guint16);
    case BF_I16:
        WIDEN(gint16);
    case BF_U32:
        WIDEN(guint32);
    case BF_I32:
        WIDEN(gint32);
    }
}

GVariant *bf_metadata(const BfFrames *frames, gint64 index)
{
    return BF_BATCH(frames)->metadata ? BF_BATCH(frames)->metadata[index] : NULL;
}

void bf_add_metadata(BfFrames *frames, gint64 index, GVariant *entries)
{
    BfBatch *batch = BF_BATCH(frames);

    if (!entries)
        return;
    g_variant_ref_sink(entries);
    if (!batch->metadata)
        batch->metadata = g_new0(GVariant *, frames->count);
    if (batch->metadata[index]) {
        g_autoptr(GVariant) older = batch->metadata[index], newer = entries;
        g_autoptr(GVariantDict) both = g_variant_dict_new(older);
        GVariantIter iter;
        const char *key;
        GVariant *value;

        g_variant_iter_init(&iter, newer);
        while (g_variant_iter_loop(&iter, "{&sv}", &key, &value))
            g_variant_dict_insert_value(both, key, value);
        entries = g_variant_ref_sink(g_variant_dict_end(both));
    }
    batch->metadata[index] = entries;
}

void bf_frames_pass_metadata(BfFrames *to, gint64 start, const BfFrames *from)
{
    for (gint64 i = 0; BF_BATCH(from)->metadata && i < from->count; i++)
        bf_add_metadata(to, start + i, bf_metadata(from, i));
}
