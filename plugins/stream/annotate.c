#include <beamflow-plugin.h>

static const BfProperty properties[] = {
    BF_LIST("voxel-size", BF_TYPE_DOUBLES, NULL, "One for all axes, or between columns, rows and frames", .unit = "m"),
    BF_STRING("unit", NULL, "Of the values, such as 1/cm"),
    BF_DOUBLE("minimum", 0, -FLT_MAX, FLT_MAX, "The value for black, if it is below the maximum"),
    BF_DOUBLE("maximum", 0, -FLT_MAX, FLT_MAX, "The value for white"),
    BF_STRING("provenance", NULL, "How the frames were made"),
    {0},
};

static void describe(BfTask *task)
{
    BfStreamInfo *info = bf_output_info(task);
    gsize count;
    const double *size = bf_list(task, "voxel-size", &count);

    *info = *bf_input_info(task, 0);
    for (gsize axis = 0; count && axis < 3; axis++) {
        info->voxel_size[axis] = size[MIN(axis, count - 1)];
        if ((count != 1 && count != 3) || !(info->voxel_size[axis] > 0))
            bf_fail(task, BF_ERROR_PIPELINE, "voxel-size must be one or three lengths above 0");
    }
    if (bf_is_set(task, "minimum") || bf_is_set(task, "maximum")) {
        info->low = bf_float(task, "minimum");
        info->high = bf_float(task, "maximum");
        if (info->low >= info->high)
            bf_fail(task, BF_ERROR_PIPELINE, "minimum=%g must be below maximum=%g", info->low, info->high);
    }
    info->unit = bf_string(task, "unit") ? bf_string(task, "unit") : info->unit;
    info->provenance = bf_string(task, "provenance") ? bf_string(task, "provenance") : info->provenance;
}

static void process(BfTask *task)
{
    bf_emit(task, bf_in(task, 0));
}

BF_FILTER(annotate, .name = "annotate", .summary = "Say what the values mean, for the sink to store", .kind = BF_STREAM,
          .flags = BF_ANYWHERE, .properties = properties, .describe = describe, .needs = bf_same_rows,
          .process = process);
