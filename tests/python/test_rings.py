"""Rings and zingers: what removes them, and when the check advises that."""

import numpy as np
import pytest
from axis_population import chords
from rings_population import (
    LEAST_NARROW,
    LEAST_SOFT,
    MOST_DRIFT,
    Phantom,
    advice_for,
    make_phantom,
    narrow_stripes,
    raw_scan,
    reconstruct,
    try_phantom,
)
from scans import ANGLES, DISCS, counts, darks, flats, integrals, run, views

SMALL = (160, 200, 256)


def sixty_discs(arc):
    j = np.arange(60)
    out, turn, sizes = 0.8 * np.sqrt((j + 0.5) / 60), 2.399963 * j, 0.015 + 0.045 * (j * 2**0.5 % 1)
    discs = zip(128 * out * np.cos(turn), 128 * out * np.sin(turn), 128 * sizes, np.resize([-1, 0.5, -0.25, 0.1], 60))
    shapes, angles = [(0, 0, 115.2, 1), *discs], np.arange(402) * arc / 402
    exact = np.mean([chords(np.arange(256) - 127.5 + u, np.radians(angles), shapes) for u in (-1 / 3, 0, 1 / 3)], 0)
    return Phantom("sixty discs", 127.5, angles, shapes, 1 / 128, exact / 128, 1e5)


def assert_removed(outcomes):
    assert np.mean([one.narrow for one in outcomes]) >= LEAST_NARROW, outcomes
    assert np.mean([one.soft for one in outcomes]) >= LEAST_SOFT, outcomes
    assert np.quantile([one.drift for one in outcomes], 0.9) <= MOST_DRIFT, outcomes


def test_a_population_of_phantoms():
    assert_removed([try_phantom(make_phantom(seed, [256]), seed) for seed in range(28)])


@pytest.mark.parametrize("arc", [180, 360])
def test_a_disc_on_the_axis_with_sixty_inserts(arc):
    assert_removed([try_phantom(sixty_discs(arc), seed) for seed in range(4)])


@pytest.mark.parametrize(
    "geometry", [{"source_distance": 0.3, "distance": 0.3, "pixel_size": 2e-3}, {"laminography": 20}]
)
def test_other_beams(geometry):
    """The stripes' rings are linear in them, so any views will do."""
    clean = integrals(np.arange(180) * 2, rows=12)
    stripes = np.zeros(clean.shape[1:])
    stripes[:, [20, 31, 32, 60]] = 0.05
    options = {"arc": 360, "axis": 46.5, "no_log": True} | geometry
    plain, striped = reconstruct(clean, **options), reconstruct(clean + stripes, **options)
    left = np.linalg.norm(reconstruct(clean + stripes, rings="auto", **options) - plain)
    assert left < (1 - LEAST_NARROW) * np.linalg.norm(striped - plain)


@pytest.mark.parametrize("method", ["auto", "vo", "wavelet", "mean"])
def test_every_method_reports_its_change(method):
    transmission = np.exp(-integrals())
    transmission[..., [25, 58]] *= 0.9
    scan = counts(transmission), flats(), darks()
    plain, treated = run(*scan), run(*scan, rings=method)
    change = np.linalg.norm(treated.volume - plain.volume) / np.linalg.norm(plain.volume)
    assert plain.report["ring_change"] is None
    assert treated.report["ring_change"] == pytest.approx(change, rel=0.25)
    assert treated.codes == []


def test_vo_warns_where_it_draws_arcs_through_a_pin():
    scan = views(discs=[(-9, 6, 7, 0.15)]), flats(), darks()
    assert "--rings auto" in run(*scan, rings="vo").said("rings-overcorrected")
    assert run(*scan, rings="auto").report["ring_change"] < 0.06


def test_auto_leaves_sound_scans_alone_and_mends_striped_ones():
    """Stripes may be lost in the noise of a single dim flat."""
    missed = []
    for seed in range(14):
        phantom, rng = make_phantom(seed, SMALL), np.random.default_rng([seed, 2])
        assert advice_for(phantom, raw_scan(phantom, rng)) == [], phantom.name
        striped = raw_scan(phantom, rng, gain=np.exp(-narrow_stripes(rng, phantom)))
        missed += [phantom.name] * ("--rings auto" not in advice_for(phantom, striped))
    assert len(missed) <= 2, missed


@pytest.mark.parametrize("size", [(1, 1), (4, 4), (6, 9), (2, 14)])
def test_bright_spots_in_one_view_go(size):
    clean, references = views(rows=16), (flats(rows=16), darks(rows=16))
    spotted = clean.copy()
    for view, column in (0, 30), (17, 4), (40, 44), (63, 60), (90, 20), (len(ANGLES) - 1, 70):
        spotted[view, 5 : 5 + size[0], column : column + size[1]] += 15000
    plain = run(clean, *references).volume
    spoilt, mended = run(spotted, *references).volume, run(spotted, *references, zingers=True, flat_average="mean")
    assert np.linalg.norm(mended.volume - plain) < 0.1 * np.linalg.norm(spoilt - plain)
    assert mended.report["counts"]["zingers"] == 6 * size[0] * size[1]


def test_a_pore_that_moves_is_no_zinger():
    scan = views(rows=16, discs=[DISCS[0], (25, 5, 3, -0.01), (-20, 12, 2.5, 0.2)]), flats(rows=16), darks(rows=16)
    assert run(*scan, zingers=True).report["counts"]["zingers"] == 0
