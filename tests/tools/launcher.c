#include "support/test.h"

TEST("/launcher/exit-codes")
{
    assert_command(0, "Finished", "beamflow launch dummy-data ! null");
    assert_command(1, "missing.tif", "beamflow launch read path=missing.tif ! null");
    assert_command(2, "did you mean 'clip'?", "beamflow launch dummy-data ! clp ! null");
    assert_command(2, "there is no command", "beamflow fly");
    assert_command(2, "not a size", "beamflow launch --memory lots dummy-data ! null");
}

TEST("/launcher/dump-check-set-and-run")
{
    assert_command(0, "",
                   "beamflow launch --dump g.json dummy-data width=3 init=2 ! calculate 'expression=fmax(v, 5.0f)' ! "
                   "clip max=9 ! write filename=a.tif && test ! -e a.tif");
    assert_command(0, "fused with calculate", "beamflow check g.json && test ! -e a.tif");
    assert_command(0, "digraph", "beamflow check g.json --dot");
    assert_command(
        0, "",
        "beamflow run --trace g.json --set write.filename=b.tif --set clip.max=4 && grep -q '\"upload\"' trace.*.json");
    g_autoptr(Stack) got = run_pipeline("read path=b.tif ! out", NULL);
    g_assert_cmpfloat(got->data[2], ==, 4);
    assert_command(2, "no node 'wrte'; did you mean 'write'?", "beamflow run g.json --set wrte.filename=c.tif");
}

TEST("/launcher/plugins-and-devices")
{
    assert_command(0, "axis-pos (double, default -1", "beamflow plugins backproject");
    assert_command(0, "\"inputs\" : 3", "beamflow plugins flat-field-correct --json");
    assert_command(0, "(selected)", "beamflow devices");
    assert_command(0, "passed over: it was not asked for", "beamflow devices --devices 1");
}

TEST("/launcher/without-a-platform")
{
    assert_command(1, "pocl-opencl-icd", "OCL_ICD_VENDORS=$PWD beamflow launch dummy-data ! clip ! null");
    assert_command(0, "", "OCL_ICD_VENDORS=$PWD beamflow launch dummy-data ! write filename=a.tif");
}

TEST("/launcher/nodes-with-one-program-compile-it-once")
{
    assert_command(0, "", "beamflow launch --dump g.json dummy-data ! flip ! flip ! flip ! flip ! null");
    assert_command(0, "\"programs_compiled\" : 1", "BEAMFLOW_CACHE=cache beamflow check --threads 4 --json g.json");
}

TEST("/launcher/a-second-run-compiles-nothing")
{
    assert_command(0, "", "beamflow launch --dump g.json dummy-data ! clip ! null");
    assert_command(0, "\"programs_compiled\" : 1", "BEAMFLOW_CACHE=cache beamflow check --json g.json");
    assert_command(0, "\"programs_compiled\" : 0", "BEAMFLOW_CACHE=cache beamflow check --json g.json");
    assert_command(0, "\"programs_compiled\" : 1",
                   "truncate -s -9 cache/* && BEAMFLOW_CACHE=cache beamflow check --json g.json");
}
