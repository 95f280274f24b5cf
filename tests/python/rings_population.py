"""Seeded phantoms with exact line integrals and planted stripes, and how `--rings auto` and the check fare on them.

build/uninstalled python3 tests/python/rings_population.py rings|sound FIRST END [WIDTH...] tries those seeds.
"""

import sys
import tempfile
import warnings
from dataclasses import dataclass

import numpy as np
from axis_population import GOLDEN, chords, scatter

import beamflow

KINDS = ("cylinder", "centred cylinder", "centred tube", "tube", "foam", "plate", "wide")
WIDTHS = (160, 200, 255, 256, 320, 401, 512)
LEAST_NARROW, LEAST_SOFT, MOST_DRIFT = 0.85, 0.7, 0.01


@dataclass
class Phantom:
    name: str
    axis: float
    angles: np.ndarray
    shapes: list
    unit: float  # the attenuation of a value of 1
    integrals: np.ndarray
    photons: float

    @property
    def width(self):
        return self.integrals.shape[1]

    @property
    def room(self):
        return min(self.axis, self.width - 1 - self.axis)

    def sinogram(self, rng):
        """Attenuation, with the noise of the photons."""
        if not np.isfinite(self.photons):
            return self.integrals
        return -np.log(rng.poisson(self.photons * np.exp(-self.integrals)) / self.photons)


def shapes_of(rng, kind, room):
    radius = room * rng.uniform(*((1.3, 2) if kind == "wide" else (0.55, 0.9)))
    out = 0 if "centred" in kind else (0.3 * room if kind == "wide" else 0.95 * room - radius) * rng.uniform()
    angle = rng.uniform(0, 2 * np.pi)
    x, y = out * np.cos(angle), out * np.sin(angle)
    if kind == "plate":
        return [(x, y, 1.8 * radius, radius * rng.uniform(0.2, 0.6), rng.uniform(0, np.pi), 1)]
    if "tube" in kind:
        bore = radius * rng.uniform(0.7, 0.93)
        grains = scatter(rng, rng.integers(0, 8), x, y, bore, (0.05 * bore, 0.25 * bore), (-0.2, 0.3, 1))
        return [(x, y, radius, 1), (x, y, bore, rng.uniform(-0.7, -0.4)), *grains]
    count, sizes, values = {
        "foam": (100, (0.02 * radius, 0.1 * radius), (-1,)),
        "wide": (60, (0.03 * room, 0.15 * room), (-1, -0.5, 1)),
    }.get(kind, (rng.integers(0, 12), (0.04 * radius, 0.3 * radius), (-1, -0.5, 0.25, 0.5, 2)))
    return [(x, y, radius, 1), *scatter(rng, count, x, y, radius, sizes, values)]


def make_phantom(seed, widths=WIDTHS):
    rng = np.random.default_rng(seed)
    kind, width = KINDS[seed % len(KINDS)], rng.choice(widths)
    turn = rng.choice(["half", "closed", "full", "golden"], p=[0.5, 0.1, 0.3, 0.1])
    views = int(width * rng.uniform(0.7, 1.4))
    step = {"half": 180 / views, "closed": 180 / (views - 1), "full": 360 / views, "golden": GOLDEN}[turn]
    angles = rng.choice([0, rng.uniform(-180, 180)]) + rng.choice([-1, 1]) * step * np.arange(views)
    axis = (width - 1) / 2 + rng.choice([0, 1, 1]) * width * rng.uniform(-0.08, 0.08)
    shapes = shapes_of(rng, kind, min(axis, width - 1 - axis))
    parts = ((0,), (-1 / 3, 0, 1 / 3), (-1 / 3, 0, 1 / 3))[rng.integers(3)]
    integrals = np.mean([chords(np.arange(width) - axis + part, np.radians(angles), shapes) for part in parts], 0)
    unit = rng.uniform(0.5, 2) / integrals.max()
    photons = np.inf if rng.uniform() < 0.15 else round(10 ** rng.uniform(3.5, 5))
    name = f"{seed}: {kind}, {turn} {views} x {width}, {photons} photons"
    return Phantom(name, axis, angles, shapes, unit, unit * integrals, photons)


def narrow_stripes(rng, phantom):
    """One in every 20 columns or so, 1 to 3 columns wide, of 2 to 10 %."""
    stripes = np.zeros(phantom.width)
    for column in rng.integers(0, phantom.width, phantom.width // 20):
        stripes[column : column + rng.choice([1, 1, 2, 3])] = rng.choice([-1, 1]) * rng.uniform(0.02, 0.1)
    return stripes


def soft_stripes(rng, phantom):
    """Four Gaussians of 3 to 8 %, whose widths at half height are 7 to 19 columns, and more beyond 512."""
    places = phantom.axis + phantom.room * rng.uniform(-0.95, 0.95, (4, 1))
    sigmas = rng.uniform(3, 8, (4, 1)) * rng.uniform(1, max(phantom.width / 512, 1))
    heights = rng.choice([-1, 1], (4, 1)) * rng.uniform(0.03, 0.08, (4, 1))
    return np.sum(heights * np.exp(-0.5 * ((np.arange(phantom.width) - places) / sigmas) ** 2), 0)


def reconstruct(*scan, **options):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return beamflow.reconstruct(*scan, **options)


def coordinates(width):
    rows, columns = np.indices((width, width)) - (width - 1) / 2
    return columns, -rows


def regions_of(phantom):
    """A mask and the attenuation for each part of the sample that is no void, two pixels from its edges."""
    x, y = coordinates(phantom.width)
    if len(phantom.shapes[0]) > 4:
        x0, y0, _, thickness, *_ = phantom.shapes[0]
        return [(np.hypot(x - x0, y - y0) < thickness / 2 - 2, phantom.unit)]
    free, regions = np.hypot(x, y) < phantom.room - 2, []
    for i, (x0, y0, radius, _) in reversed(list(enumerate(phantom.shapes))):
        distance = np.hypot(x - x0, y - y0)
        value = sum(disc[3] for disc in phantom.shapes[: i + 1] if np.hypot(x0 - disc[0], y0 - disc[1]) < disc[2])
        region = free & (distance < radius - 2)
        free &= distance > radius + 2
        if value > 0 and region.sum() >= 100:
            regions.append((region, value * phantom.unit))
    return regions


@dataclass
class Outcome:
    name: str
    narrow: float  # the shares of the slice's error that are removed
    soft: float
    drift: float  # the largest change of a region's mean over its attenuation, without stripes


def try_phantom(phantom, seed):
    rng = np.random.default_rng([seed, 1])
    clean = phantom.sinogram(rng)
    rows = np.stack([clean, clean + narrow_stripes(rng, phantom), clean + soft_stripes(rng, phantom)], 1)
    options = {"angles": phantom.angles, "axis": phantom.axis, "no_log": True}
    plain, treated = reconstruct(rows, **options), reconstruct(rows, rings="auto", **options)
    seen = np.hypot(*coordinates(phantom.width)) < phantom.room
    left = [np.linalg.norm((treated[i] - plain[0])[seen]) / np.linalg.norm((plain[i] - plain[0])[seen]) for i in (1, 2)]
    drift = max(abs((treated[0] - plain[0])[region].mean()) / value for region, value in regions_of(phantom))
    return Outcome(phantom.name, 1 - left[0], 1 - left[1], drift)


def raw_scan(phantom, rng, rows=4, gain=1):
    """Projections, flats and a dark. The projections alone have the gain, as if it had changed since the flats."""
    beam = min(phantom.photons, 1e5) * rng.uniform(0.8, 1, (rows, phantom.width))
    count = rng.poisson if np.isfinite(phantom.photons) else np.rint
    projections = count(np.exp(-phantom.integrals)[:, None] * beam * gain)
    flats = count(np.broadcast_to(beam, (rng.choice([1, 5, 20]), *beam.shape)))
    return projections.astype(np.float32), flats.astype(np.float32), np.zeros((1, *beam.shape), np.float32)


def advice_for(phantom, scan):
    """The options that `--auto` applies."""
    options = {"angles": phantom.angles, "axis": phantom.axis, "rows": "0:1", "region": "0,0,8,8", "method": "direct"}
    with tempfile.TemporaryDirectory() as folder:
        _, report = reconstruct(*scan, auto=True, output=folder, return_report=True, **options)
    return [advice["option"] for advice in report["advice"]]


def survey_rings(seeds, widths):
    outcomes = []
    for seed in seeds:
        outcomes.append(one := try_phantom(make_phantom(seed, widths), seed))
        if one.narrow < LEAST_NARROW or one.soft < LEAST_SOFT or one.drift > MOST_DRIFT:
            print(f"{one.name}: narrow {one.narrow:.2f}, soft {one.soft:.2f}, drift {one.drift:.4f}", flush=True)
    narrow, soft, drift = np.array([(one.narrow, one.soft, one.drift) for one in outcomes]).T
    for name, values, least in ("narrow", narrow, LEAST_NARROW), ("soft", soft, LEAST_SOFT):
        print(f"{name}: mean {values.mean():.3f}, median {np.median(values):.3f}, {sum(values < least)} under {least}")
    print(f"drift: median {np.median(drift):.4f}, worst {drift.max():.4f}, {sum(drift > MOST_DRIFT)} over {MOST_DRIFT}")
    return narrow.mean() < LEAST_NARROW or soft.mean() < LEAST_SOFT or np.quantile(drift, 0.9) > MOST_DRIFT


def survey_sound(seeds, widths):
    advised = 0
    for seed in seeds:
        phantom = make_phantom(seed, widths)
        if advice := advice_for(phantom, raw_scan(phantom, np.random.default_rng([seed, 2]))):
            print(f"{phantom.name}: {advice}", flush=True)
            advised += 1
    print(f"--auto changed {advised} of {len(seeds)} sound scans")
    return advised > 0


def main():
    first, end, *widths = map(int, sys.argv[2:])
    return int({"rings": survey_rings, "sound": survey_sound}[sys.argv[1]](range(first, end), widths or WIDTHS))


if __name__ == "__main__":
    sys.exit(main())
