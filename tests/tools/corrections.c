/* The corrections' options on reconstruct. */
#include "support/test.h"

static void make_scan(void)
{
    assert_command(0, "", "beamflow phantom scan --width 127 --rows 12 --views 60 --axis 63");
}

/* Inside the phantom's cylinder, where the attenuation is 0.4 for each half width. */
static void assert_cylinder(const char *options, gint64 bin)
{
    g_autofree char *command =
        g_strdup_printf("rm -rf out; beamflow reconstruct --axis 63 --method direct --output out %s", options);
    assert_command(0, "", command);
    g_autoptr(Stack) slice = run_pipeline("read path=out/slice_00002.tif ! out", NULL);
    double mean = 0;

    g_assert_cmpint(slice->width, ==, 127 / bin);
    for (gint64 n = 0; n < 25; n++)
        mean += AT(slice, 63 / bin - 2 + n % 5, 63 / bin - 2 + n / 5, 0) * 63.5 / 25 / (double)bin;
    g_assert_cmpfloat_with_epsilon(mean, 0.4, 0.02);
}

TEST("/corrections/all-steps-give-the-same-bits-in-any-parts")
{
    make_scan();
    assert_cylinder("scan --zingers --rings vo --air 0:8 --bin 2", 2);
    assert_count(12, "set -e; cp -r scan/flats later; for phase in '' '--delta-beta 10 --energy 20 --distance 0.1 "
                     "--pixel-size 2e-6'; do rm -rf a b; r=\"beamflow reconstruct scan --axis 63 --method direct "
                     "--flats-after later --zingers --rings vo $phase\"; $r --output a\n"
                     "$r --output b --part-size 4 --batch-size 7; for f in a/*.tif; do cmp $f b/${f#*/}; done; done\n"
                     "ls b | grep -c slice");
}

TEST("/corrections/drifting-flats-are-interpolated")
{
    /* Nothing in a beam that fades from 1000 to 700. */
    g_autoptr(Stack) views = stack_new(16, 2, 1, 31);

    FOR_SAMPLES (views, x, y, p)
        AT(views, x, y, p) = (float)(1000 - 10 * p);
    g_auto(Trial) trial = {.inputs = {views}};
    g_assert_true(trial_run(&trial, "in ! write filename=v%02i.tif bytes-per-file=0"));
    assert_command(0, "\"drift\" : -0.3",
                   "beamflow reconstruct --projections 'v*.tif' --flats v00.tif --flats-after v30.tif --axis 7.5 "
                   "--method direct --padding zero --output out && cat out/report.json");
    g_autoptr(Stack) slice = run_pipeline("read path=out/slice_00000.tif ! out", NULL);
    FOR_SAMPLES (slice, x, y, p)
        g_assert_cmpfloat_with_epsilon(AT(slice, x, y, p), 0, 1e-6);
}

TEST("/corrections/sinograms-of-counts-get-an-air-level")
{
    g_auto(Trial) trial = {0};

    g_assert_true(trial_run(&trial, "[phantom width=127 height=12 number=60, dummy-data width=127 height=12, phantom "
                                    "width=127 height=12 number=1 frames=flats noise=false] ! flat-field-correct "
                                    "flat-scale=1e-4 ! transpose-projections ! write filename=counts.tif"));
    assert_cylinder("--sinograms counts.tif --padding zero", 1);
    assert_cylinder("--sinograms counts.tif --padding zero --bin 2", 2);
}

TEST("/corrections/wrong-calls")
{
    const char *calls[][2] = {{"--rings all", "one of auto|vo|wavelet|mean"},
                              {"--bin 13", "from 1 to 12"},
                              {"--air 5:200", "A < B <= 127"},
                              {"--delta-beta 100 --energy 20", "give --distance --pixel-size"},
                              {"--pixel-size 6.5", "metres"}};

    make_scan();
    for (gsize i = 0; i < G_N_ELEMENTS(calls); i++) {
        g_autofree char *command = g_strconcat("beamflow reconstruct scan --axis 63 --output out ", calls[i][0], NULL);
        assert_command(2, calls[i][1], command);
    }
    assert_command(
        1, "are they swapped?",
        "beamflow reconstruct --projections scan/projections --flats scan/darks --darks scan/flats --output out");
    assert_command(1, "", "test -e out/slice_00000.tif");
}
