"""The tilt, the shifts, the axis and the sense of rotation, found in seeded scans."""

from dataclasses import replace

import numpy as np
import pytest
from crooked_scans import Stage, cone, found_shifts, plate, shaken, shift_errors, slice_error, tilted

import beamflow


def advice_of(result):
    return {advice["option"].split()[0]: advice["applied"] for advice in result.report["advice"]}


def assert_found(stage, result, axis, tilt):
    """Within those limits, and within three of the stated errors."""
    report = result.report
    assert result.codes == [], report["warnings"]
    assert abs(report["axis"] - stage.axis) < min(axis, 3 * report["axis_uncertainty"] + 0.005)
    assert abs(report["tilt"] - stage.tilt) < min(tilt, 3 * report["tilt_uncertainty"])


@pytest.mark.parametrize("seed", range(100, 103))
def test_the_tilt_of_1024_rows(seed):
    stage = tilted(seed, width=64, rows=1024, views=60)
    stage.tilt /= 4  # or the sample would leave so narrow a detector
    result = stage.reconstruct(tilt="auto")
    assert_found(stage, result, 0.1, 0.02)
    assert result.report["geometry"]["tilt"] == result.report["tilt"]


def test_a_tilt_is_advised_applied_and_contradicted():
    stage = replace(tilted(0, width=80, rows=96, views=90), tilt=-3)
    frames, rows = stage.frames(), {"rows": "12:14"}
    plain, automatic = stage.reconstruct(frames, axis=stage.axis, **rows), stage.reconstruct(frames, auto=True, **rows)
    assert "axis-tilted" in plain.codes and advice_of(plain)["--tilt"] is False
    assert_found(stage, automatic, 0.1, 0.1)
    assert advice_of(automatic) == {"--tilt": True}
    steady = slice_error(stage, stage.steady().reconstruct(**rows))
    assert slice_error(stage, automatic) < 1.15 * steady < 0.7 * slice_error(stage, plain)
    again = stage.reconstruct(frames, tilt=automatic.report["tilt"], axis=automatic.report["axis"], **rows)
    np.testing.assert_array_equal(again.volume, automatic.volume)
    assert "not at the given 3" in stage.reconstruct(frames, tilt=3).said("axis-tilted")


def test_no_tilt_is_made_up():
    stage = tilted(0, width=64, rows=32, views=40)
    with pytest.raises(beamflow.InputError, match="opposite views.*give --tilt DEGREES"):
        stage.reconstruct(tilt="auto", views="0:12")
    with pytest.raises(beamflow.InputError, match="too few rows"):
        replace(stage, rows=1, tilt=0).reconstruct(tilt="auto", rows=None)


@pytest.mark.parametrize("seed, radius", [(100, 0.36), (101, 0.36), (102, 0.42), (103, 0.46)])
def test_shifts_to_a_tenth_of_a_pixel(seed, radius):
    stage = shaken(seed, width=96, rows=40, views=100, radius=radius)
    result = stage.reconstruct(align=True, axis=stage.axis if seed % 2 else "auto")
    stated = [result.report["geometry"]["shifts"][f"{side}_uncertainty"] for side in ("across", "down")]
    assert result.codes == [] and advice_of(result) == {}
    assert (shift_errors(stage, result) < np.minimum(0.1, 3 * np.array(stated))).all()
    assert slice_error(stage, result) < 1.15 * slice_error(stage, stage.steady().reconstruct(axis=stage.axis))


def test_a_given_axis_keeps_the_shifts_mean():
    stage = shaken(2, width=80, rows=24, views=80)
    stage.shifts[0] += 0.4
    across = found_shifts(stage.reconstruct(align=True, axis=stage.axis))[0] - stage.shifts[0]
    terms = np.stack([np.cos(np.radians(stage.angles)), np.sin(np.radians(stage.angles))], 1)
    assert abs(across - terms @ np.linalg.lstsq(terms, across, rcond=None)[0]).max() < 0.15


def test_the_report_plots_the_shifts_and_another_run_takes_them(tmp_path):
    stage = replace(shaken(4, width=80, rows=48, views=80), tilt=2)
    frames, options = stage.frames(), stage.options() | {"rows": "24:26", "skip_views": "7"}
    _, report = beamflow.reconstruct(*frames, output=tmp_path / "a", auto=True, return_report=True, **options)
    assert {advice["option"].split()[0] for advice in report["advice"]} == {"--tilt", "--align"}
    page = (tmp_path / "a/report.html").read_text()
    assert 'aria-label="Shifts across"' in page and 'aria-label="Shifts down"' in page
    options |= {"axis": report["axis"], "tilt": report["geometry"]["tilt"], "shifts": tmp_path / "a/shifts.txt"}
    beamflow.reconstruct(*frames, output=tmp_path / "b", **options)
    assert (tmp_path / "a/slice_00024.tif").read_bytes() == (tmp_path / "b/slice_00024.tif").read_bytes()


@pytest.mark.parametrize("side", [0, 1])
def test_shifts_either_way_are_advised(side):
    stage = shaken(1, width=80, rows=32, views=80)
    stage.shifts[1 - side] = 0
    stage.shifts /= 2
    result = stage.reconstruct(axis=stage.axis)
    assert result.codes and advice_of(result)["--align"] is False


def test_a_single_row_is_aligned_across():
    stage = shaken(0, rows=1, views=120)
    stage.shifts[1] = 0
    result = stage.reconstruct(align=True, rows=None)
    assert result.codes == [] and shift_errors(stage, result)[0] < 0.1
    assert result.report["geometry"]["shifts"]["down_uncertainty"] is None


@pytest.mark.parametrize("beam", ["wide", "cone"])
def test_where_a_drift_can_hide_jitter_goes_and_the_error_says_so(beam):
    stage = shaken(0, 80, 32, 100, radius=0.7) if beam == "wide" else replace(cone(0, 80, 32, 100), tilt=0)
    stage.shifts = np.random.default_rng(1).normal(0, 2, (2, 100))
    result = stage.reconstruct(align=True, axis=stage.axis)
    stated = [result.report["geometry"]["shifts"][f"{side}_uncertainty"] for side in ("across", "down")]
    assert (shift_errors(stage, result) < np.minimum(0.8, 2 * np.array(stated))).all()
    assert "shifts-uncertain" in result.codes


@pytest.mark.parametrize(
    "seed, kind", [(100, {}), (101, {"arc": 220}), (102, {"shifted": True}), (103, {"shifted": True})]
)
def test_a_cones_offset_and_roll(seed, kind):
    stage = cone(seed, width=96, rows=64, views=100, **kind)
    result = stage.reconstruct(tilt="auto")
    assert_found(stage, result, 0.15, 0.3 if "shifted" in kind else 0.1)
    size = result.volume.shape[-1]
    assert size == (round(96 + abs(2 * result.report["axis"] - 95)) if "shifted" in kind else 96)
    truth = stage.truth(32, size)
    # In 1/cm, with a voxel of 0.01 cm.
    assert (result.volume[0] * truth).sum() / 100 == pytest.approx((truth * truth).sum(), rel=0.2)
    assert slice_error(stage, result) < 1.15 * slice_error(stage, stage.steady().reconstruct(axis=stage.axis))


@pytest.mark.parametrize("seed", range(100, 104))
def test_laminographys_axis(seed):
    stage = plate(seed, width=80, rows=64, views=90)
    assert_found(stage, stage.reconstruct(), 0.25, 1)


def test_laminography_takes_a_full_turn_and_checks_a_given_axis():
    stage = plate(0, width=80, rows=64, views=60)
    frames = stage.frames()
    assert stage.reconstruct(frames, axis=stage.axis + 2).codes == ["axis-contradicted"]
    with pytest.raises(beamflow.InputError, match="takes a full turn.*give --axis"):
        stage.reconstruct(frames, views="0:40")


@pytest.mark.parametrize("make, seed", [(cone, 100), (cone, 101), (plate, 100), (plate, 101)])
def test_a_wrong_sense(make, seed):
    stage = replace(make(seed, width=80, rows=48, views=80), tilt=0, counterclockwise=seed % 2 == 0)
    frames = stage.frames()
    wrong = stage.reconstruct(frames, counterclockwise=not stage.counterclockwise)
    assert wrong.codes == ["rotation-sense"]
    assert ("give" if stage.counterclockwise else "leave out") + " --counterclockwise" in wrong.said("rotation-sense")
    if stage.counterclockwise:
        automatic = stage.reconstruct(frames, counterclockwise=False, auto=True)
        assert automatic.codes == [] and automatic.report["geometry"]["counterclockwise"]
        np.testing.assert_array_equal(automatic.volume, stage.reconstruct(frames).volume)


@pytest.mark.parametrize("make", [tilted, shaken, cone, plate])
def test_auto_leaves_a_sound_scan_alone(make):
    stage = make(104, width=80, rows=48, views=80).steady()
    result = stage.reconstruct(auto=True)
    assert result.codes == [] and advice_of(result) == {}
    assert "straighten" not in str(result.report["graph"])


def test_beam_hardening_is_no_motion():
    rods = [
        [5, 0, np.nan, 80, 0.004],
        [45, 10, np.nan, 18, 0.1],
        [-30, 40, np.nan, 16, 0.05],
        [-25, -45, np.nan, 16, 0.04],
    ]
    stage = Stage(256, 2, np.arange(120) * 3.0, 127.5, np.array(rods))
    views, flats, darks = stage.frames()
    frames = 0.9 * views + 0.1 * stage.photons * (views.clip(0) / stage.photons) ** 0.1, flats, darks
    assert "--align" not in advice_of(stage.reconstruct(frames, auto=True, axis=stage.axis, rows=None))
    result = stage.reconstruct(frames, align=True, axis=stage.axis, rows=None)
    assert found_shifts(result)[0].std() < 2 * result.report["geometry"]["shifts"]["across_uncertainty"]
