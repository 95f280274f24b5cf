"""Frames and pixels that are no measurement: the result must be that of the scan without them."""

import numpy as np
import pytest
from scans import ANGLES, BEAM, DARK, ROWS, WIDTH, assert_right, counts, darks, error_of, flats, integrals, run, views

import beamflow


def test_a_sound_scan_gets_no_warning_and_auto_changes_nothing():
    plain, automatic = run(views(), flats(), darks()), run(views(), flats(), darks(), auto=True, strict=True)
    assert_right(plain)
    assert (plain.report["verdict"], plain.report["skipped_views"], plain.report["advice"]) == ("sound", [], [])
    np.testing.assert_array_equal(automatic.volume, plain.volume)


def behind_a_post(frames):
    frames[:, :, 20:60] = darks(len(frames))[:, :, 20:60] + 20
    return frames


BAD_VIEWS = {
    "no beam": lambda frames: darks(len(frames)),
    "zeros": np.zeros_like,
    "not a number": lambda frames: np.full(frames.shape, np.nan),
    "a rig before all": lambda frames: DARK + (frames - DARK) * 0.04,
    "a post before a part": behind_a_post,
    "the sample moved out": lambda frames: flats(len(frames), seed=7),
}


@pytest.mark.parametrize("bad", [[0], [30, 31, 32], [5, 60, 119]])
@pytest.mark.parametrize("kind", BAD_VIEWS)
def test_bad_views_are_left_out(kind, bad):
    frames = views().astype(np.float32)
    expected = run(np.delete(frames, bad, 0), flats(), darks(), angles=np.delete(ANGLES, bad))
    frames[bad] = BAD_VIEWS[kind](frames[bad])
    result = run(frames, flats(), darks())
    assert result.report["skipped_views"] == bad
    assert result.codes == ["views-skipped", *expected.codes] and result.report["verdict"] == "doubtful"
    np.testing.assert_array_equal(result.volume, expected.volume)


def test_a_frame_that_the_camera_repeated_is_left_out():
    frames = views()
    frames[41] = frames[40]
    assert run(frames, flats(), darks()).report["skipped_views"] == [41]


def test_bad_views_do_not_move_the_axis():
    frames = views()
    frames[[0, 1, 119]] = darks(3)
    result = run(frames, flats(), darks(), axis="auto")
    assert result.report["axis"] == pytest.approx(46.5, abs=0.25)
    assert result.report["skipped_views"] == [0, 1, 119]


def test_a_scan_without_beam_is_named():
    assert "no-beam" in run(counts(np.full((120, ROWS, WIDTH), 1e-4)), flats(), darks()).codes


BAD_FLATS = {
    "no beam": lambda: darks(1),
    "half the beam": lambda: counts(np.full((1, ROWS, WIDTH), 0.5)),
    "the sample": lambda: views()[7:8],
    "not a number": lambda: np.full((1, ROWS, WIDTH), np.nan),
}


@pytest.mark.parametrize("places", [[0], [2, 5]])
@pytest.mark.parametrize("kind", BAD_FLATS)
def test_bad_flats_are_left_out(kind, places):
    good = flats().astype(np.float32)
    result = run(views(), np.insert(good, places, BAD_FLATS[kind](), 0), darks())
    assert_right(result, "flats-skipped")
    assert result.report["skipped_flats"] == [place + i for i, place in enumerate(places)]
    np.testing.assert_array_equal(result.volume, run(views(), good, darks()).volume)


@pytest.mark.parametrize("light", [1, 0.05])
def test_lit_darks_are_left_out(light):
    result = run(views(), flats(), np.concatenate([counts(np.full((2, ROWS, WIDTH), light)), darks()]))
    assert_right(result, "darks-skipped")
    assert result.report["skipped_darks"] == [0, 1]
    np.testing.assert_array_equal(result.volume, run(views(), flats(), darks()).volume)


def test_flats_without_any_number_are_refused():
    with pytest.raises(beamflow.InputError, match="none of the flats has finite values"):
        run(views(), np.full((2, ROWS, WIDTH), np.nan, np.float32), darks())


@pytest.mark.parametrize("sample", [np.uint16, np.uint32, np.int32])
def test_masked_pixels_are_interpolated(sample):
    frames, references = views().astype(sample), flats().astype(sample)
    frames[:, :, 70:72] = references[:, :, 70:72] = np.iinfo(sample).max
    result = run(frames, references, darks().astype(sample))
    assert result.report["counts"]["repaired"] == 120 * ROWS * 2
    assert_right(result, "samples-repaired")


def test_a_dark_may_be_one_number():
    result = run(views(), flats(), DARK)
    assert_right(result)
    np.testing.assert_array_equal(result.volume, run(views(), flats(), np.full((ROWS, WIDTH), DARK)).volume)


def behind_slits(frames, rows=8, columns=5):
    shade = counts(np.full((len(frames), frames.shape[1] + rows, WIDTH + 2 * columns), 1e-4), 5) - 2
    shade[:, rows:, columns:-columns] = frames
    return shade


@pytest.mark.parametrize("options", [{}, {"delta_beta": 50, "energy": 20, "distance": 0.05, "pixel_size": 1e-6}])
def test_unlit_pixels_stay_out_of_the_slices_and_the_grey_range(options):
    scan = views(rows=16), flats(rows=16), darks(rows=16)
    expected = run(*scan, bits=16, **options)
    result = run(*map(behind_slits, scan), axis=51.5, region=(5, 5, WIDTH, WIDTH), rows="8:24", bits=16, **options)
    assert result.codes == []
    assert result.report["check"]["lit"] == {"x": 5, "y": 8, "width": WIDTH, "height": 16}
    assert result.report["volume"]["maximum"] == pytest.approx(expected.report["volume"]["maximum"], rel=0.02)
    inside = np.s_[:, 20:-20, 20:-20]
    assert abs(result.volume[inside] - expected.volume[inside].astype(float)).max() < 0.02 * 65535


def test_unlit_rows_are_named_and_empty():
    result = run(*map(behind_slits, (views(), flats(), darks())), axis=51.5)
    assert result.codes == ["rows-unlit"] and "--rows 8:12" in result.said("rows-unlit")
    assert not result.volume[:8].any() and error_of(result.volume[8:]) < 0.04


def test_unlit_pixels_stay_out_of_the_air_level():
    assert_right(run(behind_slits(views()), None, DARK, axis=51.5, rows="8:12"))


@pytest.mark.parametrize("dose", [0.25, 2, 3])
def test_flats_of_another_dose_are_scaled(dose):
    assert_right(run(views(), counts(np.full((5, ROWS, WIDTH), dose)), darks()), "flats-rescaled")


@pytest.mark.parametrize(
    "code, beam", [("air-level", np.full(120, 0.85)), ("beam-varies", 1 + 0.1 * np.sin(np.arange(120) ** 2))]
)
def test_a_beam_unlike_the_flats_is_advised_and_mended_by_auto(code, beam):
    frames = counts(np.exp(-integrals()) * beam[:, None, None])
    plain, automatic = run(frames, flats(), darks()), run(frames, flats(), darks(), auto=True)
    assert plain.codes == [code] and "--air" in plain.said(code)
    assert [(advice["code"], advice["applied"]) for advice in automatic.report["advice"]] == [(code, True)]
    assert_right(automatic)


def test_without_flats_the_air_level_is_measured_or_called_a_guess():
    assert_right(run(views() - DARK))
    assert "air-guessed" in run(views(discs=[(3, -2, 70, 0.01), (14, 8, 7, 0.02)])).codes


def test_attenuation_is_told_from_intensities():
    values = integrals().astype(np.float32)
    assert_right(run(values, no_log=True))
    assert_right(run(values), "attenuation-already")
    assert_right(run(np.exp(-values)))
    assert "not-attenuation" in run(BEAM * np.exp(-values), no_log=True).codes


def test_sinograms_are_checked_as_projections_are():
    frames = views() - DARK
    expected = run(sinograms=np.delete(frames, 50, 0).transpose(1, 0, 2), angles=np.delete(ANGLES, 50))
    frames[50] = 0
    result = run(sinograms=frames.transpose(1, 0, 2))
    assert_right(result, "views-skipped")
    np.testing.assert_array_equal(result.volume, expected.volume)
