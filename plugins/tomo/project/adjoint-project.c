/* Sinograms to slices, with no filter and no weights. */
#include "planar.h"

static const BfProperty properties[] = {
    ANGLE_PROPERTIES(180),
    ADJOINT_PROPERTIES,
    {0},
};

static void describe(BfTask *task)
{
    Scene *scene = bf_shared(task);

    scene_from_views(scene, task, bf_input(task, 0)->height);
    planar_check(scene, task);
}

static void process(BfTask *task)
{
    planar_adjoint(bf_state(task), task, bf_in(task, 0), bf_out(task));
}

BF_FILTER(adjoint_project, .name = "adjoint-project",
          .summary = "Back-project sinograms, as the exact adjoint of forward-project", .properties = properties,
          .describe = describe, .process = process, PLANAR_FILTER);
