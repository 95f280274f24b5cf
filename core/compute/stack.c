#include "stack.h"

struct BfStack {
    gatomicrefcount refs;
    BfResources *resources;
    GMutex lock;
    BfContents *contents;
};

static void place_on_device(BfContents *contents, BfRoom *room, BfGpu *gpu)
{
    const BfFormat *format = &contents->format;
    const BfFrames shape = {0, format->length, format->width, format->height, format->depth, 0, format->height, BF_F32};

    if (format->length < 1 || format->missing_planes ||
        format->length > gpu->info->max_allocation / (gint64)bf_frame_bytes(&shape) ||
        !bf_room_take(room, (gint64)bf_frames_bytes(&shape)))
        return;
    contents->pool = bf_pool_new();
    BfBlock *block = bf_pool_take(contents->pool, BF_DEVICE, gpu, bf_frames_bytes(&shape), NULL);
    if (!block) {
        room->used -= (gint64)bf_frames_bytes(&shape);
        return;
    }
    contents->frames = bf_frames_wrap(&shape, block);
    contents->format.sample = BF_F32;
    contents->room = room;
}

BfContents *bf_contents_new(BfResources *resources, const BfFormat *format, const BfStreamInfo *info, BfGpu *gpu)
{
    BfContents *contents = g_new(BfContents, 1);

    *contents = (BfContents){.format = *format, .info = *info};
    contents->info.unit = g_strdup(info->unit);
    contents->info.provenance = g_strdup(info->provenance);
    g_atomic_ref_count_init(&contents->refs);
    if (gpu)
        place_on_device(contents, bf_resources_stack_room(resources, TRUE), gpu);
    if (!contents->frames)
        contents->store = bf_store_open(bf_resources_stack_room(resources, FALSE));
    return contents;
}

void bf_contents_unref(BfContents *contents)
{
    if (!g_atomic_ref_count_dec(&contents->refs))
        return;
    if (contents->frames)
        contents->room->used -= (gint64)bf_frames_bytes(contents->frames);
    g_clear_pointer(&contents->frames, bf_frames_unref);
    g_clear_pointer(&contents->pool, bf_pool_free);
    g_clear_pointer(&contents->store, bf_store_close);
    g_free((char *)contents->info.unit);
    g_free((char *)contents->info.provenance);
    g_free(contents);
}

BfStack *bf_stack_new(BfResources *resources)
{
    BfStack *stack = g_new0(BfStack, 1);

    stack->resources = bf_resources_ref(resources);
    g_atomic_ref_count_init(&stack->refs);
    g_mutex_init(&stack->lock);
    return stack;
}

BfStack *bf_stack_ref(BfStack *stack)
{
    g_atomic_ref_count_inc(&stack->refs);
    return stack;
}

void bf_stack_unref(BfStack *stack)
{
    if (!g_atomic_ref_count_dec(&stack->refs))
        return;
    g_clear_pointer(&stack->contents, bf_contents_unref);
    bf_resources_unref(stack->resources);
    g_mutex_clear(&stack->lock);
    g_free(stack);
}

BfResources *bf_stack_resources(BfStack *stack)
{
    return stack->resources;
}

BfContents *bf_stack_contents(BfStack *stack)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&stack->lock);

    if (stack->contents)
        g_atomic_ref_count_inc(&stack->contents->refs);
    return stack->contents;
}

void bf_stack_replace(BfStack *stack, BfContents *contents)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&stack->lock);

    g_atomic_ref_count_inc(&contents->refs);
    g_clear_pointer(&stack->contents, bf_contents_unref);
    stack->contents = contents;
}

const BfFormat *bf_stack_format(BfStack *stack)
{
    return stack->contents ? &stack->contents->format : NULL;
}

gboolean bf_stack_is_on_device(BfStack *stack)
{
    return stack->contents && stack->contents->frames;
}
