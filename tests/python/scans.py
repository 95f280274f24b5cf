"""A small scan with exact line integrals, saved as beamlines do, and what `reconstruct` makes of it."""

import tempfile
import warnings
from dataclasses import dataclass
from pathlib import Path

import h5py
import numpy as np
import tifffile

import beamflow

WIDTH, ROWS, AXIS, BEAM, DARK = 96, 4, 46.5, 20000, 100
ANGLES = np.arange(120) * 1.5
# x, y, radius and attenuation per pixel.
DISCS = [(3, -2, 34, 0.01), (14, 8, 7, 0.02), (-12, -10, 5, -0.01), (-6, 17, 4, 0.03)]


def integrals(angles=ANGLES, rows=ROWS, axis=AXIS, discs=DISCS, width=WIDTH):
    """As (view, row, column). The sample is a tenth denser in the last row than in the first."""
    t = np.radians(angles)[:, None, None]
    u = (np.arange(width) - axis)[:, None] + np.array([-1, 0, 1]) / 3
    chords = sum(
        2 * v * np.sqrt(np.maximum(r**2 - (u - x * np.cos(t) - y * np.sin(t)) ** 2, 0)) for x, y, r, v in discs
    )
    return chords.mean(-1)[:, None] * np.linspace(1, 1.1, rows)[:, None]


def counts(transmission, seed=0):
    return (DARK + np.random.default_rng(seed).poisson(BEAM * np.asarray(transmission))).astype(np.uint16)


def views(angles=ANGLES, **sample):
    return counts(np.exp(-integrals(angles, **sample)))


def flats(number=5, rows=ROWS, seed=1):
    return counts(np.ones((number, rows, WIDTH)), seed)


def darks(number=3, rows=ROWS):
    return counts(np.full((number, rows, WIDTH), 1e-4), 2) - 2


def error_of(volume):
    """The greatest error in the mean of a disc's core, as a share of the largest disc's attenuation."""
    middle = (volume.shape[-1] - 1) / 2
    y, x = np.mgrid[: volume.shape[-1], : volume.shape[-1]] - middle
    density = np.linspace(1, 1.1, len(volume))
    cores = [(-18, 4, 8, 0), (14, -18, 8, 0), *DISCS[1:]]
    means = [volume[:, np.hypot(x - a, -y - b) < r - 2].mean(1) / density - value for a, b, r, value in cores]
    return abs(np.array(means) / DISCS[0][3] - 1).max()


@dataclass
class Result:
    volume: np.ndarray
    report: dict

    @property
    def codes(self):
        return self.report["warning_codes"]

    def said(self, code):
        return " ".join(text for text, own in zip(self.report["warnings"], self.codes) if own == code)


def run(*data, **options):
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        options = {"axis": AXIS, "method": "direct"} | options
        _, report = beamflow.reconstruct(*data, output=folder, return_report=True, **options)
        return Result(np.array([tifffile.imread(path) for path in sorted(Path(folder).glob("slice_*"))]), report)


def assert_right(result, *codes, within=0.04):
    assert result.codes == list(codes), result.report["warnings"]
    assert error_of(result.volume) < within


def save_series(pattern, frames, numbers=None):
    for number, frame in zip(range(len(frames)) if numbers is None else numbers, frames):
        path = Path(str(pattern) % number)
        path.parent.mkdir(parents=True, exist_ok=True)
        tifffile.imwrite(path, frame)


def save_folder(folder, projections=None):
    save_series(folder / "radios/p_%04d.tif", views() if projections is None else projections)
    save_series(folder / "flats/f_%04d.tif", flats())
    save_series(folder / "darks/d_%04d.tif", darks())
    return folder


def save_values(path, values):
    """Adds datasets to a file. A pair is a value and its unit."""
    with h5py.File(path, "a") as file:
        for name, value in values.items():
            file[name] = value[0] if isinstance(value, tuple) else value
            if isinstance(value, tuple):
                file[name].attrs["units"] = value[1]
    return path


def save_nxtomo(path, *parts, more=None):
    """Each part is an image key, its frames and, for projections, their angles. `more` lies within the entry."""
    angles = [part[2] if part[0] == 0 else np.zeros(len(part[1])) for part in parts]
    values = {
        "definition": "NXtomo",
        "instrument/detector/data": np.concatenate([part[1] for part in parts]),
        "instrument/detector/image_key": np.concatenate([[part[0]] * len(part[1]) for part in parts]),
        "sample/rotation_angle": (np.concatenate(angles), "degree"),
    }
    return save_values(path, {f"entry/{name}": value for name, value in (values | (more or {})).items()})
