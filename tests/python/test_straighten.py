"""The filters `straighten` and `shrink`, and the options that give a tilt, shifts or a distortion."""

import json
from dataclasses import replace

import numpy as np
import pytest
from crooked_scans import shaken, slice_error
from scans import run, save_nxtomo

import beamflow
from beamflow import filters

# As save_metadata_txt() of Discorpy 1.7 writes it.
LENS_FILE = """xcenter = 36.31842
ycenter = 13.7519
factor0 = 1.0042
factor1 = -2.1e-05
factor2 = -3.9e-05
factor3 = 1.2e-08
"""
CENTRE, FACTORS = (36.31842, 13.7519), [1.0042, -2.1e-5, -3.9e-5, 1.2e-8]
LENS = {"distortion": FACTORS, "distortion_column": CENTRE[0], "distortion_row": CENTRE[1]}


def gain(x, y):
    return np.polynomial.polynomial.polyval(np.hypot(x - CENTRE[0], y - CENTRE[1]), FACTORS)


def undistorted(x, y):
    true_x, true_y = x, y
    for _ in range(12):
        own = gain(true_x, true_y)
        true_x, true_y = CENTRE[0] + (x - CENTRE[0]) / own, CENTRE[1] + (y - CENTRE[1]) / own
    return true_x, true_y


def pattern(x, y):
    return np.sin(0.31 * x + 0.17 * y) + np.cos(0.23 * y - 0.11 * x)


def test_a_pixel_is_turned_shifted_and_distorted():
    y, x = np.mgrid[:41, :75]
    across, down, tilt = np.array([0, 1.3, -2.6]), np.array([0.5, -1.75, 2]), np.radians(3)
    frames = np.repeat(pattern(x, y)[None], 3, 0)
    got = filters.straighten(frames, tilt=3, axis=30.5, center_row=22, across=across, down=down, **LENS).to_array()
    u = 30.5 + (x - 30.5) * np.cos(tilt) + (y - 22) * np.sin(tilt) + across[:, None, None]
    v = 22 - (x - 30.5) * np.sin(tilt) + (y - 22) * np.cos(tilt) + down[:, None, None]
    u, v = CENTRE[0] + (u - CENTRE[0]) * gain(u, v), CENTRE[1] + (v - CENTRE[1]) * gain(u, v)
    inside = (u > 2) & (u < 72) & (v > 2) & (v < 38)
    assert inside.mean() > 0.7 and abs(got - pattern(u, v))[inside].max() < 0.006


def test_whole_shifts_copy_and_the_edges_go_on():
    frames = np.random.default_rng(0).random((2, 9, 11), np.float32)
    got = filters.straighten(frames, across=[0, 2], down=[0, -1]).to_array()
    np.testing.assert_array_equal(got, [frames[0], np.pad(frames[1], ((1, 0), (0, 2)), "edge")[:9, 2:]])


@pytest.mark.parametrize("seed", range(6))
def test_parts_have_the_same_bits(seed):
    random = np.random.default_rng(seed)
    frames = random.random((3, 37, 75), np.float32)
    faults = {"tilt": random.uniform(-12, 12), "down": random.normal(0, 3 + 20 * (seed == 4), 3), "across": [5, 0, -9]}
    node = filters.transpose_projections(filters.straighten(frames, **faults, **(LENS if seed % 2 else {})))
    np.testing.assert_array_equal(node.to_array(part_size=1), node.to_array(part_size=37))


@pytest.mark.parametrize(
    "properties, cause",
    [
        ({"across": [1, 2]}, "one for each frame"),
        ({"distortion": [1, 0, -1e-2]}, "folds"),
        ({"down": [0, 0, 1e9]}, "limit"),
    ],
)
def test_wrong_properties(properties, cause):
    with pytest.raises(beamflow.PipelineError, match=cause):
        filters.straighten(np.zeros((3, 20, 20)), **properties).to_array()


@pytest.mark.parametrize("size", [2, 3, 8])
def test_shrinking_keeps_slopes_and_drops_what_would_alias(size):
    x = np.arange(83.0)
    frame = np.tile(x + np.cos(2 * np.pi * x / size), (1, 4, 1))
    expected = ((np.arange(83 // size) + 0.5) * size - 0.5)[1:-1]
    across = filters.shrink(frame, size=size).to_array()[0, 0]
    down = filters.transpose_projections(filters.shrink(frame.transpose(0, 2, 1), size=size, direction="vertical"))
    np.testing.assert_allclose(across[1:-1], expected, atol=0.3 if size == 2 else 0.08)
    np.testing.assert_allclose(down.to_array(part_size=1)[:, 0, 0], across, rtol=1e-6)


def test_the_phantom_tilts_and_shifts_as_straighten_undoes():
    size = {"width": 96, "height": 40, "number": 2, "noise": False}
    faults = {"tilt": 4, "across": [1.5, -2], "down": [-1, 2.5]}
    flat = filters.phantom(frames="flats", **size).to_array() - 100.0
    steady, crooked = (-np.log((filters.phantom(**size, **own).to_array() - 100.0) / flat) for own in ({}, faults))
    left = (filters.straighten(crooked, **faults).to_array() - steady)[:, 8:-8]
    assert np.linalg.norm(left) < 0.2 * np.linalg.norm((crooked - steady)[:, 8:-8])


@pytest.fixture(scope="module")
def stage():
    return replace(shaken(3, width=80, rows=32, views=90), tilt=2.5, lens=undistorted)


@pytest.fixture(scope="module")
def frames(stage):
    return stage.frames()


@pytest.fixture(scope="module")
def given(stage, tmp_path_factory):
    folder = tmp_path_factory.mktemp("given")
    np.savetxt(folder / "shifts.txt", stage.shifts.T)
    (folder / "lens.txt").write_text(LENS_FILE)
    return {"axis": stage.axis, "tilt": stage.tilt, "shifts": folder / "shifts.txt", "distortion": folder / "lens.txt"}


@pytest.fixture(scope="module")
def straight(stage, frames, given):
    return stage.reconstruct(frames, **given)


def test_all_at_once_give_the_slices_of_a_steady_scan(stage, frames, given, straight):
    steady = slice_error(stage, stage.steady().reconstruct(axis=stage.axis))
    assert straight.codes == [] and slice_error(stage, straight) < 1.15 * steady
    for name in "shifts", "distortion":
        assert slice_error(stage, stage.reconstruct(frames, **given | {name: None})) > 1.3 * steady
    assert straight.report["geometry"]["distortion"] == {"column": CENTRE[0], "row": CENTRE[1], "factors": FACTORS}


def test_rows_budgets_and_sinograms_change_nothing(stage, frames, given, straight):
    whole = stage.reconstruct(frames, **given, rows=None, device_memory="1500K")
    np.testing.assert_array_equal(whole.volume[16:18], straight.volume)
    sinograms = (frames[0] / frames[1].mean(0)).transpose(1, 0, 2)
    np.testing.assert_allclose(stage.reconstruct((), sinograms=sinograms, **given).volume, straight.volume, atol=1e-5)


def test_files_count_the_detectors_own_pixels_and_views(stage, frames, given):
    chosen = {"bin": 2, "columns": "3:79", "views": "0:90:2", "axis": stage.axis, "rows": "12:20"}
    steady = stage.steady().reconstruct(**chosen).volume
    got = stage.reconstruct(frames, **given | chosen).volume
    assert np.linalg.norm(got - steady) < 0.1 * np.linalg.norm(steady)


def test_a_flipped_detector_keeps_its_own_rows(tmp_path, stage, frames, given, straight):
    parts = (2, frames[2]), (1, frames[1]), (0, frames[0], stage.angles)
    scan = save_nxtomo(tmp_path / "scan.nx", *parts, more={"instrument/detector/y_flipped": True})
    np.testing.assert_allclose(run(scan, **given, rows="14:16").volume[::-1], straight.volume, atol=1e-5)


def test_rings_go_before_the_views_move(stage, frames, given, straight):
    striped = frames[0].copy()
    striped[..., [25, 47, 58]] *= 0.9
    plain, cleaned = (stage.reconstruct((striped, *frames[1:]), **given, rings=rings) for rings in (None, "auto"))
    assert "rings" in [advice["code"] for advice in plain.report["advice"]]
    assert np.linalg.norm(cleaned.volume - straight.volume) < 0.5 * np.linalg.norm(plain.volume - straight.volume)


# ---- Files ----

SHIFTS = np.array([[0.5, -1.25], [-2, 0.75], [1.5, 1], [0, -0.5]])


def read(tmp_path, option, text):
    (tmp_path / "file").write_bytes(text if isinstance(text, bytes) else text.encode())
    result = run(np.ones((4, 6, 12)), no_log=True, axis=5.5, rows="0:1", **{option: tmp_path / "file"})
    return result.report["geometry"][option]


def table(form, header=""):
    return header + "".join(form.format(i=i, x=x, y=y) for i, (x, y) in enumerate(SHIFTS))


@pytest.mark.parametrize(
    "text",
    [
        table("{x} {y}\n"),
        table("{x}, {y}\r\n", "\ufeffScan 12, second try\r\n\r\n"),
        table("{x};{y};\n", "dx [px];dy [px];\n").replace(".", ","),
        table("{x}\t{y}  # measured\n").replace(".", ",").replace("-", "\u2212"),
        table('"{y}","{x}"\n', '"vertical","horizontal"\n'),
        table("{i},{x:e},{y:e}\n"),
        table("{i}  12.5  {y}  {x}\n", "# view  angle  shift_y  shift_x\n"),
    ],
)
def test_shifts_as_people_save_them(tmp_path, text):
    shifts = read(tmp_path, "shifts", text)
    assert [shifts["across"], shifts["down"]] == SHIFTS.T.tolist()


def test_a_header_says_that_a_steep_drift_is_meant(tmp_path):
    assert read(tmp_path, "shifts", table("{i} {y}\n", "across down\n"))["across"] == [0, 1, 2, 3]


@pytest.mark.parametrize(
    "text, cause",
    [
        ("", "holds no shifts"),
        (table("{x}\n"), "line 1: '0.5' is not two shifts"),
        (table("{x} {y}\n") + "1 1\n", "has at least 5 shifts, but the scan has 4 views"),
        ("0 0\n1 nan\n0 0\n0 0\n", "line 2: '1 nan' has a shift that is no finite number"),
        ("0 0\n0 0\n1 2 3\n0 0\n", "line 3: '1 2 3' has another number of values"),
        (table("{x} {y} 7\n"), "does not count the views"),
        (table("{i},{x},\n", "view,across,down\n"), "looks like the views' numbers or angles"),
        ("0 0.5\n45 1\n90 -1\n135 0\n", "looks like the views' numbers or angles"),
        ("0 0\n0 0\n0 60\n0 0\n", "shifts view 2 by 0 columns and 60 rows, off the detector"),
        (table("{x} {y}\n").encode("utf-16"), "UTF-16"),
    ],
)
def test_wrong_shifts(tmp_path, text, cause):
    with pytest.raises(beamflow.InputError, match=cause):
        read(tmp_path, "shifts", text)


@pytest.mark.parametrize(
    "text",
    [
        json.dumps({"xcenter": CENTRE[0], "ycenter": CENTRE[1], "list_fact": FACTORS}, indent=4),
        "\ufeff" + LENS_FILE.replace(" = ", " : ").replace("\n", "\r\n") + "\r\n",
    ],
)
def test_discorpys_other_forms(tmp_path, text):
    assert read(tmp_path, "distortion", text) == {"column": CENTRE[0], "row": CENTRE[1], "factors": FACTORS}


@pytest.mark.parametrize(
    "text, cause",
    [
        ("xcenter = 5\nycenter = 3\n", "lacks xcenter, ycenter or the factors"),
        (LENS_FILE.replace("factor1", "factor4"), "line 4: .* 'factor1 = NUMBER'"),
        (LENS_FILE.replace("1.0042", "0.001"), "must be near 1"),
        (LENS_FILE.replace("-3.9e-05", "-0.01"), "folds the image over"),
        ('{"xcenter": 5, "ycenter": 3, "list_fact": [1, "x"]}', "must be numbers"),
        ('{"xcenter": 5,', "not valid JSON"),
    ],
)
def test_wrong_distortions(tmp_path, text, cause):
    with pytest.raises(beamflow.InputError, match=cause):
        read(tmp_path, "distortion", text)
