/* Batches of frames: reference-counted views of a block. */
#pragma once

#include "pool.h"

#include <beamflow-plugin.h>

/* What a BfFrames pointer really points to. */
typedef struct {
    BfFrames public;
    GList link; /* for the one queue that it may be in */
    gatomicrefcount refs;
    BfBlock *block;      /* NULL if allocating it failed */
    gsize offset;        /* bytes before the first frame */
    gboolean repeats;    /* one stored frame stands for all */
    GVariant **metadata; /* NULL, or an entry for each frame */
} BfBatch;

#define BF_BATCH(frames) ((BfBatch *)(frames))

/* Frames of `shape` at the start of `block`, whose reference they take over. */
BfFrames *bf_frames_wrap(const BfFrames *shape, BfBlock *block);
BfFrames *bf_frames_ref(BfFrames *frames);
void bf_frames_unref(BfFrames *frames);

BfFrames *bf_frames_slice(BfFrames *frames, gint64 start, gint64 count);
/* The last frame, `count` times. */
BfFrames *bf_frames_repeat(BfFrames *frames, gint64 count);

/* These allocate nothing. The queue takes over the reference; an empty one gives NULL. */
void bf_frames_push(GQueue *queue, BfFrames *frames);
BfFrames *bf_frames_pop(GQueue *queue);
void bf_frames_drop_all(GQueue *queue);

gsize bf_plane_bytes(const BfFrames *frames);
gsize bf_frame_bytes(const BfFrames *frames);
/* Of all frames, as if none repeated. */
gsize bf_frames_bytes(const BfFrames *frames);
/* Where frame `index` begins in the block. */
gsize bf_frames_offset(const BfFrames *frames, gint64 index);
/* The device that holds them, or NULL for host memory. */
BfGpu *bf_frames_gpu(const BfFrames *frames);

/* Adds the metadata of each frame of `from` to those of `to` from `start` on. */
void bf_frames_pass_metadata(BfFrames *to, gint64 start, const BfFrames *from);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(BfFrames, bf_frames_unref)
