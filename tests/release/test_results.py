"""Sound scans keep their bits, and what the release stored can be used."""

import json
import re
import sys
from pathlib import Path

import h5py
import numpy as np
import pytest
import tifffile
from conftest import ROOT

sys.path.append(str(ROOT / "tests/python"))
from axis_population import make_scan

SCANS = ROOT.parent / "shared/data/scans"
CONE = "--source-distance 0.2 --distance 0.1 --pixel-size 1e-3 --arc 360 --axis 31.5"


@pytest.fixture(scope="session")
def phantom(released, tmp_path_factory):
    folder = tmp_path_factory.mktemp("phantom") / "scan"
    released(f"beamflow phantom {folder} --width 95 --rows 20 --views 120 --axis 48.25")
    return folder


def volume(folder):
    if Path(folder, "volume.h5").exists():
        with h5py.File(Path(folder, "volume.h5")) as file:
            return file["volume"][:]
    return np.array([tifffile.imread(path) for path in sorted(Path(folder).glob("slice_*.tif"))])


def assert_same_bits(got, expected):
    assert expected.size and expected.any()
    assert (got.dtype, got.shape, got.tobytes()) == (expected.dtype, expected.shape, expected.tobytes())


def keys_of(tree, path=""):
    """Lists count as their items."""
    if isinstance(tree, list):
        return {path} | {key for item in tree for key in keys_of(item, path)}
    members = tree.items() if isinstance(tree, dict) else ()
    return {path} | {key for name, item in members for key in keys_of(item, f"{path}/{name}")}


def compare(released, today, arguments):
    released(f"beamflow reconstruct {arguments} --output old")
    today(f"beamflow reconstruct {arguments} --output new")
    expected = volume("old")
    assert_same_bits(volume("new"), expected)
    old, new = (json.loads(Path(folder, "report.json").read_text()) for folder in ("old", "new"))
    assert keys_of(old) <= keys_of(new) and new["format"] == old["format"]

    released(f"beamflow reconstruct {arguments} --output begun --part 1/2")
    kept = {path: path.stat().st_ino for path in Path("begun").glob("slice_*.tif")}
    today(f"beamflow reconstruct {arguments} --output begun --resume")
    assert_same_bits(volume("begun"), expected)
    assert kept == {path: path.stat().st_ino for path in kept}
    assert kept or "hdf5" in arguments

    today("rm -f old/slice_* old/volume.h5 && beamflow run old/pipeline.json")
    assert_same_bits(volume("old"), expected)


@pytest.mark.parametrize(
    "options",
    [
        "",
        "--axis 48.25 --method direct --filter hann --rows 3:9 --region 10,20,40,30 --mask",
        "--axis 48.25 --bits 8",
        "--axis 48.25 --bits 16 --format hdf5 --bin 2 --pixel-size 1e-5",
        "--axis 48.25 --zingers --rings vo --air 0:4",
        "--axis 48.25 --delta-beta 50 --energy 20 --distance 0.05 --pixel-size 2e-6",
    ],
)
def test_parallel_beam(released, today, phantom, options):
    compare(released, today, f"{phantom} {options}")


@pytest.mark.parametrize("options", [CONE, "--laminography 20 --arc 360 --axis 31.5"])
def test_cone_beam_and_laminography(released, today, options):
    for part, number in (("projections", 90), ("flats", 2)):
        source = f"phantom frames={part} width=64 height=24 number={number} arc=360"
        released(f"beamflow launch {source} ! write filename={part}.tif")
    compare(released, today, f"--projections projections.tif --flats flats.tif {options}")


@pytest.mark.skipif(not SCANS.exists(), reason="there is no ../shared")
@pytest.mark.parametrize("scan", ["tooth/tooth.h5", "pin/pin_nxtomo.nx"])
def test_measured_scans(released, today, scan):
    compare(released, today, SCANS / scan)


def test_an_axis_that_the_release_found_well_stays(released, today):
    """A hundredth of a column makes other slices, which --resume does not adopt."""

    def axis(install):
        said = install("rm -f graph.json; beamflow reconstruct scan.h5 --output out --dump graph.json 2>&1 || true")
        found = re.search(r"axis: (\S+) \+- (\S+)", said)
        return tuple(map(float, found.groups())) if found else (np.nan, np.nan)

    scans = [make_scan(seed, [96, 160, 256, 400], [4, 16, 48]) for seed in range(7000, 7060)]
    # Its axis is within 0.0002 column of a step of the rounding.
    scans.append(make_scan(60184, [64, 97, 160, 256], [2, 8, 16, 48]))
    pairs = {}
    for scan in scans:
        with h5py.File("scan.h5", "w") as file:
            file["exchange/data"], file["exchange/theta"] = scan.projections, scan.angles
            file["exchange/data_white"], file["exchange/data_dark"] = scan.flats, 0 * scan.flats[:1]
        old, uncertainty = axis(released)
        if abs(old - scan.axis) < 0.1 and uncertainty < 0.1:
            pairs[scan.name] = (old, axis(today)[0])
    assert len(pairs) >= 25 and scans[-1].name in pairs
    assert {name: pair for name, pair in pairs.items() if pair[0] != pair[1]} == {}


def test_released_plugins_and_launcher_on_todays_libraries(released, today, phantom):
    arguments, libraries = f"reconstruct {phantom} --axis 48.25 --rings vo --output", released.prefix / "lib/beamflow"
    released(f"beamflow {arguments} old")
    today(f"{released.prefix}/bin/beamflow {arguments} launcher", LD_LIBRARY_PATH=str(today.prefix / "lib"))
    assert_same_bits(volume("launcher"), volume("old"))

    expected = volume("old")
    paths = {"BEAMFLOW_PLUGIN_PATH": str(libraries / "plugins"), "BEAMFLOW_KERNEL_PATH": str(libraries / "kernels")}
    today("rm old/slice_* && beamflow run old/pipeline.json", **paths)
    assert_same_bits(volume("old"), expected)


@pytest.mark.parametrize("form", ["tiff", "hdf5"])
def test_work_that_the_release_began_is_finished(released, today, phantom, form):
    command = f"beamflow reconstruct {phantom} --axis 48.25 --format {form} --output"
    released(f"{command} whole; {command} begun --part 1/2")
    today(f"{command} begun --resume")
    assert_same_bits(volume("begun"), volume("whole"))
    assert json.loads(Path("begun/report.json").read_text())["run"]["share"]["resumed"]
