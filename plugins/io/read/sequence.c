#include "sequence.h"

static gint64 bound(const Sequence *sequence, guint range, int end)
{
    return g_array_index(sequence->ranges, gint64, 2 * range + end);
}

static void parse_ranges(BfTask *task, const char *text, GArray *ranges)
{
    g_auto(GStrv) items = g_strsplit(text, ",", -1);
    gint64 range[2] = {0, 0};

    for (char **item = items; *item; item++) {
        g_auto(GStrv) ends = g_strsplit(*item, ":", -1);
        if (g_strv_length(ends) != 2 ||
            !g_ascii_string_to_signed(g_strstrip(ends[0]), 10, range[1], G_MAXUINT - 1, &range[0], NULL) ||
            !g_ascii_string_to_signed(g_strstrip(ends[1]), 10, range[0] + 1, G_MAXUINT, &range[1], NULL)) {
            bf_fail(task, BF_ERROR_PIPELINE, "image-ranges: '%s' must be A:B with A < B, after the range before it",
                    *item);
            return;
        }
        g_array_append_vals(ranges, range, 2);
    }
}

void sequence_init(BfTask *task, Sequence *sequence)
{
    const char *ranges = bf_string(task, "image-ranges");

    *sequence = (Sequence){
        .files = bf_keep(task, g_ptr_array_new_with_free_func(input_file_free), (GDestroyNotify)g_ptr_array_unref),
        .frames = bf_keep(task, g_array_new(FALSE, FALSE, sizeof(Frame)), (GDestroyNotify)g_array_unref),
        .ranges = bf_keep(task, g_array_new(FALSE, FALSE, sizeof(gint64)), (GDestroyNotify)g_array_unref),
        .number = bf_int(task, "number"),
        .step = bf_int(task, "image-step"),
        .next = bf_int(task, "image-start"),
    };
    sequence->indices = bf_list(task, "indices", &sequence->index_count);
    for (gsize i = 0; i < sequence->index_count; i++)
        if (sequence->indices[i] <= (i ? sequence->indices[i - 1] : -1))
            bf_fail(task, BF_ERROR_PIPELINE, "indices must rise from 0 on, but %.0f does not", sequence->indices[i]);
    if (ranges && *ranges)
        parse_ranges(task, ranges, sequence->ranges);
    else
        g_array_append_vals(sequence->ranges, (gint64[]){0, BF_ALL}, 2);
}

const Page *page_of(const Frame *frame)
{
    return &g_array_index(frame->file->pages, Page, MIN(frame->image, frame->file->pages->len - 1));
}

gboolean sequence_is_full(const Sequence *sequence)
{
    return sequence->offered >= sequence->number || 2 * sequence->range >= sequence->ranges->len ||
           (sequence->index_count && sequence->frames->len == sequence->index_count);
}

static gboolean add_frame(BfTask *task, Sequence *sequence, Frame frame)
{
    const Frame *first = sequence->frames->len ? &g_array_index(sequence->frames, Frame, 0) : &frame;
    const Page *page = page_of(&frame), *model = page_of(first);
    const gint64 index = sequence->offered++;

    if (sequence->index_count && (gint64)sequence->indices[sequence->frames->len] != index)
        return TRUE;
    if (page->fault) {
        bf_fail(task, BF_ERROR_INPUT, "%s: image %ld cannot be read: %s", frame.file->path, frame.image + 1,
                page->fault);
        return FALSE;
    }
    if (page->width != model->width || page->height != model->height || page->planes != model->planes) {
        bf_fail(task, BF_ERROR_INPUT, "%s: image %ld is %ld x %ld x %ld, but the first frame (%s) is %ld x %ld x %ld",
                frame.file->path, frame.image + 1, page->width, page->height, page->planes, first->file->path,
                model->width, model->height, model->planes);
        return FALSE;
    }
    g_array_append_val(sequence->frames, frame);
    return TRUE;
}

void sequence_take(BfTask *task, Sequence *sequence, const InputFile *file)
{
    const gint64 before = sequence->images;

    sequence->images += file->pages->len + file->lacking;
    while (!sequence_is_full(sequence)) {
        const gint64 image = bound(sequence, sequence->range, 0) + sequence->next;
        const gint64 end = bound(sequence, sequence->range, 1);
        if (image >= end) {
            sequence->next = image - end;
            sequence->range++;
        } else if (image < sequence->images && add_frame(task, sequence, (Frame){file, image - before})) {
            sequence->next += sequence->step;
        } else {
            return;
        }
    }
}

void sequence_end(BfTask *task, const Sequence *sequence)
{
    if (!sequence_is_full(sequence) && bound(sequence, sequence->range, 1) != BF_ALL)
        bf_fail(task, BF_ERROR_INPUT, "%s: image-ranges reaches up to %ld, but there are only %ld images",
                bf_string(task, "path"), bound(sequence, sequence->ranges->len / 2 - 1, 1), sequence->images);
    if (sequence->frames->len < sequence->index_count)
        bf_fail(task, BF_ERROR_INPUT, "%s: indices names frame %.0f, but there are only %ld", bf_string(task, "path"),
                sequence->indices[sequence->frames->len], sequence->offered);
    /* With `indices`, files after the last of them stay unopened. */
    if (!sequence->index_count && sequence->number != G_MAXUINT && sequence->offered < sequence->number &&
        !bf_failed(task))
        bf_warn_as(task, "fewer-frames",
                   "%s: number=%ld, but there are only %ld frames; see whether files are missing, or leave it out",
                   bf_string(task, "path"), sequence->number, sequence->offered);
}
