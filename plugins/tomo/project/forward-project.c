/* Slices to sinograms. */
#include "planar.h"

static const BfProperty properties[] = {
    ANGLE_PROPERTIES(180),
    FORWARD_PROPERTIES,
    {0},
};

static void describe(BfTask *task)
{
    Scene *scene = bf_shared(task);

    scene_from_slices(scene, task);
    bf_output(task)->width = scene->columns;
    bf_output(task)->height = scene->views;
    bf_output(task)->dimensions = 2;
    planar_check(scene, task);
}

static void process(BfTask *task)
{
    planar_forward(bf_state(task), task, bf_in(task, 0), bf_out(task));
}

BF_FILTER(forward_project, .name = "forward-project", .summary = "Project slices to parallel-beam sinograms",
          .properties = properties, .describe = describe, .process = process, PLANAR_FILTER);
