/* The three back-projectors, as a solver calls them: with one table of poses, on frames of its own. */
#include "support/test.h"
#include "tomo/project/direct.h"
#include "tomo/project/gridding.h"
#include "tomo/project/volume.h"

enum { VIEWS = 30, COLUMNS = 64, WIDTH = 19, HEIGHT = 13 };

static Pose poses[VIEWS];
static Volume volume;

/* Smooth, so that interpolation hardly matters. */
static double view_at(gint64 view, double column)
{
    return exp(-pow((column - 25 - (double)(view % 7)) / 8, 2));
}

static void describe(BfTask *task)
{
    volume = (Volume){.views = VIEWS, .columns = COLUMNS, .rows = 1, .size = {WIDTH, HEIGHT, 1}, .poses = poses};
    volume_prepare(&volume, task);
    bf_output(task)->width = 1;
}

static void assert_slice(BfTask *task, BfFrames *slice)
{
    g_autoptr(Stack) expected = stack_new(WIDTH, HEIGHT, 1, 1);
    Stack got = *expected;

    FOR_SAMPLES (expected, i, j, plane)
        for (gint64 view = 0; view < VIEWS; view++) {
            const double angle = poses[view].of[AXIS_ANGLE + Z], x = (double)i - 7, y = (double)j - 4;
            AT(expected, i, j, plane) +=
                (float)(poses[view].weight * view_at(view, 30.2 + x * cos(angle) - y * sin(angle)));
        }
    got.data = bf_data(bf_on_host(task, slice), 0);
    assert_close(&got, expected, 0.005);
}

static void process(BfTask *task)
{
    const GriddingSize size = {VIEWS, COLUMNS, WIDTH, HEIGHT};
    BfFrames *views = bf_in(task, 0), *slice = bf_new_shaped(task, 1, WIDTH, HEIGHT, 1);
    BfFrames *sinogram = bf_new_shaped(task, 1, COLUMNS, VIEWS, 1),
             *work = bf_scratch(task, gridding_work_bytes(size, 1));
    float complex_rows[VIEWS][COLUMNS][2] = {0};
    double gain[COLUMNS];
    Gridding gridding;
    Direct direct;

    bf_clear(task, slice);
    volume_backproject(&volume, task, (Shadows){views, 0, 0, 1}, slice, 0);
    assert_slice(task, slice);

    bf_clear(task, slice);
    bf_copy(task, sinogram, 0, views);
    direct_start(&direct, task, poses, VIEWS, FALSE);
    direct_backproject(&direct, task, sinogram, 1, slice);
    assert_slice(task, slice);

    for (int column = 0; column < COLUMNS; column++) {
        gain[column] = 1.0 / COLUMNS;
        for (int view = 0; view < VIEWS; view++)
            complex_rows[view][column][0] = (float)view_at(view, column);
    }
    bf_clear(task, slice);
    bf_copy(task, work, 0, bf_table(task, complex_rows, sizeof complex_rows));
    gridding_start(&gridding, task, size, poses, gain);
    gridding_backproject(&gridding, task, work, slice);
    assert_slice(task, slice);
    bf_emit(task, bf_new_frames(task, VIEWS));
}

TEST("/tomo/projectors/take-one-geometry-and-any-frames")
{
    static const BfFilter solver = {
        .name = "t-solver", .kind = BF_STREAM, .batch = VIEWS, .describe = describe, .process = process};
    g_autoptr(Stack) in = stack_new(COLUMNS, 1, 1, VIEWS);
    g_auto(Trial) trial = {.inputs = {in}};

    FOR_SAMPLES (in, x, y, view)
        AT(in, x, y, view) = (float)view_at(view, (double)x);
    for (int view = 0; view < VIEWS; view++) {
        poses[view] = (Pose){.origin = {-7, -4}, .step = {1, 1, 1}, .weight = 1 + view % 3};
        poses[view].of[SOURCE_POSITION + Y] = -INFINITY;
        poses[view].of[AXIS_ANGLE + Z] = 0.37 * view;
        poses[view].of[CENTER_COLUMN] = 30.7;
        poses[view].of[CENTER_ROW] = 0.5;
    }
    g_assert_true(bf_registry_add(test_registry(), &solver, NULL));
    trial_run(&trial, "in ! t-solver ! null");
    g_assert_no_error(trial.error);
}
