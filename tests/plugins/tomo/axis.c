#include "support/test.h"

typedef struct {
    gint64 width, views, rows;
    double axis, slope, arc, radius;
    double noise; /* with it come stripes and zingers */
    gboolean uneven;
} Scan;

/* Discs in a disc, in units of the radius: x, y, radius and attenuation. */
static const double DISCS[][4] = {{0.03, 0.02, 0.95, 0.6}, {0.4, 0.3, 0.2, 0.9},     {-0.5, 0.1, 0.12, -0.5},
                                  {0.1, -0.6, 0.08, 1.5},  {-0.1, 0.15, 0.05, 1.5},  {0.12, -0.1, 0.1, -0.5},
                                  {0.6, -0.4, 0.1, -0.5},  {-0.25, -0.25, 0.07, 1.2}};

static double angle_of(const Scan *scan, gint64 view)
{
    return scan->arc * ((double)view + (scan->uneven ? 0.45 * sin(1.7 * (double)view) : 0)) / (double)scan->views;
}

static Stack *sinograms_of(const Scan *scan)
{
    Stack *stack = stack_new(scan->width, scan->views, 1, MAX(scan->rows, 1));
    g_autoptr(GRand) random = g_rand_new_with_seed(7);

    FOR_SAMPLES (stack, x, view, row) {
        const double angle = angle_of(scan, view) * G_PI / 180;
        const double u = ((double)x - scan->axis - scan->slope * ((double)row - (double)(stack->count - 1) / 2));
        double sum = scan->noise * g_rand_double_range(random, -1.7, 1.7);
        for (gsize i = 0; i < G_N_ELEMENTS(DISCS); i++) {
            const double off = u / scan->radius - DISCS[i][0] * cos(angle) - DISCS[i][1] * sin(angle);
            sum += 2 * DISCS[i][3] * sqrt(MAX(DISCS[i][2] * DISCS[i][2] - off * off, 0));
        }
        if (scan->noise)
            sum += (x % 47 == 20 ? 0.4 : 0) - (g_rand_int_range(random, 0, 500) == 0 ? 3 : 0);
        AT(stack, x, view, row) = (float)sum;
    }
    return stack;
}

/* Runs find-axis, which is told the true angles times `factor`. */
static void search(Trial *trial, const Scan *scan, double factor)
{
    g_autoptr(Stack) sinograms = sinograms_of(scan);
    g_autoptr(GString) pipeline = g_string_new("in ! find-axis angles=");

    for (gint64 view = 0; view < scan->views; view++)
        g_string_append_printf(pipeline, "%s%.6f", view ? "," : "", factor * angle_of(scan, view));
    trial->inputs[0] = sinograms;
    g_assert_true(trial_run(trial, g_string_append(pipeline, " ! out")->str));
}

TEST("/tomo/find-axis/within-a-third-of-a-column")
{
    static const Scan scans[] = {
        {.width = 255, .views = 300, .axis = 140.3, .arc = 180, .radius = 100},
        {.width = 256, .views = 300, .axis = 80.8, .arc = -180, .radius = 70, .noise = 0.02},
        {.width = 256, .views = 400, .rows = 4, .axis = 119.1, .arc = 180, .radius = 250, .noise = 0.005},
        {.width = 256, .views = 300, .axis = 131.6, .arc = 180, .radius = 110, .noise = 0.01, .uneven = TRUE},
        {.width = 200, .views = 301, .axis = 90.4, .arc = 360, .radius = 80, .noise = 0.03},
        {.width = 200, .views = 301, .axis = 90.4, .arc = 500, .radius = 80, .uneven = TRUE},
        {.width = 300, .views = 400, .axis = 24.7, .arc = 360, .radius = 260, .noise = 0.005},
    };

    for (gsize i = 0; i < G_N_ELEMENTS(scans); i++) {
        g_auto(Trial) trial = {0};
        search(&trial, &scans[i], 1);
        g_assert_cmpfloat_with_epsilon(trial_number(&trial, "$.results.*.axis"), scans[i].axis, 0.3);
        g_assert_cmpfloat(trial_number(&trial, "$.results.*.uncertainty"), <, 0.5);
        g_assert_cmpfloat(trial_number(&trial, "$.results.*['full-turn']"), ==, 0);
    }
}

TEST("/tomo/find-axis/a-tilt-is-a-slope")
{
    g_auto(Trial) trial = {0};

    search(&trial, &(Scan){.width = 200, .views = 200, .rows = 9, .axis = 97.2, .slope = 0.4, .arc = 180, .radius = 80},
           1);
    g_assert_cmpfloat_with_epsilon(trial_number(&trial, "$.results.*.slope"), 0.4, 0.03);
    g_assert_cmpfloat_with_epsilon(trial_number(&trial, "$.results.*.axis"), 97.2, 0.15);
}

TEST("/tomo/find-axis/sees-a-full-turn-that-was-called-a-half")
{
    g_auto(Trial) trial = {0};

    search(&trial, &(Scan){.width = 200, .views = 301, .axis = 97.2, .arc = 360, .radius = 80, .noise = 0.01}, 0.5);
    g_assert_cmpfloat(trial_number(&trial, "$.results.*['full-turn']"), ==, 1);
}

TEST("/tomo/find-axis/a-wide-stripe-is-no-axis")
{
    g_autoptr(Stack) faint =
        sinograms_of(&(Scan){.width = 600, .views = 300, .axis = 310.4, .arc = 180, .radius = 250});
    g_auto(Trial) trial = {.inputs = {faint}};

    FOR_SAMPLES (faint, x, view, row)
        AT(faint, x, view, row) = 0.05F * AT(faint, x, view, row) + (x >= 200 && x < 216 ? 0.2F : 0);
    g_assert_true(trial_run(&trial, "in ! find-axis ! out"));
    g_assert_cmpfloat_with_epsilon(trial_number(&trial, "$.results.*.axis"), 310.4, 0.3);
}

TEST("/tomo/find-axis/noise-has-no-axis")
{
    g_autoptr(Stack) noise = stack_random(200, 100, 1, 3, 1);
    g_auto(Trial) trial = {.inputs = {noise}};

    g_assert_true(trial_run(&trial, "in ! find-axis ! out"));
    g_autofree char *summary = json_to_string(trial.summary, FALSE);
    g_assert_null(strstr(summary, "\"axis\""));
}

TEST("/tomo/center-of-rotation/reports-and-passes-on")
{
    g_autoptr(Stack) sinogram = stack_random(40, 5, 1, 1, 2);
    g_auto(Trial) trial = {.inputs = {sinogram}};

    /* Columns x and 46 - x mirror each other about 23, which UFO calls 23.5. */
    for (gint64 x = 7; x < 40; x++)
        AT(sinogram, 46 - x, 4, 0) = AT(sinogram, x, 0, 0);
    g_assert_true(trial_run(&trial, "in ! center-of-rotation ! out"));
    g_assert_cmpfloat(trial_number(&trial, "$.results.*.center"), ==, 23.5);
    assert_same_bits(trial.outputs[0], sinogram);
}

TEST("/tomo/half-acquisition/equals-a-wide-detector")
{
    const Scan wide = {.width = 128, .views = 301, .axis = 63.5, .arc = 360, .radius = 60};
    g_autoptr(Stack) whole = sinograms_of(&wide);
    g_autoptr(Stack) expected = run_pipeline("in ! filtered-backproject arc=360 ! out", whole, NULL);

    for (int left = 0; left < 2; left++) {
        Scan half = wide;
        half.width = 78;
        half.axis = left ? 13.5 : 63.5;
        g_autoptr(Stack) part = sinograms_of(&half);
        g_autofree char *pipeline =
            g_strdup_printf("in ! half-acquisition axis=%.1f arc=360 ! filtered-backproject arc=360 ! out", half.axis);
        g_autoptr(Stack) slice = run_pipeline(pipeline, part, NULL);
        assert_close(slice, expected, 0.03);
    }
}

TEST("/tomo/value-range/leaves-out-outliers")
{
    g_autoptr(Stack) ramp = stack_new(100, 1, 1, 1);
    g_auto(Trial) trial = {.inputs = {ramp}};

    FOR_SAMPLES (ramp, x, y, plane)
        AT(ramp, x, y, plane) = x == 50 ? NAN : (float)(x * 37 % 100);
    g_assert_true(trial_run(&trial, "in ! value-range outliers=0.055"));
    g_assert_cmpfloat(trial_number(&trial, "$.results.*.low"), ==, 5);
    g_assert_cmpfloat(trial_number(&trial, "$.results.*.high"), ==, 94);
}

/* Frames this large come from the device in pieces. Each has the numbers below 1100000 once, shuffled, plus its index.
 */
TEST("/tomo/value-range/of-large-frames-on-a-device")
{
    enum { WIDTH = 1100, HEIGHT = 1000 };
    g_autoptr(Stack) in = stack_new(WIDTH, HEIGHT, 1, 3);
    g_auto(Trial) trial = {.inputs = {in}};

    FOR_SAMPLES (in, x, y, plane)
        AT(in, x, y, plane) = (float)((y * WIDTH + x + 12345) * 7919 % ((gint64)WIDTH * HEIGHT) + plane);
    g_assert_true(trial_run(&trial, "in ! flip ! value-range outliers=0.0009765625"));
    g_assert_cmpfloat(trial_number(&trial, "$.results.*.low"), ==, 1074);
    g_assert_cmpfloat(trial_number(&trial, "$.results.*.high"), ==, 1099999 - 1074 + 2);
}

TEST("/tomo/average-rows/of-picked-frames")
{
    g_autoptr(Stack) in = stack_random(5, 7, 1, 6, 3), expected = stack_new(5, 2, 1, 2);
    g_autoptr(Stack) out = run_pipeline("in ! pick indices=1,4 ! average-rows size=3 ! out", in, NULL);

    FOR_SAMPLES (expected, x, y, n)
        for (gint64 i = 0; i < 3; i++)
            AT(expected, x, y, n) += AT(in, x, 3 * y + i, 1 + 3 * n) / 3;
    assert_close(out, expected, 1e-6);
    assert_refused(BF_ERROR_PIPELINE, "must ascend", "in ! pick indices=4,1 ! out", in, NULL);
}
