import json
import re
import shlex
from pathlib import Path

import numpy as np
import pytest
import tifffile
from conftest import ROOT

GUIDE = {
    name: text
    for text, name in re.findall(r"```c\n(/\* (\S+) \*/\n.*?)```", (ROOT / "docs/plugins.md").read_text(), re.DOTALL)
}


def test_new_plugin(sh):
    sh("beamflow new-plugin my-filter && cd my-filter && make && make check")
    data = np.zeros((5, 3, 3), np.float32)
    data[:, 1, 1] = 4
    tifffile.imwrite("in.tif", data, photometric="minisblack")
    sh("BEAMFLOW_PLUGIN_PATH=my-filter beamflow launch read path=in.tif ! my-filter ! write filename=out.tif")
    np.testing.assert_array_equal(tifffile.imread("out.tif"), [[[0, -1, 0], [-1, 8, -1], [0, -1, 0]]] * 5)
    assert len(sh("cat my-filter/filter.c my-filter/my-filter.cl").splitlines()) <= 40
    # Its test notices a wrong kernel.
    assert "assertion failed" in sh("cd my-filter && sed -i 's|/ 4|/ 5|' my-filter.cl && make check", status=2)


def test_make_check_notices_a_missing_margin(sh):
    output = sh("beamflow new-plugin mine && cd mine && sed -i 's/, .margin = 1//' filter.c && make check", status=2)
    assert "add 1 to .margin" in output


def test_two_plugins_install_side_by_side(sh, prefix):
    sh("beamflow new-plugin one && beamflow new-plugin two && sed -i 's|+ p.amount|+ 5 + p.amount|' two/two.cl")
    sh("make -C one install && make -C two install plugindir=$PWD/elsewhere && make -C two install && rm -r one two")
    try:
        sh("beamflow launch dummy-data width=3 height=3 ! one ! two ! write filename=out.tif")
    finally:
        sh('cd "$PREFIX/lib/beamflow/plugins" && rm one.so one.cl two.so two.cl')
    np.testing.assert_array_equal(tifffile.imread("out.tif"), np.full((3, 3), 5))
    assert sorted(path.name for path in Path("elsewhere").iterdir()) == ["two.cl", "two.so"]


@pytest.mark.parametrize(
    ("fault", "advice"),
    [
        ("margin", "cut by rows. It reads beyond the rows that it asks for: add 2 to .margin"),
        ("rows", "cut by rows. No margin mends that"),
        ("batch", "in smaller batches"),
        ("memory", "cut by frames. It remembers earlier frames"),
        ("chance", "run again"),
    ],
)
def test_check_filter_names_the_fault(sh, compile_plugin, fault, advice):
    compile_plugin("$ROOT/tests/packaging/faulty.c")
    assert advice in sh(f"BEAMFLOW_PLUGIN_PATH=. beamflow check-filter faulty fault={fault}", status=1)
    assert sh("BEAMFLOW_PLUGIN_PATH=. beamflow check-filter faulty").count("the same bits") == 4


@pytest.mark.parametrize("words", ["", "no-such", "null", "blur sise=3", "blur --frames 0", "select first=99"])
def test_check_filter_refuses_wrong_calls(sh, words):
    assert "same bits" not in sh(f"beamflow check-filter {words}", status=2)


def test_new_plugin_builds_without_the_launcher_on_the_path(sh):
    sh('PATH=${PATH#*:} && "$PREFIX/bin/beamflow" new-plugin check')
    sh("PATH=${PATH#*:} && make -C check check.so run-test")


@pytest.mark.parametrize("name", ["", "../up", "a/b", "a b", 'a"b', "$(id)", "a\n", "9", ".", "é", "a" * 65])
def test_unsafe_names(sh, name):
    assert "cannot name a filter" in sh(f"beamflow new-plugin {shlex.quote(name)}", status=2)
    assert not list(Path().iterdir())


def test_existing_folder_is_left_alone(sh):
    assert "exists" in sh("mkdir mine && echo work >mine/filter.c && beamflow new-plugin mine", status=2)
    assert Path("mine/filter.c").read_text() == "work\n"


def test_examples_are_short():
    assert len(GUIDE["gain.c"].splitlines()) <= 15
    assert len((GUIDE["row-step.c"] + GUIDE["row-step.cl"]).splitlines()) <= 40


def test_examples_of_the_guide(sh, compile_plugin, monkeypatch):
    for name, text in GUIDE.items():
        Path(name).write_text(text)
        if name.endswith(".c"):
            compile_plugin(name)
    monkeypatch.setenv("BEAMFLOW_PLUGIN_PATH", str(Path.cwd()))
    monkeypatch.setenv("POCL_DEVICES", "pthread pthread")
    for name in ("gain", "row-step distance=3", "row-sum", "brightest", "ramp number=5"):
        sh(f"beamflow check-filter {name}")
    index, y, x = np.ogrid[:5, :8, :8]
    scaled = (x * y + index) * 2 + 1
    stepped = scaled[:, 3:] - scaled[:, :-3]
    chains = {
        "row-step distance=3 ! row-sum": stepped.cumsum(2),
        "row-sum ! brightest": scaled.cumsum(2).max(0),
    }
    for chain, expected in chains.items():
        for options in ("--devices 0", "--devices all --batch-size 1 --part-size 1"):
            # The transposition makes parts of rows.
            sh(
                f"rm -f out.tif; beamflow launch {options} ramp number=5 ! gain factor=2 offset=1 ! {chain} "
                "! transpose-projections ! write filename=out.tif"
            )
            rows = expected.reshape(-1, *expected.shape[-2:]).transpose(1, 0, 2)
            np.testing.assert_array_equal(tifffile.imread("out.tif").reshape(rows.shape), rows)

    report = json.loads(
        sh("""PYTHONPATH="$PREFIX/share/beamflow/python" python -c '
import json
from beamflow import filters
frames = filters.gain(filters.gain(filters.ramp(number=5), factor=2), offset=1)
print(json.dumps(filters.count_above(frames, level=50).run(batch_size=2)))'""")
    )
    assert report["results"]["count-above"]["count"] == (scaled > 50).sum()
    assert ["gain"] in [node["fused"] for node in report["stages"][0]["nodes"]]
