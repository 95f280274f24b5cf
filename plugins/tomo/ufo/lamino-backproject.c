#include "common/choices.h"
#include "common/angles.h"
#include "range.h"
#include "tomo/project/slab.h"

#include <math.h>

enum { SLICE_HEIGHT, X_CENTER, LAMINO_ANGLE, ROLL_ANGLE, PARAMETERS };

static const BfChoice parameters[] = {
    {"z", SLICE_HEIGHT, "PARAMETER_Z"},
    {"x-center", X_CENTER, "X_CENTER"},
    {"lamino-angle", LAMINO_ANGLE, "LAMINO_ANGLE"},
    {"roll-angle", ROLL_ANGLE, "ROLL_ANGLE"},
    {0},
};

static const BfProperty properties[] = {
    BF_LIST("x-region", BF_TYPE_INTS, "0,0,0", "The columns' from,to,step; required"),
    BF_LIST("y-region", BF_TYPE_INTS, "0,0,0", "The rows' from,to,step; required"),
    BF_FLOAT("z", 0, -FLT_MAX, FLT_MAX, "Height of all planes, unless the parameter is z", .unit = "pixels"),
    BF_LIST("region", BF_TYPE_FLOATS, "0,0,0", "The parameter's from,to,step; required"),
    BF_LIST("projection-offset", BF_TYPE_INTS, "0,0", "Column and row at which cropped projections begin"),
    BF_LIST("center", BF_TYPE_FLOATS, "0,0", "Column and row of the volume's origin, with pixel centres at halves"),
    BF_UINT("num-projections", 0, 0, 32768, "Number of projections; required"),
    BF_FLOAT("overall-angle", G_PI, -FLT_MAX, FLT_MAX, "Range of the projections", .unit = "radians"),
    BF_FLOAT("tomo-angle", -FLT_MAX, -FLT_MAX, FLT_MAX, "If set, the angle of every projection", .unit = "radians"),
    BF_FLOAT("lamino-angle", 0, -FLT_MAX, FLT_MAX, "Between axis and beam; pi/2 is tomography", .unit = "radians"),
    BF_ENUM("parameter", SLICE_HEIGHT, parameters, "What varies from plane to plane"),
    BF_FLOAT("roll-angle", 0, -FLT_MAX, FLT_MAX, "Turn of the axis about the beam", .unit = "radians"),
    ADDRESSING_MODE(ADDRESS_ZERO),
    {0},
};

typedef struct {
    Slabs slabs;
    Range ranges[3];
    const double *center, *offset;
    double values[PARAMETERS], arc, fixed_angle;
    gint64 parameter;
} Setup;

static Pose pose_of(BfTask *task, gint64 view, gint64 slice)
{
    const Setup *setup = bf_shared(task);
    Pose pose = {0};
    const gint64 views = setup->slabs.volume.views;
    double values[PARAMETERS];

    memcpy(values, setup->values, sizeof values);
    values[setup->parameter] = setup->ranges[Z].from + (double)slice * setup->ranges[Z].step;
    for (int axis = X; axis <= Y; axis++) {
        pose.origin[axis] = setup->ranges[axis].from;
        pose.step[axis] = setup->ranges[axis].step;
    }
    pose.origin[Z] = values[SLICE_HEIGHT];
    pose.step[Z] = setup->parameter != SLICE_HEIGHT ? 0 : setup->ranges[Z].step;
    pose.of[SOURCE_POSITION + Y] = -INFINITY;
    pose.of[AXIS_ANGLE + X] = values[LAMINO_ANGLE] - G_PI_2;
    /* A file may hold the default with fewer digits. */
    pose.of[AXIS_ANGLE + Z] =
        -(setup->fixed_angle > -FLT_MAX / 2 ? setup->fixed_angle : even_angle(setup->arc, view, views, FALSE));
    pose.of[DETECTOR_ANGLE + Y] = values[ROLL_ANGLE];
    pose.of[CENTER_COLUMN] = values[X_CENTER] - setup->offset[0];
    pose.of[CENTER_ROW] = setup->center[1] - setup->offset[1];
    pose.weight = fabs(setup->arc) / (double)views;
    return pose;
}

static const double *pair_of(BfTask *task, const char *property)
{
    gsize count;
    const double *list = bf_list(task, property, &count);

    if (count != 2)
        bf_fail(task, BF_ERROR_PIPELINE, "%s must be column,row, but has %zu values", property, count);
    return list;
}

static void describe(BfTask *task)
{
    static const char *const regions[] = {"x-region", "y-region", "region"};
    Setup *setup = bf_shared(task);

    setup->parameter = bf_int(task, "parameter");
    setup->slabs.volume = (Volume){.views = bf_int(task, "num-projections"),
                                   .columns = bf_input(task, 0)->width,
                                   .addressing = (int)bf_int(task, "addressing-mode")};
    setup->slabs.is_one_frame = TRUE;
    slab_check_input(task, setup->slabs.volume.views);
    for (int axis = X; axis <= Z; axis++) {
        setup->ranges[axis] = range_of(task, regions[axis], TRUE);
        setup->slabs.volume.size[axis] = setup->ranges[axis].count;
        if (!setup->ranges[axis].count)
            bf_fail(task, BF_ERROR_PIPELINE, "set %s to from,to,step, with a step other than 0", regions[axis]);
    }
    setup->center = pair_of(task, "center");
    setup->offset = pair_of(task, "projection-offset");
    if (bf_failed(task))
        return;
    for (int i = 0; i < PARAMETERS; i++)
        setup->values[i] = i == X_CENTER ? setup->center[0] : bf_float(task, parameters[i].name);
    setup->arc = bf_float(task, "overall-angle");
    setup->fixed_angle = bf_float(task, "tomo-angle");
    slab_describe(task, pose_of, setup->parameter != SLICE_HEIGHT);
}

BF_FILTER(lamino_backproject, .name = "lamino-backproject",
          .summary = "Back-project filtered laminographic projections into one volume", .kind = BF_STREAM,
          .properties = properties, .batch = VOLUME_VIEWS, .shared_size = sizeof(Setup), .state_size = sizeof(Slab),
          .describe = describe, .needs = slab_needs, .memory = slab_memory, .process = slab_process,
          .flush = slab_flush, .emit = slab_emit);
