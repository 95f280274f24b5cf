#include <beamflow-plugin.h>

static const BfProperty properties[] = {
    BF_FLOAT("radius", 0, 0, FLT_MAX, "Of the circle that is kept; 0 takes the largest in the frame", .unit = "pixels"),
    BF_FLOAT("offset-x", 0, -FLT_MAX, FLT_MAX, "Columns from the frame's centre to the circle's"),
    BF_FLOAT("offset-y", 0, -FLT_MAX, FLT_MAX, "Rows from the frame's centre to the circle's"),
    {0},
};

BF_FILTER(circular_mask, .name = "circular-mask", .summary = "Set the pixels outside a circle to zero",
          .kind = BF_PIXEL, .properties = properties,
          .body = "const float u = x - (width - 1) / 2.0f - p.offset_x, w = y - (height - 1) / 2.0f - p.offset_y;\n"
                  "const float radius = p.radius > 0 ? p.radius : min(width, height) / 2.0f;\n"
                  "return u * u + w * w <= radius * radius ? v : 0.0f;\n");
