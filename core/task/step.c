#include "task.h"

BfStep *bf_step_new(BfContext *context, int index, const char *name, BfValues *values)
{
    BfStep *step = g_new(BfStep, 1);
    const BfFilter *filter = &values->plugin->filter;

    *step = (BfStep){
        .context = context,
        .index = index,
        .name = g_strdup(name),
        .values = values,
        .filter = *filter,
        .inputs = g_ptr_array_new(),
        .consumers = g_array_new(FALSE, FALSE, sizeof(BfLink)),
        .shared = g_malloc0(filter->shared_size),
        .account = g_new0(BfAccount, 1),
    };
    g_mutex_init(&step->account->lock);
    step->account->warned = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    step->account->outcomes = g_new0(BfOutcome, values->plugin->n_results);
    step->task = bf_task_new(step, NULL, NULL);
    return step;
}

void bf_step_free(BfStep *step)
{
    bf_task_free(step->task);
    g_clear_pointer(&step->account->programs, g_array_unref);
    g_hash_table_unref(step->account->warned);
    g_free(step->account->outcomes);
    g_mutex_clear(&step->account->lock);
    g_free(step->account);
    g_clear_pointer(&step->members, g_ptr_array_unref);
    g_clear_pointer(&step->properties, g_bytes_unref);
    g_ptr_array_unref(step->inputs);
    g_array_unref(step->consumers);
    bf_values_free(step->values);
    g_free(step->shared);
    g_free(step->name);
    g_free(step);
}

void bf_step_link(BfStep *from, BfStep *to)
{
    const BfLink link = {to, bf_step_ports(to)};
    g_array_append_val(from->consumers, link);
    g_ptr_array_add(to->inputs, from);
}

void bf_step_relink(BfStep *from, BfStep *to, int port)
{
    BfStep *old = bf_step_input(to, port);
    const BfLink link = {to, port};

    for (guint i = 0; i < old->consumers->len; i++)
        if (bf_step_consumer(old, i).step == to && bf_step_consumer(old, i).port == port)
            g_array_remove_index(old->consumers, i);
    if (from)
        g_array_append_val(from->consumers, link);
    to->inputs->pdata[port] = from;
}

BfRegion bf_whole(const BfFormat *format)
{
    return (BfRegion){0, format->length == BF_UNKNOWN ? BF_ALL : format->length, 0, format->height};
}

BfFrames bf_shape_of(const BfFormat *format, const BfRegion *region, gint64 count)
{
    return (BfFrames){
        region->first, count, format->width, format->height, format->depth, region->row, region->row_end - region->row,
        format->sample};
}

static gboolean goes_to_kernel(const BfProperty *property)
{
    return property->type <= BF_TYPE_DOUBLE || property->type == BF_TYPE_ENUM;
}

static gboolean is_real(const BfProperty *property)
{
    return property->type == BF_TYPE_FLOAT || property->type == BF_TYPE_DOUBLE;
}

char *bf_properties_type(const BfStep *step, const char *type)
{
    GString *text = g_string_new("typedef struct {");

    for (const BfProperty *property = step->filter.properties; property->name; property++) {
        g_autofree char *name = g_strdelimit(g_strdup(property->name), "-", '_');
        if (goes_to_kernel(property))
            g_string_append_printf(text, " %s %s;", is_real(property) ? "float" : "int", name);
    }
    g_string_append_printf(text, " int bf_end; } %s;\n", type);
    return g_string_free(text, FALSE);
}

GBytes *bf_properties_value(const BfStep *step)
{
    GByteArray *bytes = g_byte_array_new();
    const cl_int end = 0;

    for (int i = 0; i < step->values->plugin->n_properties; i++) {
        const BfProperty *property = &step->filter.properties[i];
        const double number = step->values->items[i].number;
        const cl_float real = (cl_float)number;
        const cl_int whole = (cl_int)CLAMP(number, G_MININT, G_MAXINT);
        if (goes_to_kernel(property))
            g_byte_array_append(bytes, is_real(property) ? (const guint8 *)&real : (const guint8 *)&whole, 4);
    }
    return g_byte_array_free_to_bytes(g_byte_array_append(bytes, (const guint8 *)&end, sizeof end));
}
