#include <beamflow-plugin.h>

static const BfProperty properties[] = {
    BF_UINT("size", 2, 1, G_MAXINT, "Rows in a band; those left over at the bottom are dropped"),
    {0},
};

static const char source[] = "#include \"beamflow.cl\"\n"
                             "kernel void average_rows(BF_IN(in), BF_OUT(out), BfProperties p) {\n"
                             "    BF_EACH_PIXEL(out);\n"
                             "    float sum = 0;\n"
                             "    for (int i = 0; i < (int)p.size; i++)\n"
                             "        sum += BF_AT(in, x, y * (int)p.size + i);\n"
                             "    BF_AT(out, x, y) = sum / p.size;\n"
                             "}\n";

static void describe(BfTask *task)
{
    bf_output(task)->height /= bf_int(task, "size");
}

static void needs(BfTask *task, int port G_GNUC_UNUSED, BfRegion *region)
{
    region->row *= bf_int(task, "size");
    region->row_end *= bf_int(task, "size");
}

BF_FILTER(average_rows, .name = "average-rows", .summary = "Replace each band of rows by its mean", .kind = BF_FRAME,
          .properties = properties, .kernel_source = source, .describe = describe, .needs = needs);
