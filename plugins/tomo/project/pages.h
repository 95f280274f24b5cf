/* Arrays of floats that may exceed the device. They are cut into pages along their slowest axis, by their size alone.
 * As many pages as the filter has room for stay on the device, and the others wait in a store. */
#pragma once

#include <beamflow-plugin.h>

typedef struct {
    gint64 width, height; /* of a layer */
    gint64 layers, in_page;
} Shape;

typedef struct {
    Shape shape;
    gint64 capacity; /* in pages */
    gint64 shift;    /* page 0 has this place, and the places form a ring */
    gint64 resident; /* the places before this one are on the device */
    BfFrames **places;
    BfStore *store;
} Pages;

static inline gint64 page_count(Shape shape)
{
    return (shape.layers + shape.in_page - 1) / shape.in_page;
}

static inline gint64 page_layers(Shape shape, gint64 page)
{
    return MIN(shape.in_page, shape.layers - page * shape.in_page);
}

static inline gint64 page_floats(Shape shape, gint64 page)
{
    return shape.width * shape.height * page_layers(shape, page);
}

static inline gsize page_bytes(Shape shape)
{
    return sizeof(float) * shape.width * shape.height * shape.in_page;
}

static inline gsize all_page_bytes(Shape shape)
{
    return page_bytes(shape) * page_count(shape);
}

/* All zeros, and they live as long as the task. What stays on the device is taken off `room`. */
void pages_start(Pages *pages, BfTask *task, Shape shape, gsize *room);
void pages_clear(const Pages *pages, BfTask *task);

/* An unfilled page that belongs to no array. */
BfFrames *page_new(BfTask *task, Shape shape);
/* The page on the device, with a frame for each layer that it can hold. What changes in it must be put back. */
BfFrames *page_get(const Pages *pages, BfTask *task, gint64 page);
/* The same for one that will be overwritten whole. */
BfFrames *page_blank(const Pages *pages, BfTask *task, gint64 page);
void page_put(const Pages *pages, BfTask *task, gint64 page, BfFrames *frames);

/* Copy frames into the layers from `first` on, and out of them. */
void pages_put_layers(const Pages *pages, BfTask *task, gint64 first, BfFrames *frames);
void pages_get_layers(const Pages *pages, BfTask *task, gint64 first, BfFrames *frames);

/* Ends the life of the pages and scratch that a block of code takes. */
typedef struct {
    BfTask *task;
    gsize mark;
} Scope;

static inline void scope_end(Scope *scope)
{
    bf_release_since(scope->task, scope->mark);
}

#define SCOPE(task) __attribute__((cleanup(scope_end), unused)) Scope G_PASTE(scope_, __LINE__) = {task, bf_mark(task)}

/* Gets each page of a result in turn, and may overwrite it. */
typedef void (*Visit)(BfTask *task, gint64 page, BfFrames *result, void *data);

/* One that puts them into the Pages in `data`. */
void keep_page(BfTask *task, gint64 page, BfFrames *result, void *data);

/* A forward projector and its exact adjoint, between whole arrays. */
typedef struct Projector Projector;
struct Projector {
    void (*forward)(const Projector *projector, BfTask *task, const Pages *image, Visit visit, void *data);
    void (*adjoint)(const Projector *projector, BfTask *task, const Pages *measured, Visit visit, void *data);
};
