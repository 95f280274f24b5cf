#include "pages.h"

BfFrames *page_new(BfTask *task, Shape shape)
{
    return bf_new_shaped(task, shape.in_page, shape.width, shape.height, 1);
}

void pages_start(Pages *pages, BfTask *task, Shape shape, gsize *room)
{
    const gint64 count = page_count(shape), resident = (gint64)MIN((gsize)count, *room / page_bytes(shape));

    *pages = (Pages){.shape = shape, .capacity = count, .resident = resident};
    *room -= resident * page_bytes(shape);
    pages->places = bf_keep(task, g_new0(BfFrames *, resident + 1), g_free);
    pages->store = resident < count ? bf_store_new(task) : NULL;
    for (gint64 place = 0; place < resident; place++) {
        pages->places[place] = bf_hold(task, page_new(task, shape));
        bf_clear(task, pages->places[place]);
    }
}

static gint64 place_of(const Pages *pages, gint64 page)
{
    return (pages->shift + page) % pages->capacity;
}

BfFrames *page_blank(const Pages *pages, BfTask *task, gint64 page)
{
    const gint64 place = place_of(pages, page);
    return place < pages->resident ? pages->places[place] : page_new(task, pages->shape);
}

BfFrames *page_get(const Pages *pages, BfTask *task, gint64 page)
{
    BfFrames *frames = page_blank(pages, task, page);

    if (place_of(pages, page) >= pages->resident)
        bf_store_load(task, pages->store, place_of(pages, page), frames);
    return frames;
}

void page_put(const Pages *pages, BfTask *task, gint64 page, BfFrames *frames)
{
    const gint64 place = place_of(pages, page);

    if (place >= pages->resident)
        bf_store_save(task, pages->store, place, frames);
    else if (frames != pages->places[place])
        bf_copy(task, pages->places[place], 0, frames);
}

void pages_clear(const Pages *pages, BfTask *task)
{
    for (gint64 page = 0; page < page_count(pages->shape); page++) {
        SCOPE(task);
        BfFrames *frames = page_blank(pages, task, page);
        bf_clear(task, frames);
        page_put(pages, task, page, frames);
    }
}

static void move_layers(const Pages *pages, BfTask *task, gint64 first, BfFrames *frames, gboolean putting)
{
    for (gint64 done = 0; done < frames->count;) {
        SCOPE(task);
        const gint64 page = (first + done) / pages->shape.in_page, layer = (first + done) % pages->shape.in_page;
        const gint64 count = MIN(frames->count - done, pages->shape.in_page - layer);
        BfFrames *own = page_get(pages, task, page);

        if (putting) {
            bf_copy(task, own, layer, bf_slice(task, frames, done, count));
            page_put(pages, task, page, own);
        } else {
            bf_copy(task, frames, done, bf_slice(task, own, layer, count));
        }
        done += count;
    }
}

void pages_put_layers(const Pages *pages, BfTask *task, gint64 first, BfFrames *frames)
{
    move_layers(pages, task, first, frames, TRUE);
}

void pages_get_layers(const Pages *pages, BfTask *task, gint64 first, BfFrames *frames)
{
    move_layers(pages, task, first, frames, FALSE);
}

void keep_page(BfTask *task, gint64 page, BfFrames *result, void *data)
{
    page_put(data, task, page, result);
}
