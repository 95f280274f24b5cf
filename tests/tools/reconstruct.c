#include "support/test.h"

static void make_scan(void)
{
    assert_command(0, "axis at 60.3", "beamflow phantom scan --width 127 --rows 11 --views 200 --axis 60.3");
}

TEST("/reconstruct/a-phantom-has-its-attenuation")
{
    make_scan();
    assert_command(0, "projections: 200 of 127 x 11", "beamflow reconstruct scan --axis 60.3 --output '50% out'");
    assert_command(0, "\"axis\" : 60.", "cat '50% out/report.json'");
    g_autoptr(Stack) slice = run_pipeline("read path='50% out/slice_00005.tif' ! out", NULL);

    /* Inside the cylinder, 0.4 for each half width; in the sphere up and to the left, 0.8. */
    double cylinder = 0, sphere = 0;
    for (gint64 n = 0; n < 81; n++) {
        cylinder += AT(slice, 59 + n % 9, 59 + n / 9, 0) * 63.5 / 81;
        sphere += AT(slice, 40 + n % 9, 43 + n / 9, 0) * 63.5 / 81;
    }
    g_assert_cmpfloat_with_epsilon(cylinder, 0.4, 0.004);
    g_assert_cmpfloat_with_epsilon(sphere, 0.8, 0.008);
}

TEST("/reconstruct/the-same-bits-in-any-parts-and-on-two-devices")
{
    make_scan();
    for (const char *const *method = (const char *[]){"fourier", "direct", NULL}; *method; method++) {
        g_autofree char *command = g_strdup_printf(
            "set -e; rm -rf a b c d e; r='beamflow reconstruct scan --axis 60.3 --method %s --output'\n"
            "$r a; $r b --device-memory 3.5M --memory 1M; $r c --devices cpu --part-size 2; $r d --rows 3:4\n"
            "$r e --dump g.json; beamflow run g.json --batch-size 3\n"
            "if grep -q '\"parts\" : 1,' b/report.json; then exit 9; fi; test $(ls d | grep -c slice) = 1\n"
            "for f in {b,c,d,e}/*.tif; do cmp $f a/${f#*/}; done; ls b c e | grep -c slice",
            *method);
        assert_count(33, command);
    }
}

TEST("/reconstruct/wrong-calls")
{
    make_scan();
    assert_command(2, "--rows 5:12", "beamflow reconstruct scan --axis 60 --rows 5:12 --output out");
    assert_command(2, "decimal point", "beamflow reconstruct scan --axis 60,3 --output out");
    assert_command(1, "199 angles, but there are 200",
                   "sed 1d scan/angles.txt > a.txt; beamflow reconstruct scan --angles a.txt --axis 60 --output out");
    assert_command(2, "holds no scan", "beamflow phantom scan");
    assert_command(1, "", "test -e out");
}

static double reported(const char *folder, const char *path)
{
    g_autofree char *file = g_build_filename(folder, "report.json", NULL), *text = NULL;
    g_assert_true(g_file_get_contents(file, &text, NULL, NULL));
    g_auto(Trial) report = {.summary = json_from_string(text, NULL)};
    return trial_number(&report, path);
}

TEST("/reconstruct/needs-no-option-and-can-be-repeated")
{
    make_scan();
    assert_command(0, "axis: 60.", "mv scan '<b>&'; beamflow reconstruct '<b>&' --output out");
    g_assert_cmpfloat_with_epsilon(reported("out", "$.axis"), 60.3, 0.15);
    g_assert_cmpfloat(reported("out", "$.axis_uncertainty"), <, 0.3);
    g_assert_cmpfloat(reported("out", "$.inputs.projections.frames"), ==, 200);
    assert_command(0, "&lt;b&gt;&amp;/flats", "! grep -q '<b>' out/report.html && grep code out/report.html");
    assert_count(6, "grep -c '<img' out/report.html");
    assert_count(11, "set -e; mv out first; beamflow run first/pipeline.json\n"
                     "for f in out/*; do cmp $f first/${f#*/}; done; ls out | wc -l");
}

TEST("/reconstruct/a-masked-region-in-levels-and-centimetres")
{
    make_scan();
    assert_command(
        0, "in 1/cm",
        "set -e; r='beamflow reconstruct scan --axis 60.3 --method direct --output'; $r whole --rows 5:6\n"
        "r=\"$r part --region 4,9,70,50 --mask --pixel-size 2e-5 --bits 16\"; $r --output all; $r --rows 5:6\n"
        "cmp {all,part}/slice_00005.tif");
    g_autoptr(Stack) whole = run_pipeline("read path=whole/slice_00005.tif ! out", NULL);
    g_autoptr(Stack) part = run_pipeline("read path=part/slice_00005.tif ! out", NULL);
    const double low = reported("part", "$.volume.minimum"), high = reported("part", "$.volume.maximum");

    g_assert_true(part->width == 70 && part->height == 50);
    FOR_SAMPLES (part, x, y, plane) {
        const double expected =
            hypot((double)x + 4 - 63, (double)y + 9 - 63) <= 63.5 ? AT(whole, x + 4, y + 9, 0) * 500 : 0;
        g_assert_cmpfloat_with_epsilon(low + AT(part, x, y, plane) * (high - low) / 65535, expected, 1e-3);
    }
}

TEST("/reconstruct/a-full-turn")
{
    assert_command(0, "",
                   "beamflow launch phantom width=127 height=2 number=300 arc=360 axis=20.4 noise=false ! "
                   "write filename=scan/projections/p.tif && beamflow launch phantom width=127 height=2 "
                   "number=1 frames=flats noise=false ! write filename=scan/flats/f.tif");
    assert_command(0, "look like a full turn", "beamflow reconstruct scan --axis 20.4 --output wrong");
    assert_command(2, "needs a full turn", "beamflow reconstruct scan --half-acquisition --output out");
    assert_command(0, "", "beamflow reconstruct scan --arc 360 --half-acquisition --format hdf5 --output out");
    g_assert_cmpfloat_with_epsilon(reported("out", "$.axis"), 20.4, 0.15);
    g_autoptr(Stack) volume = run_pipeline("read path=out/volume.h5:/volume ! out", NULL);
    g_assert_cmpint(volume->width, ==, 212);
    g_assert_cmpfloat_with_epsilon(AT(volume, 106, 106, 0) * 63.5, 0.4, 0.03);
}

TEST("/reconstruct/trial-axes-and-doubts")
{
    make_scan();
    assert_command(0, "axis-trials.png\naxis_0059.80.tif\naxis_0060.30.tif\naxis_0060.80.tif\n",
                   "beamflow reconstruct scan --try-axis 59.8:60.8:0.5 --output out && LC_ALL=C ls out");
    assert_command(0, "puts the axis at 60.", "beamflow reconstruct scan --axis 64 --output given");
    assert_command(0, "axis: 60.",
                   "awk '{print ($1 + 300) % 360}' scan/angles.txt > wrapped.txt\n"
                   "beamflow reconstruct scan --angles wrapped.txt --output wrapped --dump g.json");
    assert_command(1, "--try-axis", "beamflow reconstruct scan --arc 90 --output short");
    assert_command(2, "limit is 200", "beamflow reconstruct scan --try-axis 0:100:0.1 --output short");
    assert_command(2, "within the slice", "beamflow reconstruct scan --axis 60 --region 100,0,28,5 --output short");
}
