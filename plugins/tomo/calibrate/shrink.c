/* Unlike the means of blocks, these samples have all but no aliases, so they follow a shift by a small part of one. */
#include <beamflow-plugin.h>

static const BfChoice directions[] = {{"horizontal", 0, NULL}, {"vertical", 1, NULL}, {0}};

static const BfProperty properties[] = {
    BF_UINT("size", 2, 1, 65536, "Pixels that become one; those left over at the end are dropped"),
    BF_ENUM("direction", 0, directions, "Along which the frame shrinks"),
    {0},
};

static const char source[] = "#include \"beamflow.cl\"\n"
                             "kernel void shrink(BF_IN(in), BF_OUT(out), BfProperties p) {\n"
                             "    BF_EACH_PIXEL(out);\n"
                             "    const int size = p.size, first = ((p.direction ? y : x) - 1) * size;\n"
                             "    const int last = (p.direction ? in_view.height : in_view.width) - 1;\n"
                             "    const float step = 1.0f / size;\n"
                             "    float sum = 0;\n"
                             "    for (int i = 0; i < 3 * size; i++) {\n"
                             "        const float t = fabs((i + 0.5f) * step - 1.5f);\n"
                             "        const float weight = t < 0.5f ? 0.75f - t * t : (1.5f - t) * (1.5f - t) / 2;\n"
                             "        const int at = clamp(first + i, 0, last);\n"
                             "        sum += weight * BF_AT(in, p.direction ? x : at, p.direction ? at : y);\n"
                             "    }\n"
                             "    BF_AT(out, x, y) = sum * step;\n"
                             "}\n";

static void describe(BfTask *task)
{
    gint64 *length = bf_int(task, "direction") ? &bf_output(task)->height : &bf_output(task)->width;

    if (bf_int(task, "size") > *length)
        bf_fail(task, BF_ERROR_PIPELINE, "size=%ld exceeds the frame's %ld pixels", bf_int(task, "size"), *length);
    *length /= bf_int(task, "size");
}

static void needs(BfTask *task, int port G_GNUC_UNUSED, BfRegion *region)
{
    if (!bf_int(task, "direction"))
        return;
    region->row = (region->row - 1) * bf_int(task, "size");
    region->row_end = (region->row_end + 1) * bf_int(task, "size");
}

BF_FILTER(shrink, .name = "shrink", .summary = "Shrink frames along one direction, smoothed by a quadratic spline",
          .kind = BF_FRAME, .properties = properties, .kernel_source = source, .describe = describe, .needs = needs);
