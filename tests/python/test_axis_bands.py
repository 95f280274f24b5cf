"""The search for the axis averages its bands on the host. It must find what it finds after the graph's own filters."""

import json
import os
import subprocess
from dataclasses import dataclass, field

import numpy as np
import pytest
from axis_population import make_scan
from scans import DARK, save_nxtomo

import beamflow

ROWS = 50  # Twelve bands, and two rows left over.
# Shifts of 0 change no value, but only the filters straighten views.
BY_FILTERS = "--shifts=none.txt"


@dataclass
class Shots:
    """Floats, until they are saved."""

    views: np.ndarray
    flats: np.ndarray
    darks: np.ndarray
    sample: type = np.uint16
    later_flats: np.ndarray | None = None
    more: dict = field(default_factory=dict)
    options: dict = field(default_factory=dict)

    def dim(self, where, factor):
        for frames in (self.views, self.flats):
            frames[where] = DARK + factor * (frames[where] - DARK)


def sound(shots, rng):
    pass


def dead_pixels(shots, rng):
    """Also at the edges, and on both sides of the level at which a pixel counts as dead."""
    weak = rng.uniform(size=shots.flats.shape[1:]) < 0.03
    weak[::3, [0, 1, -1]] = True
    shots.dim(np.s_[:, weak], rng.uniform(0, 0.04, weak.sum()))


def masked_gaps(shots, rng):
    first = rng.integers(20, 60)
    for frames in (shots.views, shots.flats, shots.darks):
        frames[:, 20:23] = frames[:, :, first : first + 9] = 65535


def a_wide_gap(shots, rng):
    first = rng.integers(20, 50)
    shots.views[:, 10:30, first : first + 45] = 65535


def samples_without_a_logarithm(shots, rng):
    shots.sample = np.float32
    odd = rng.uniform(size=shots.views.shape) < 0.01
    shots.views[odd] = rng.choice([np.nan, np.inf, 0, DARK], odd.sum())


def slits(shots, rng):
    for where in (np.s_[:, :6], np.s_[:, -3:], np.s_[:, :, :9], np.s_[:, :, -5:]):
        shots.dim(where, 0)


def slits_and_padding_with_zeros(shots, rng):
    slits(shots, rng)
    shots.options = {"padding": "zero", "columns": "3:124"}


def some_columns_and_views(shots, rng):
    shots.views[[2, -3]] = DARK
    shots.options = {"columns": "7:125"}


def no_darks(shots, rng):
    shots.darks = shots.darks[:0]


def a_flat_without_beam(shots, rng):
    shots.flats[3] = DARK


def two_sets_of_flats(shots, rng):
    shots.later_flats = shots.flats * np.linspace(0.9, 1.05, shots.flats.shape[2])


def unequal_exposures(shots, rng):
    times = rng.choice([1, 0.7], len(shots.views))
    shots.views = DARK + (shots.views - DARK) * times[:, None, None]
    shots.more = {"instrument/detector/count_time": (np.r_[np.ones(len(shots.darks) + len(shots.flats)), times], "s")}


TRAITS = [
    sound,
    dead_pixels,
    masked_gaps,
    a_wide_gap,
    samples_without_a_logarithm,
    slits,
    slits_and_padding_with_zeros,
    some_columns_and_views,
    no_darks,
    a_flat_without_beam,
    two_sets_of_flats,
    unequal_exposures,
]


def save_scan(folder, trait, seed):
    """Returns its options."""
    scan, rng = make_scan(seed, [128], [ROWS]), np.random.default_rng(seed)
    darks = rng.poisson(DARK, (3, ROWS, 128)).astype(float)
    shots = Shots(scan.projections + float(DARK), scan.flats + float(DARK), darks)
    trait(shots, rng)
    parts = [(2, shots.darks), (1, shots.flats), (0, shots.views), (1, shots.later_flats)]
    parts = [(key, frames.astype(shots.sample), scan.angles) for key, frames in parts if frames is not None]
    save_nxtomo(folder / "scan.nx", *parts, more=shots.more)
    np.savetxt(folder / "none.txt", np.zeros((len(scan.angles), 2)))
    return shots.options


def reconstruct(folder, options, *more, **environment):
    words = [f"--{name}={value}" for name, value in options.items()]
    command = ["beamflow", "reconstruct", "scan.nx", "--output=out", "--method=direct", *words, *more]
    environment = os.environ | environment
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, check=False)


def estimates(folder, options, *more):
    done = reconstruct(folder, options, "--rows=25:26", "--region=0,0,8,8", "--overwrite", *more)
    assert done.returncode == 0, done.stderr
    found = json.loads((folder / "out/report.json").read_text())["axis_estimates"]
    return {"mirror": found["mirror"], "wedge": found["wedge"]}


@pytest.mark.parametrize("trait", TRAITS, ids=lambda trait: trait.__name__)
@pytest.mark.parametrize("seed", range(3))
def test_the_estimates_are_those_after_the_filters(tmp_path, trait, seed):
    options = save_scan(tmp_path, trait, 100 * seed + TRAITS.index(trait))
    expected = estimates(tmp_path, options, BY_FILTERS)
    assert expected["mirror"]
    assert estimates(tmp_path, options) == pytest.approx(expected, abs=3e-4)


def finds_the_axis_without_a_device(folder, options, *more):
    drivers = folder / "no-drivers"
    drivers.mkdir()
    return "axis: " in reconstruct(folder, options, "--dump=graph.json", *more, OCL_ICD_VENDORS=str(drivers)).stdout


@pytest.mark.parametrize("trait", TRAITS, ids=lambda trait: trait.__name__)
def test_only_a_wide_gap_needs_a_device(tmp_path, trait):
    assert finds_the_axis_without_a_device(tmp_path, save_scan(tmp_path, trait, 1)) == (trait is not a_wide_gap)


def test_straightened_views_need_a_device(tmp_path):
    assert not finds_the_axis_without_a_device(tmp_path, save_scan(tmp_path, sound, 1), BY_FILTERS)


@pytest.mark.parametrize("darks, cause", [(DARK + 500, "swapped"), (DARK, "the same frames")])
def test_flats_without_a_beam_are_named_and_not_the_axis(darks, cause):
    scan = make_scan(1, [128], [ROWS])
    references = [np.full_like(scan.flats, level) for level in (DARK, darks)]
    with pytest.raises(beamflow.Error, match=cause):
        beamflow.reconstruct(scan.projections + DARK, *references, angles=scan.angles)
