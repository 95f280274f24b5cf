#include "ufo.h"

gboolean bf_ufo_is_read_only(const BfFilter *filter, const char *name)
{
    for (const BfResult *result = filter->results; result->name; result++)
        if (g_str_equal(result->name, name))
            return TRUE;
    return g_str_equal(name, "num-processed") || g_str_equal(name, "num_processed");
}

void bf_ufo_decode_bit_depth(BfValues *values, int index)
{
    const BfFilter *filter = &values->plugin->filter;
    double *bits = &values->items[index].number;

    if (g_strv_contains((const char *const[]){"read", "stdin", "memory-in", NULL}, filter->name) &&
        g_str_has_suffix(filter->properties[index].name, "bitdepth") && (*bits == 1 || *bits == 3 || *bits == 7))
        *bits = 4 * (*bits + 1);
}

char *bf_ufo_reads(BfType type, const char *word)
{
    const gsize sign = *word == '+' || *word == '-', digits = strspn(word + sign, G_CSET_DIGITS);

    if (type == BF_TYPE_BOOL)
        return g_strdup(g_ascii_strncasecmp(word, "true", 4) == 0 ? "true" : "false");
    if (type == BF_TYPE_INT || type == BF_TYPE_UINT || type == BF_TYPE_ULONG || type == BF_TYPE_INTS)
        return digits ? g_strndup(word, sign + digits) : g_strdup("0");
    return g_strdup(word);
}

gboolean bf_ufo_is_not_provided(const char *name)
{
    static const char *const not_provided[] = {"camera",        "concatenate-result",
                                               "cv-show",       "dump-ring",
                                               "fftmult",       "filter-particle",
                                               "gemm",          "get-dup-circ",
                                               "ordfilt",       "remove-circle",
                                               "ring-pattern",  "ringwriter",
                                               "segment",       "stamp",
                                               "volume-render", NULL};

    return g_strv_contains(not_provided, name);
}
