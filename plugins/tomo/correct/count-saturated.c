/* A stream filter, because those can pass frames on without a copy. */
#include <beamflow-plugin.h>

#include <math.h>

static const BfProperty properties[] = {
    BF_FLOAT("level", 0, 0, FLT_MAX,
             "Samples from this on are saturated; 0 takes the top of an integer type, and exactly 65535 of floats"),
    {0},
};

static const BfResult results[] = {
    {"saturated", BF_MERGE_SUM, "Samples at the top of the detector's range"},
    {0},
};

/* An item looks at several rows, so that a frame that is all saturated needs few atomic additions. */
enum { ROWS_AT_ONCE = 8 };

static const char kernel[] =
    "#include \"beamflow.cl\"\n"
    "kernel void count_saturated(BF_IN(in), global uint *saturated, float least, float most) {\n"
    "    BF_EACH_PIXEL(in);\n"
    "    uint count = 0;\n"
    "    for (int row = y; row < in_view.row + in_view.rows; row += get_global_size(1))\n"
    "        count += BF_AT(in, x, row) >= least && BF_AT(in, x, row) <= most;\n"
    "    if (count)\n"
    "        bf_count(saturated, count);\n"
    "}\n";

static void process(BfTask *task)
{
    static const double tops[] = {
        [BF_F32] = G_MAXUINT16, [BF_U8] = G_MAXUINT8,   [BF_I8] = G_MAXINT8,  [BF_U16] = G_MAXUINT16,
        [BF_I16] = G_MAXINT16,  [BF_U32] = G_MAXUINT32, [BF_I32] = G_MAXINT32};
    BfFrames *in = bf_in(task, 0);
    const double level = bf_float(task, "level"), top = tops[bf_input(task, 0)->sample];

    BF_LAUNCH(task, bf_kernel(task, NULL, NULL),
              bf_grid(in->width, (in->rows - 1) / ROWS_AT_ONCE + 1, in->count * in->depth), BF_AS_FRAMES(in),
              BF_AS_BUFFER(bf_counter(task, "saturated")), BF_AS_FLOAT(level > 0 ? level : top),
              BF_AS_FLOAT(level > 0 ? INFINITY : top));
    bf_emit(task, in);
}

BF_FILTER(count_saturated, .name = "count-saturated", .summary = "Count saturated samples, and pass the frames on",
          .kind = BF_STREAM, .properties = properties, .results = results, .kernel_source = kernel,
          .needs = bf_same_rows, .process = process);
