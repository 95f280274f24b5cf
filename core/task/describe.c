/* The plugin API for a node's properties, formats, memory and batch in hand. */
#include "task.h"

static const BfValue *value_of(BfTask *task, const char *property)
{
    static const BfValue none = {0};
    const int index = bf_values_find(task->step->values, property, bf_task_error(task));
    return index < 0 ? &none : &task->step->values->items[index];
}

gint64 bf_int(BfTask *task, const char *property)
{
    const double number = value_of(task, property)->number;
    return number >= 0x1p63 ? G_MAXINT64 : number <= -0x1p63 ? G_MININT64 : (gint64)number;
}

double bf_float(BfTask *task, const char *property)
{
    return value_of(task, property)->number;
}

const char *bf_string(BfTask *task, const char *property)
{
    return value_of(task, property)->text;
}

const double *bf_list(BfTask *task, const char *property, gsize *count)
{
    const BfValue *value = value_of(task, property);
    *count = value->count;
    return value->list;
}

void *bf_pointer(BfTask *task, const char *property)
{
    return value_of(task, property)->pointer;
}

int bf_is_set(BfTask *task, const char *property)
{
    return value_of(task, property)->order;
}

int bf_inputs(BfTask *task)
{
    return bf_step_ports(task->step);
}

const BfFormat *bf_input(BfTask *task, int port)
{
    if (port >= 0 && port < bf_inputs(task))
        return &bf_step_input(task->step, port)->output;
    bf_fail(task, BF_ERROR_PIPELINE, "its input %d is not connected", port);
    return bf_output(task);
}

BfFormat *bf_output(BfTask *task)
{
    return &task->step->output;
}

const BfStreamInfo *bf_input_info(BfTask *task, int port)
{
    return bf_input(task, port) == bf_output(task) ? &task->step->info : &bf_step_input(task->step, port)->info;
}

BfStreamInfo *bf_output_info(BfTask *task)
{
    return &task->step->info;
}

BfFilter *bf_self(BfTask *task)
{
    return &task->step->filter;
}

void *bf_shared(BfTask *task)
{
    return task->step->shared;
}

void *bf_state(BfTask *task)
{
    return task->state;
}

void bf_same_rows(BfTask *task, int port G_GNUC_UNUSED, BfRegion *region)
{
    region->row -= task->step->filter.margin;
    region->row_end += task->step->filter.margin;
}

static char *size_text(const BfFormat *format)
{
    return format->depth > 1 ? g_strdup_printf("%ld x %ld x %ld", format->width, format->height, format->depth)
                             : g_strdup_printf("%ld x %ld", format->width, format->height);
}

void bf_require_same_size(BfTask *task)
{
    const BfFormat *first = bf_input(task, 0);

    for (int port = 1; port < bf_inputs(task); port++) {
        const BfFormat *other = bf_input(task, port);
        if (other->width == first->width && other->height == first->height && other->depth == first->depth)
            continue;
        g_autofree char *first_size = size_text(first), *other_size = size_text(other);
        bf_fail(task, BF_ERROR_PIPELINE, "its inputs differ in size: '%s' gives %s, but '%s' gives %s",
                bf_step_input(task->step, 0)->name, first_size, bf_step_input(task->step, port)->name, other_size);
    }
}

BfFrames *bf_in(BfTask *task, int port)
{
    return task->in && port >= 0 && port < bf_inputs(task) ? task->in[port] : NULL;
}

BfFrames *bf_out(BfTask *task)
{
    return task->out;
}
