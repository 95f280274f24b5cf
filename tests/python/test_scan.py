"""`Scan` gives what was saved."""

import os

import numpy as np
import pytest
from scans import ANGLES, AXIS, ROWS, WIDTH, darks, flats, save_folder, save_nxtomo, save_series, views

import beamflow

VIEWS = views()


@pytest.fixture(scope="module")
def nexus(tmp_path_factory):
    more = {
        "instrument/beam/incident_energy": (25000, "eV"),
        "instrument/detector/distance": (80, "mm"),
        "instrument/detector/x_pixel_size": (6.5, "um"),
        "instrument/detector/count_time": (0.2, "s"),
    }
    parts = (2, darks()), (1, flats()), (0, VIEWS, ANGLES + 5), (1, flats(2, seed=7))
    return beamflow.Scan(save_nxtomo(tmp_path_factory.mktemp("scan") / "a.nx", *parts, more=more))


def test_a_nexus_file(nexus):
    assert nexus.shape == nexus.projections.shape == (120, ROWS, WIDTH)
    np.testing.assert_array_equal(nexus.angles, ANGLES + 5)
    for frames, saved in (nexus.darks, darks()), (nexus.flats, flats()), (nexus.flats_after, flats(2, seed=7)):
        np.testing.assert_array_equal(frames, saved)
        np.testing.assert_array_equal(frames.exposures, [0.2] * len(saved))
    geometry = nexus.geometry
    assert (geometry.energy, geometry.distance, geometry.pixel_size) == pytest.approx((25, 0.08, 6.5e-6))
    assert (geometry.source_distance, geometry.flipped_left_right, nexus.sinograms) == (None, False, None)
    assert "120 views from 5 to 183.5 degrees" in repr(nexus)


KEYS = np.s_[7, -1, :, 5:90:7, ::-3, 4:4, [9, 2, 2], ..., ANGLES > 170]
KEYS += (np.s_[:, 2], np.s_[3, ::-1, 5], np.s_[..., 8], np.s_[2, ...], np.s_[[1, 0], [3, 1]], np.s_[[5, 1], :, [2, 0]])


@pytest.mark.parametrize("key", KEYS, ids=range(len(KEYS)))
def test_frames_are_indexed_as_arrays_are(nexus, key):
    assert nexus.projections[key].shape == VIEWS[key].shape
    np.testing.assert_array_equal(nexus.projections[key], VIEWS[key])


@pytest.mark.parametrize("key", [120, (0, ROWS), (0, 0, 0, 0), (None, 1), 1.5])
def test_a_wrong_index(nexus, key):
    with pytest.raises(IndexError):
        nexus.projections[key]


def test_a_folder_with_parts_elsewhere_is_reconstructed(tmp_path):
    folder = save_folder(tmp_path / os.fsdecode(b"caf\xe9"))
    save_series(tmp_path / "other/f_%d.tif", flats(2, seed=3))
    scan = beamflow.Scan(folder, flats=tmp_path / "other", arc=178.5, endpoint=True)
    np.testing.assert_allclose(scan.angles, ANGLES)
    assert (len(scan.flats), scan.flats.exposures, scan.geometry.energy) == (2, None, None)
    np.testing.assert_array_equal(beamflow.filters.average(scan.flats).to_array()[0], flats(2, seed=3).mean(0))

    expected = beamflow.reconstruct(VIEWS, flats(2, seed=3), darks(), angles=ANGLES, axis=AXIS)
    np.testing.assert_allclose(beamflow.reconstruct(scan, axis=AXIS), expected, atol=1e-6)
    parts = scan.projections, scan.flats, scan.darks
    np.testing.assert_array_equal(beamflow.reconstruct(*parts, angles=ANGLES, axis=AXIS), expected)


def test_round_powers_of_ten_stay_numbers_and_names_stay_text(tmp_path):
    more = {"instrument/detector/x_pixel_size": (1e-8, "m")}
    path = save_nxtomo(tmp_path / 'a"1e-08.0.nx', (1, flats()), (0, VIEWS, ANGLES), more=more)
    scan = beamflow.Scan(path)
    assert scan.geometry.pixel_size == 1e-8
    np.testing.assert_array_equal(scan.projections[3], VIEWS[3])


def test_what_is_no_scan(tmp_path):
    with pytest.raises(beamflow.InputError, match="no such folder"):
        beamflow.Scan(tmp_path / "missing")
    with pytest.raises(beamflow.Error, match="projections"):
        beamflow.Scan(tmp_path)
