#include "support/test.h"

TEST("/ufo/flags-on-launch-and-run")
{
    assert_command(0, "", "beamflow launch dummy-data -d g.json ! monitor ! null");
    assert_command(0, "keys=[ts=", "beamflow run -s Fixed -qt --timestamps g.json && ls trace.*.json");
    assert_command(0, "", "test -z \"$(beamflow launch --quieter dummy-data ! null 2>&1)\"");
    assert_command(0, bf_version(), "beamflow run -v");
}

TEST("/ufo/runners-report-on-standard-output-and-fail-with-1")
{
    assert_command(0, "", "beamflow ufo-launch -q dummy-data ! null | grep -Ex 'Finished in [0-9]+\\.[0-9]{5}s'");
    assert_command(0, "", "test -z \"$(beamflow ufo-launch --dump g.json dummy-data ! null)\"");
    assert_command(0, "Finished in", "beamflow ufo-runjson --scheduler anything ignored.json g.json 2>/dev/null");
    assert_command(0, "", "test -z \"$(beamflow ufo-runjson g.json --quieter 2>&1)\"");
    assert_command(1, "Usage", "beamflow ufo-runjson");
    assert_command(1, "--nonsense", "beamflow ufo-launch --nonsense");
    assert_command(1, "outside the range", "beamflow ufo-launch dummy-data width=0 ! null");
    assert_command(1, "'gemm' is not provided", "beamflow ufo-launch dummy-data ! gemm ! null");
}

TEST("/ufo/launch-converts-as-ufo-does-and-warns")
{
    const char *pipeline = "dummy-data 'width=3e2 height=2' metadata=1 complex-layout=Trueish stale=5 ! monitor ! null";
    g_autoptr(Outcome) lax = shell("beamflow ufo-launch %s", pipeline);

    g_assert_cmpint(lax->status, ==, 0);
    assert_contains(lax->out, "dims=[3 2] layout=[CI] keys=[]");
    assert_contains(lax->err, "width=3e2 is taken as 3");
    assert_contains(lax->err, "metadata=1 is taken as false");
    assert_contains(lax->err, "no property 'stale'");
    g_autoptr(Outcome) whole = shell("beamflow ufo-launch dummy-data width=30.0 height=2.05 ! monitor ! null");
    assert_contains(whole->out, "dims=[30 2]");
    assert_contains(whole->err, "height=2.05 is taken as 2");
    g_assert_null(strstr(whole->err, "width="));
    assert_command(0, "\"v * 2\"", "beamflow ufo-launch -d - dummy-data ! calculate 'expression=v * 2' ! null");
    assert_command(1, "not a number", "beamflow ufo-launch dummy-data init=1,5 ! null");
    assert_command(2, "write true or false", "beamflow launch dummy-data metadata=1 ! null");
}

TEST("/ufo/query")
{
    assert_command(0, "", "beamflow ufo-query -l | grep -x flat-field-correct");
    assert_command(0, "number\nordered\n", "beamflow ufo-query --props sliding-stack");
    assert_command(0, "sharpness\n  type: gdouble\n  help: ", "beamflow ufo-query -v -p measure-sharpness");
    assert_command(1, "did you mean 'stack'", "beamflow ufo-query -p stak");
}

TEST("/ufo/saved-graphs-load")
{
    const char *saved =
        "{\"version\":\"2.0\",\"nodes\":["
        "{\"plugin\":\"read\",\"name\":\"read-0x55\",\"properties\":{\"path\":\"a.raw\",\"raw-bitdepth\":3,\"num-"
        "processed\":4}},"
        "{\"plugin\":\"measure-sharpness\",\"name\":\"m\",\"properties\":{\"sharpness\":0.10000000149011612}}],"
        "\"edges\":[{\"to\":{\"name\":\"m\",\"input\":0},\"from\":{\"name\":\"read-0x55\"}}],\"index\":0,\"total\":1}";
    g_autoptr(GError) error = NULL;
    g_autoptr(BfGraph) graph = bf_graph_from_json(test_registry(), saved, -1, &error);

    g_assert_no_error(error);
    g_autofree char *dump = bf_graph_to_json(graph);
    assert_contains(dump, "\"raw-bitdepth\" : 16");
}

/* One digit for each CPU device: whether it is selected. */
static void assert_selected(const char *variables, const char *expected, const char *warning)
{
    g_autoptr(Outcome) outcome =
        shell("env -u BEAMFLOW_DEVICES UFO_DEVICE_TYPE=cpu %s beamflow devices --json", variables);
    g_autoptr(JsonNode) root = json_from_string(outcome->out, NULL);
    g_autoptr(JsonNode) matches = json_path_query("$[*].selected", root, NULL);
    JsonArray *selected = json_node_get_array(matches);
    const guint count = json_array_get_length(selected);

    /* They rank last. */
    for (guint i = 0; i < 2; i++)
        g_assert_cmpint(json_array_get_boolean_element(selected, count - 2 + i), ==, expected[i] - '0');
    assert_contains(outcome->err, warning);
}

TEST("/ufo/device-variables")
{
    assert_selected("", "11", "");
    assert_selected("UFO_DEVICES=1", "01", "");
    assert_selected("UFO_DEVICES=7,0", "10", "skipping '7'");
    assert_selected("UFO_DEVICES=1 BEAMFLOW_DEVICES=cpu", "11", "");
    assert_command(1, "UFO_DEVICE_TYPE",
                   "env -u BEAMFLOW_DEVICES UFO_DEVICE_TYPE=acc beamflow launch dummy-data ! clip ! null");
    assert_command(2, "UFO_DEVICES=99",
                   "env -u BEAMFLOW_DEVICES UFO_DEVICES=99 beamflow launch dummy-data ! clip ! null");
}

TEST("/ufo/kernel-path")
{
    assert_command(0, "", "mkdir kernels");
    write_text("kernels/mine.cl", "kernel void seven(global float *in, global float *out) { out[0] = 7; }\n");
    assert_command(0, "0x40e00000",
                   "UFO_KERNEL_PATH=none:kernels beamflow launch dummy-data ! opencl filename=mine.cl kernel=seven ! "
                   "monitor print=1 ! null");
}
