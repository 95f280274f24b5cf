/* Kernels that differ between a GPU and a CPU must agree by value. PoCL runs both. */
#include "support/test.h"

#define GENERAL "general-backproject num-projections=37 center-position-x=20.5 center-position-z=19 overall-angle=6.2 "

static const struct {
    const char *files; /* that have the variants */
    const char *filters;
    double tolerance;
} cases[] = {
    {"image/select.cl", "median-filter size=3", 0},
    {"image/select.cl", "median-filter size=7", 0},
    {"image/select.cl", "remove-outliers size=5 threshold=0.2", 0},
    {"tomo/direct.cl", "backproject roi-width=70 roi-height=35 axis-pos=19.3", 1e-5},
    {"tomo/direct.cl", "filtered-backproject method=direct axis=21.7", 1e-4},
    {"tomo/gridding.cl", "filtered-backproject axis=21.7", 1e-5},
    /* The first has a plan for the rows in one direction, and `ifft` needs the other. */
    {"tomo/gridding.cl", "filtered-backproject axis=21.7 ! fft size-x=128 ! ifft", 1e-5},
    {"tomo/volume.cl tomo/cells.cl", "volume-backproject source-to-detector=300", 1e-4},
    {"tomo/volume.cl tomo/cells.cl", "volume-backproject source-to-detector=130 fan=true", 1e-4},
    {"tomo/volume.cl tomo/cells.cl", "volume-backproject source-to-detector=400 center-row=-3", 1e-4},
    {"tomo/volume.cl tomo/cells.cl", GENERAL "region=-12,12,0.7", 1e-5},
    /* Runs of 16 slices, with shadows that leave a detector of either parity on both sides. */
    {"tomo/volume.cl tomo/cells.cl", GENERAL "region=-20,20,1.05 x-region=-40,40,1", 1e-5},
    {"tomo/volume.cl tomo/cells.cl",
     "crop width=42 ! " GENERAL "region=-20,20,0.95 x-region=-40,40,1 addressing-mode=clamp_to_edge", 1e-5},
    {"tomo/volume.cl tomo/cells.cl", GENERAL "region=-12,12,0.4 x-region=-40,40,2 y-region=-40,40,2", 1e-5},
    {"tomo/gridding-forward.cl", "forward-project number=20 ! adjoint-project", 1e-5},
    {"tomo/rays.cl",
     "volume-forward-project number=9 source-to-detector=70 ! volume-adjoint-project source-to-detector=70", 1e-5},
    {"tomo/rays.cl", "volume-forward-project number=9 tilt=40 ! volume-adjoint-project tilt=40", 1e-5},
    {"tomo/rays.cl",
     "volume-forward-project number=9 source-to-detector=280 ! volume-adjoint-project source-to-detector=280", 1e-5},
    {"tomo/solve-sums.cl", "select number=3 ! solve iterations=3 strength=1", 1e-4},
    {"tomo/volume.cl tomo/cells.cl", "volume-backproject tilt=25", 1e-4},
    {"tomo/volume.cl tomo/cells.cl", GENERAL "region=0,1,1", 1e-5},
    {"tomo/volume.cl tomo/cells.cl", GENERAL "region=-2,1,1", 1e-5},
    {"tomo/volume.cl tomo/cells.cl", GENERAL "region=-12,12,1 addressing-mode=repeat", 1e-5},
    {"tomo/volume.cl tomo/cells.cl", GENERAL "region=19,22,0.5 parameter=center-position-x", 1e-5},
    {"", "destripe-vo", 1e-5},
};

static void describe_on_gpu(BfTask *task)
{
    g_assert_false(bf_device(task)->is_cpu);
}

TEST("/variants/a-gpus-kernels-give-a-cpus-values")
{
    static const BfFilter witness = {.name = "t-on-gpu",
                                     .kind = BF_PIXEL,
                                     .describe = describe_on_gpu,
                                     .body = "\n#ifndef BF_CPU\nreturn v;\n#endif\nreturn 0;"};
    g_autoptr(Stack) in = stack_random(43, 39, 1, 37, 1), same = run_pipeline("in ! clip ! out", in, NULL);
    g_autoptr(BfResources) as_gpu = bf_resources_new(NULL);
    g_auto(Trial) trial = {.inputs = {in}, .resources = as_gpu};

    g_assert_true(bf_registry_add(test_registry(), &witness, NULL));
    g_setenv("BEAMFLOW_AS_GPU", "1", TRUE);
    g_assert_true(trial_run(&trial, "in ! t-on-gpu ! clip ! out"));
    g_unsetenv("BEAMFLOW_AS_GPU");
    assert_same_bits(trial.outputs[0], same);

    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *pipeline = g_strconcat("in ! ", cases[i].filters, " ! out", NULL);
        g_auto(Trial) on_cpu = {.inputs = {in}};
        g_test_message("%s", pipeline);
        trial_run(&trial, pipeline);
        g_assert_no_error(trial.error);
        g_assert_true(trial_run(&on_cpu, pipeline));
        assert_close(trial.outputs[0], on_cpu.outputs[0], cases[i].tolerance);
    }
}

TEST("/variants/each-kernel-file-with-one-has-a-case")
{
    g_autoptr(Outcome) found = shell("cd \"${BEAMFLOW_KERNEL_PATH##*:}\" && grep -rl BF_CPU -- *");
    g_auto(GStrv) files = g_strsplit(g_strstrip(found->out), "\n", -1);

    g_assert_cmpint(found->status, ==, 0);
    for (char **file = files; *file; file++) {
        gboolean covered = FALSE;
        for (gsize i = 0; i < G_N_ELEMENTS(cases); i++)
            covered |= strstr(cases[i].files, *file) != NULL;
        if (!covered)
            g_error("%s has a variant for the CPU, but no case here", *file);
    }
}
