"""--settings: options from a key file or an earlier report."""

import json
import subprocess

import numpy as np
import pytest
import tifffile
from scans import AXIS, counts, darks, flats, save_folder, save_series, views

import beamflow

PLAIN = f"[reconstruct]\n# tuned at night\naxis={AXIS}\nmethod=direct\nmask=true\nflat-average=median\n"
TUNED = {"axis": AXIS, "method": "direct", "mask": True, "flat_average": "median"}


@pytest.fixture(scope="module")
def scan(tmp_path_factory):
    return save_folder(tmp_path_factory.mktemp("scan"))


def launch(*words, cwd=None, status=0):
    done = subprocess.run(["beamflow", "reconstruct", *words], capture_output=True, text=True, cwd=cwd)
    assert done.returncode == status, done.stderr
    return done.stdout + done.stderr


def saved(path, text):
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


def report_of(folder):
    return json.loads((folder / "report.json").read_text())


def graph_of(scan, folder, **options):
    beamflow.reconstruct(scan, output=folder / "out", dump=folder / "graph.json", **options)
    return (folder / "graph.json").read_text()


@pytest.mark.parametrize(
    "text",
    [
        PLAIN,
        "\ufeff" + PLAIN.replace("\n", "\r\n"),
        PLAIN.replace("\n", "\r").encode() + "# größer".encode("latin-1"),
        f"; no group\n  --axis = {AXIS}  # by eye\nMethod = \"direct\"\t\nmask = Yes\nflat_average='median' # why",
        PLAIN + "mask=true\nzingers=false\n",
    ],
)
def test_a_file_as_people_write_it_gives_its_options(scan, tmp_path, text):
    assert graph_of(scan, tmp_path, settings=saved(tmp_path / "s.ini", text)) == graph_of(scan, tmp_path, **TUNED)


@pytest.mark.parametrize(
    "text, cause",
    [
        ("[reconstruct]\n\nringz=auto", "line 3: there is no option --ringz; did you mean 'rings'"),
        ("[reconstruct]\naxis=46,5", "line 2: .*decimal point"),
        ("axis=1\naxis=2", "line 2: axis is given as both 1 and 2"),
        ("[view]\naxis=1", r"the only group is \[reconstruct\]"),
        ("zingers", "neither NAME = VALUE"),
        ("axis[de]=3", "no option"),
        ("zingers=perhaps", "true or false"),
        ("rings=", "empty"),
        ("", "it is empty"),
        ("devices=gpu", "on the command line"),
        ("flats=C:\\data", "backslash"),
        (PLAIN.encode("utf-16"), "UTF-16"),
        ('{"nodes": []}', "no report.json"),
        ('{"options": {"bin": 2}}', "in quotes"),
        ('{"options": {', "no valid JSON"),
    ],
)
def test_a_wrong_file_is_refused_with_its_cause(scan, tmp_path, text, cause):
    with pytest.raises(beamflow.PipelineError, match="s.ini: .*" + cause):
        beamflow.reconstruct(scan, settings=saved(tmp_path / "s.ini", text))


@pytest.mark.parametrize("first", [True, False])
def test_the_command_line_wins_wherever_it_stands(scan, tmp_path, first):
    more = "bits=8\nrange=0:1\nfilter=hann\nset=reconstruct.padding=zero;reconstruct.scale=3\nangles=none.txt\n"
    file = ["--settings", saved(tmp_path / "s.ini", PLAIN + more)]
    own = ["--filter=cosine", "--bits=32", "--set=reconstruct.scale=2", "--arc=180", "--unset=mask"]
    launch(scan, "--output", tmp_path / "out", *(file + own if first else own + file))
    assert report_of(tmp_path / "out")["warnings"] == []
    direct = {"mask": None, "filter": "cosine", "padding": "zero", "set": {"reconstruct.scale": 2}}
    expected = beamflow.reconstruct(scan, **TUNED | direct)
    np.testing.assert_array_equal(tifffile.imread(tmp_path / "out/slice_00002.tif"), expected[2])


def test_a_later_file_wins_over_an_earlier(scan, tmp_path):
    first, second = saved(tmp_path / "a", PLAIN + "bin=2"), saved(tmp_path / "b", "bin=1")
    launch(scan, "--output", tmp_path / "out", "--settings", first, "--settings", second)
    report = report_of(tmp_path / "out")
    assert (report["options"]["bin"], report["options"]["mask"], report["warnings"]) == ("1", "true", [])


def test_paths_start_at_the_file(scan, tmp_path):
    save_series(tmp_path / "set/white/f_%d.tif", flats())
    launch(scan, "--settings", saved(tmp_path / "set/s.ini", PLAIN + "flats=white\ndarks=100\noutput=out"), cwd="/")
    assert report_of(tmp_path / "set/out")["inputs"]["flats"]["path"] == str(tmp_path / "set/white")


def test_a_report_repeats_its_run_and_keeps_its_files_from_another_scan(scan, tmp_path):
    save_folder(tmp_path / "one")
    save_series(tmp_path / "white/f_%d.tif", counts(np.full(flats().shape, 1.001)))
    launch("one", "--flats=white", "--output=first", "--overwrite", "--axis", str(AXIS), "--bin=2", cwd=tmp_path)
    report = tmp_path / "first/report.json"
    assert "--output" in launch("--settings", report, status=2)

    for name, words in {"again": [], "named": [tmp_path / "one"]}.items():
        launch(*words, "--settings", report, "--output", tmp_path / name, cwd="/")
        np.testing.assert_array_equal(*(tifffile.imread(tmp_path / out / "slice_00001.tif") for out in ("first", name)))

    assert "--flats is left out" in launch(scan, "--settings", report, "--output", tmp_path / "other")
    other = report_of(tmp_path / "other")
    assert other["inputs"]["flats"]["path"] == str(scan / "flats")
    assert other["volume"]["width"] == 48 and "overwrite" not in other["options"]


def test_arrays_replace_the_files_of_the_settings(tmp_path):
    file = saved(tmp_path / "s.ini", PLAIN + "scan=nowhere\noutput=out\nangles=none.txt")
    volume = beamflow.reconstruct(views(), flats(), darks(), settings=file, mask=False)
    np.testing.assert_array_equal(volume, beamflow.reconstruct(views(), flats(), darks(), **TUNED | {"mask": False}))
    assert not (tmp_path / "out").exists()
