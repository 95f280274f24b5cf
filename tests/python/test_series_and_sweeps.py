"""--views-per-volume and --try."""

import json
import os
import subprocess
import warnings
from pathlib import Path

import numpy as np
import pytest
import tifffile
from scans import AXIS, DISCS, counts, darks, flats, integrals, save_folder, save_values, views

import beamflow

TURNS = np.arange(360) * 1.5
QUICK = {"axis": AXIS, "method": "direct"}


def growing(rows=4):
    """Three half turns of a sample that is denser in each."""
    return counts(np.exp(-integrals(TURNS, rows=rows) * np.repeat([1, 1.5, 2], 120)[:, None, None]))


def save_scan(path, projections):
    rows = projections.shape[1]
    data = {"data": projections, "data_white": flats(rows=rows), "data_dark": darks(rows=rows), "theta": TURNS}
    return save_values(path, {f"exchange/{name}": value for name, value in data.items()})


def volume_in(folder):
    return np.array([tifffile.imread(path) for path in sorted(folder.glob("slice_*.tif"))])


def test_volumes_share_one_axis_and_one_grey_range(tmp_path):
    scan, out = save_scan(tmp_path / "scan.h5", growing()), tmp_path / "out"
    _, report = beamflow.reconstruct(
        scan, views_per_volume=120, bits=16, method="direct", output=out, return_report=True
    )
    assert report["verdict"] == "sound" and report["axis"] == pytest.approx(AXIS, abs=0.25)
    assert [row["name"] for row in report["volumes"]] == [f"volume_0000{number}" for number in range(3)]
    low, high = report["volume"]["minimum"], report["volume"]["maximum"]
    for row, density in zip(report["volumes"], [1, 1.5, 2]):
        own = json.loads((out / row["name"] / "report.json").read_text())
        assert (own["axis"], own["volume"]["minimum"], own["volume"]["maximum"]) == (report["axis"], low, high)
        values = low + volume_in(out / row["name"]) * (high - low) / 65535
        assert values[0, 40:48, 26:34].mean() == pytest.approx(density * DISCS[0][3], rel=0.03)
        assert (out / row["thumbnail"]).exists()


def bytes_read():
    return int(Path("/proc/self/io").read_text().split()[1])


def test_overlapping_volumes_are_those_of_their_views_from_one_reading(tmp_path):
    projections = views(TURNS, rows=16)
    projections[200] = 100
    scan = save_scan(tmp_path / "scan.h5", projections)
    with pytest.warns(match="volume [123]: .*200"):
        beamflow.reconstruct(scan, views_per_volume=(120, 50), output=tmp_path / "out", **QUICK)
        before = bytes_read()
        series = beamflow.reconstruct(scan, views_per_volume="120:50", **QUICK)
        more = bytes_read() - before
    assert series.shape == (5, 16, 96, 96)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        for number in (0, 2, 4):
            alone = beamflow.reconstruct(scan, views=slice(50 * number, 50 * number + 120), **QUICK)
            np.testing.assert_array_equal(series[number], alone)
            np.testing.assert_array_equal(volume_in(tmp_path / f"out/volume_0000{number}"), alone)
    assert more < 1.3 * scan.stat().st_size
    (tmp_path / "out/volume_00002/slice_00003.tif").unlink()
    subprocess.run(["beamflow", "run", tmp_path / "out/volume_00002/pipeline.json"], check=True)
    np.testing.assert_array_equal(volume_in(tmp_path / "out/volume_00002"), series[2])


@pytest.mark.filterwarnings("ignore:.*do not fit")
def test_kept_frames_have_their_own_top_and_their_files_identity(tmp_path):
    small = {"data": views(TURNS) // 100, "data_white": flats() // 100, "theta": TURNS}
    small["data"][150, 1, 40:43], small["data"][151, 1, 40:43] = 255, 250
    values = {f"exchange/{name}": value if name == "theta" else value.astype(np.uint8) for name, value in small.items()}
    scan, options = (
        save_values(tmp_path / "scan.h5", values),
        {"views_per_volume": "240:120", "output": tmp_path / "out"},
    )
    with pytest.warns(match="3 samples are saturated"):
        beamflow.reconstruct(scan, **options, **QUICK)
    scan.touch()
    if "user.beamflow.run" in os.listxattr(tmp_path / "out/volume_00000/slice_00000.tif"):
        with pytest.raises(beamflow.PipelineError, match="have changed"):
            beamflow.reconstruct(scan, resume=True, **options, **QUICK)


def test_the_last_share_reports_on_the_series(tmp_path):
    scan, out = save_scan(tmp_path / "scan.h5", growing()), tmp_path / "out"
    for share in ("1/2", "2/2"):
        assert not (out / "report.json").exists()
        options = [f"--axis={AXIS}", "--method=direct", "--views-per-volume=120:240", "--share", share]
        subprocess.run(["beamflow", "reconstruct", scan, "--output", out, *options], check=True)
    assert [row["views"] for row in json.loads((out / "report.json").read_text())["volumes"]] == [
        "0:120:1",
        "240:360:1",
    ]
    np.testing.assert_array_equal(volume_in(out / "volume_00001"), beamflow.reconstruct(scan, views="240:", **QUICK))


@pytest.mark.parametrize(
    "options, cause",
    [
        ({"views_per_volume": 60}, "--arc 360 if each volume is half a turn"),
        ({"views_per_volume": 121, "arc": 180}, "exceeds the 120 views"),
        ({"views_per_volume": "60:0"}, "STEP >= 1"),
        ({"views_per_volume": 60, "try_": "bin=1,2"}, "only one of"),
        ({"try_": "ringz=auto"}, "did you mean 'rings'"),
        ({"try_": "rings=auto,best"}, "must be one of"),
        ({"try_": "rings"}, "give values"),
        ({"try_": "axis=0:90:1e-9"}, "limit of 200"),
        ({"try_": "axis=50:40:1"}, "FROM <= TO"),
        ({"try_": "axis=40,400"}, "axis=400: .*outside"),
        ({"try_": "format=tiff,zarr"}, "changes no trial slice"),
        ({"try_": "strength=1,2"}, "needs --method tv"),
        ({"try_": "nowhere.size=1,2", "axis": AXIS}, "nowhere"),
    ],
)
def test_wrong_series_and_sweeps_are_refused(options, cause):
    with pytest.raises(beamflow.PipelineError, match=cause):
        beamflow.reconstruct(views(), flats(), darks(), **options)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "text, each",
    [
        ("axis=45:46:0.5", [{"axis": 45}, {"axis": 45.5}, {"axis": 46}]),
        ("filter=ramp,hann", [{"filter": "ramp"}, {"filter": "hann"}]),
        ("rings=none,mean", [{}, {"rings": "mean"}]),
        ("mask", [{}, {"mask": True}]),
        ("region=0,0,30,30;9,20,30,30", [{"region": "0,0,30,30"}, {"region": "9,20,30,30"}]),
        ("views=::2,::3", [{"views": "::2"}, {"views": "::3"}]),
        ("arc=180,170", [{"arc": 180}, {"arc": 170}]),
        ("reconstruct.scale=1,2", [{}, {"set": "reconstruct.scale=2"}]),
    ],
)
def test_a_trial_is_the_slice_that_its_option_gives(text, each):
    projections = views()
    projections[7] = 100
    trials = beamflow.reconstruct(projections, flats(), darks(), try_=text, **QUICK)
    np.testing.assert_array_equal(
        trials, [beamflow.reconstruct(projections, flats(), darks(), **QUICK | own)[2] for own in each]
    )


def test_trials_of_a_solver_are_those_of_its_options():
    scan, options = (views()[::3], flats(), darks()), {"axis": AXIS, "method": "tv", "iterations": 3}
    trials = beamflow.reconstruct(*scan, try_="strength=1,30", **options)
    np.testing.assert_array_equal(trials, [beamflow.reconstruct(*scan, strength=own, **options)[2] for own in (1, 30)])
    plain = beamflow.reconstruct(*scan, try_="method=direct,tv", strength=30, **options)
    np.testing.assert_array_equal(plain, [beamflow.reconstruct(*scan, **QUICK)[2], trials[1]])


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name, values, rest", [("tilt", [0, 2], {}), ("axis", [45, 47], {"tilt": 2})])
def test_trials_of_the_geometry_are_those_of_its_options(name, values, rest):
    scan, options = (views(rows=16), flats(rows=16), darks(rows=16)), QUICK | {"rows": "2:3"} | rest
    trials = beamflow.reconstruct(*scan, try_={name: values}, **options)
    assert not np.array_equal(*trials)
    np.testing.assert_array_equal(trials, [beamflow.reconstruct(*scan, **options | {name: own})[0] for own in values])


def test_volumes_share_the_tilt_that_is_found(tmp_path):
    axes = AXIS + np.tan(np.radians(2)) * (np.arange(32) - 15.5)
    tilted = counts(np.exp(-np.concatenate([integrals(TURNS, rows=1, axis=axis) for axis in axes], 1)))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        scan = save_scan(tmp_path / "scan.h5", tilted)
        beamflow.reconstruct(
            scan, views_per_volume=(240, 120), tilt="auto", rows="2:4", output=tmp_path / "out", **QUICK
        )
    first, second = (json.loads(path.read_text())["options"]["tilt"] for path in tmp_path.glob("out/*/report.json"))
    assert first == second and float(first) == pytest.approx(2, abs=0.3)


def test_a_sweep_leaves_slices_a_sheet_and_scores(tmp_path):
    scan = save_folder(tmp_path / "scan")
    beamflow.reconstruct(scan, try_={"bin": [1, 2]}, output=tmp_path / "out", **QUICK)
    listed = json.loads((tmp_path / "out/bin-trials.json").read_text())
    assert [tifffile.imread(tmp_path / "out" / trial["file"]).shape for trial in listed["trials"]] == [
        (96, 96),
        (48, 48),
    ]
    assert (tmp_path / "out/bin-trials.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("seed", range(6))
def test_the_true_axis_is_the_sharpest(tmp_path, seed):
    random = np.random.default_rng(seed)
    grains = [(*random.uniform(-20, 20, 2), random.uniform(1.5, 6), random.uniform(0.005, 0.03)) for _ in range(8)]
    angles = np.arange(120) * (3 if seed % 2 else 1.5)
    scan = views(angles, discs=[DISCS[0], *grains]), flats(), darks()
    beamflow.reconstruct(*scan, angles=angles, try_=f"axis={AXIS - 3}:{AXIS + 3}:1.5", method="direct", output=tmp_path)
    assert json.loads((tmp_path / "axis-trials.json").read_text())["sharpest"] == str(AXIS)
