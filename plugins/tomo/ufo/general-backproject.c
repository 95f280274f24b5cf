#include "common/choices.h"
#include "common/angles.h"
#include "range.h"
#include "tomo/project/slab.h"

#include <math.h>

enum { SLICE_HEIGHT = QUANTITIES, TURN = AXIS_ANGLE + Z };
enum { HALF, FLOAT, DOUBLE, UCHAR, USHORT, UINT };

/* In the order of a pose's quantities, and named as their properties are. */
static const BfChoice parameters[] = {
    {"axis-angle-x", 0, "UFO_UNI_RECO_PARAMETER_AXIS_ROTATION_X"},
    {"axis-angle-y", 1, "UFO_UNI_RECO_PARAMETER_AXIS_ROTATION_Y"},
    {"axis-angle-z", 2, "UFO_UNI_RECO_PARAMETER_AXIS_ROTATION_Z"},
    {"volume-angle-x", 3, "UFO_UNI_RECO_PARAMETER_VOLUME_ROTATION_X"},
    {"volume-angle-y", 4, "UFO_UNI_RECO_PARAMETER_VOLUME_ROTATION_Y"},
    {"volume-angle-z", 5, "UFO_UNI_RECO_PARAMETER_VOLUME_ROTATION_Z"},
    {"detector-angle-x", 6, "UFO_UNI_RECO_PARAMETER_DETECTOR_ROTATION_X"},
    {"detector-angle-y", 7, "UFO_UNI_RECO_PARAMETER_DETECTOR_ROTATION_Y"},
    {"detector-angle-z", 8, "UFO_UNI_RECO_PARAMETER_DETECTOR_ROTATION_Z"},
    {"detector-position-x", 9, "UFO_UNI_RECO_PARAMETER_DETECTOR_POSITION_X"},
    {"detector-position-y", 10, "UFO_UNI_RECO_PARAMETER_DETECTOR_POSITION_Y"},
    {"detector-position-z", 11, "UFO_UNI_RECO_PARAMETER_DETECTOR_POSITION_Z"},
    {"source-position-x", 12, "UFO_UNI_RECO_PARAMETER_SOURCE_POSITION_X"},
    {"source-position-y", 13, "UFO_UNI_RECO_PARAMETER_SOURCE_POSITION_Y"},
    {"source-position-z", 14, "UFO_UNI_RECO_PARAMETER_SOURCE_POSITION_Z"},
    {"center-position-x", 15, "UFO_UNI_RECO_PARAMETER_CENTER_POSITION_X"},
    {"center-position-z", 16, "UFO_UNI_RECO_PARAMETER_CENTER_POSITION_Z"},
    {"z", SLICE_HEIGHT, "UFO_UNI_RECO_PARAMETER_Z"},
    {0},
};
static const BfChoice compute_types[] = {{"float", 0, "CT_FLOAT"}, {"double", 1, "CT_DOUBLE"}, {0}};
static const BfChoice result_types[] = {
    {"half", HALF, "FT_HALF"}, {"float", FLOAT, "FT_FLOAT"}, {"double", DOUBLE, "FT_DOUBLE"}, {0}};
static const BfChoice store_types[] = {
    {"half", HALF, "ST_HALF"},
    {"float", FLOAT, "ST_FLOAT"},
    {"double", DOUBLE, "ST_DOUBLE"},
    {"uchar", UCHAR, "ST_UCHAR"},
    {"ushort", USHORT, "ST_USHORT"},
    {"uint", UINT, "ST_UINT"},
    {0},
};

#define EACH ", once or for each projection"
#define POSITION(name, help) BF_LIST(name, BF_TYPE_DOUBLES, "0", help EACH, .unit = "pixels")
#define ANGLE(name, help) BF_LIST(name, BF_TYPE_DOUBLES, "0", help EACH, .unit = "radians")

static const BfProperty properties[] = {
    BF_UINT("burst", 0, 0, 128, "Projections that one launch sums; 0 chooses"),
    BF_ENUM("parameter", SLICE_HEIGHT, parameters, "What varies from slice to slice"),
    BF_DOUBLE("z", 0, -DBL_MAX, DBL_MAX, "Height of all slices, unless the parameter is z", .unit = "pixels"),
    BF_LIST("region", BF_TYPE_DOUBLES, "0,0,0", "The parameter's from,to,step; step 0 means the one value 0"),
    BF_LIST("x-region", BF_TYPE_DOUBLES, "0,0,0", "The columns' from,to,step; step 0 spans the detector's width"),
    BF_LIST("y-region", BF_TYPE_DOUBLES, "0,0,0", "The rows' from,to,step; step 0 spans the detector's width"),
    POSITION("center-position-x", "Column of the detector's origin, with the centre of column 0 at 0.5"),
    POSITION("center-position-z", "Row of the detector's origin, with the centre of row 0 at 0.5"),
    POSITION("source-position-x", "Source across the beam"),
    BF_LIST("source-position-y", BF_TYPE_DOUBLES, "-inf", "Source along the beam, negative; -inf is parallel" EACH,
            .unit = "pixels"),
    POSITION("source-position-z", "Height of the source"),
    POSITION("detector-position-x", "Detector across the beam"),
    POSITION("detector-position-y", "Detector along the beam"),
    POSITION("detector-position-z", "Height of the detector"),
    ANGLE("detector-angle-x", "Turn of the detector about its rows"),
    ANGLE("detector-angle-y", "Turn of the detector about the beam"),
    ANGLE("detector-angle-z", "Turn of the detector about its columns"),
    ANGLE("axis-angle-x", "Tilt of the axis along the beam, as in laminography"),
    ANGLE("axis-angle-y", "Tilt of the axis across the beam"),
    BF_LIST("axis-angle-z", BF_TYPE_DOUBLES, "0", "The angle of each projection; a single value means even steps",
            .unit = "radians"),
    ANGLE("volume-angle-x", "Turn of the volume about x"),
    ANGLE("volume-angle-y", "Turn of the volume about y"),
    ANGLE("volume-angle-z", "Turn of the volume about z"),
    BF_UINT("num-projections", 0, 0, 32768, "Number of projections; required"),
    BF_ENUM("compute-type", 0, compute_types, "Unused; matrices are made in double, and samples taken in float"),
    BF_ENUM("result-type", FLOAT, result_types, "Unused; sums are floats"),
    BF_ENUM("store-type", FLOAT, store_types, "The type whose values the slices take; they travel as floats"),
    BF_DOUBLE("overall-angle", 2 * G_PI, -DBL_MAX, DBL_MAX, "Range of the projections", .unit = "radians"),
    ADDRESSING_MODE(ADDRESS_ZERO),
    BF_DOUBLE("gray-map-min", 0, -DBL_MAX, DBL_MAX, "The value that an integer store-type maps to 0"),
    BF_DOUBLE("gray-map-max", 0, -DBL_MAX, DBL_MAX, "The value that an integer store-type maps to its maximum"),
    {0},
};

typedef struct {
    Slabs slabs;
    Range ranges[3];
    const double *lists[QUANTITIES];
    gsize lengths[QUANTITIES];
    gint64 parameter;
    double z, arc;
} Setup;

static Pose pose_of(BfTask *task, gint64 view, gint64 slice)
{
    const Setup *setup = bf_shared(task);
    Pose pose = {0};
    const gint64 views = setup->slabs.volume.views;

    for (int i = 0; i < QUANTITIES; i++)
        pose.of[i] = setup->lists[i][setup->lengths[i] > 1 ? view : 0];
    if ((gint64)setup->lengths[TURN] != views)
        pose.of[TURN] = even_angle(setup->arc, view, views, FALSE);
    for (int axis = X; axis <= Z; axis++) {
        pose.origin[axis] = setup->ranges[axis].from;
        pose.step[axis] = setup->ranges[axis].step;
    }
    if (setup->parameter != SLICE_HEIGHT) {
        const double value = setup->ranges[Z].from + (double)slice * setup->ranges[Z].step;
        pose.of[setup->parameter] = value + (setup->parameter == TURN ? pose.of[TURN] : 0);
        pose.origin[Z] = setup->z;
        pose.step[Z] = 0;
    }
    pose.weight = fabs(setup->arc) / (double)views;
    return pose;
}

static void describe(BfTask *task)
{
    static const char *const regions[] = {"x-region", "y-region", "region"};
    const gint64 width = bf_input(task, 0)->width, views = bf_int(task, "num-projections");
    Setup *setup = bf_shared(task);

    slab_check_input(task, views);
    if (bf_int(task, "store-type") >= UCHAR && bf_float(task, "gray-map-min") >= bf_float(task, "gray-map-max"))
        bf_fail(task, BF_ERROR_PIPELINE, "an integer store-type needs gray-map-min below gray-map-max");
    for (int i = 0; i < QUANTITIES; i++) {
        setup->lists[i] = bf_list(task, parameters[i].name, &setup->lengths[i]);
        if (setup->lengths[i] != 1 && (gint64)setup->lengths[i] != views)
            bf_fail(task, BF_ERROR_PIPELINE, "%s has %zu values; give one, or one for each of the %ld projections",
                    parameters[i].name, setup->lengths[i], views);
    }
    setup->parameter = bf_int(task, "parameter");
    setup->z = bf_float(task, "z");
    setup->arc = bf_float(task, "overall-angle");
    setup->slabs.volume =
        (Volume){.views = views, .columns = width, .addressing = (int)bf_int(task, "addressing-mode")};
    for (int axis = X; axis <= Z; axis++) {
        setup->ranges[axis] = range_of(task, regions[axis], FALSE);
        if (!setup->ranges[axis].count)
            setup->ranges[axis] = axis == Z ? (Range){0, 1, 1} : (Range){-(double)width / 2, 1, width};
        setup->slabs.volume.size[axis] = setup->ranges[axis].count;
    }
    if (bf_int(task, "burst"))
        bf_self(task)->batch = bf_int(task, "burst");
    slab_describe(task, pose_of, setup->parameter != SLICE_HEIGHT);
}

static void flush(BfTask *task)
{
    const Slab *slab = bf_state(task);
    const gint64 type = bf_int(task, "store-type");
    const double most = type == UCHAR ? G_MAXUINT8 : type == USHORT ? G_MAXUINT16 : G_MAXUINT32;
    const double least = bf_float(task, "gray-map-min");

    slab_flush(task);
    if (!slab->complete || type == FLOAT || type == DOUBLE)
        return;
    BfProgram *program = bf_program(task, "tomo/store-type.cl", NULL);
    if (type == HALF)
        BF_LAUNCH(task, bf_kernel(task, program, "to_half"), bf_grid_of(slab->sums), BF_AS_FRAMES(slab->sums));
    else
        BF_LAUNCH(task, bf_kernel(task, program, "to_levels"), bf_grid_of(slab->sums), BF_AS_FRAMES(slab->sums),
                  BF_AS_FLOAT(least), BF_AS_FLOAT(most / (bf_float(task, "gray-map-max") - least)), BF_AS_FLOAT(most));
}

BF_FILTER(general_backproject, .name = "general-backproject",
          .summary = "Back-project filtered projections in any geometry, with UFO's conventions", .kind = BF_STREAM,
          .properties = properties, .batch = VOLUME_VIEWS, .shared_size = sizeof(Setup), .state_size = sizeof(Slab),
          .describe = describe, .needs = slab_needs, .memory = slab_memory, .process = slab_process, .flush = flush,
          .emit = slab_emit);
