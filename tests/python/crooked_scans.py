"""Seeded scans of spheres and rods with exact line integrals and counting noise, on a stage with any of the faults that
Beamflow corrects. As a program it prints how well they are found: crooked_scans.py KIND FIRST END."""

import sys
from dataclasses import dataclass, field, replace

import numpy as np
from scans import run

PIXEL = 1e-4  # metres, on a detector that stands at the axis


@dataclass
class Stage:
    width: int
    rows: int
    angles: np.ndarray
    axis: float
    bodies: np.ndarray  # x, y, z, radius and attenuation, in pixels; a z of NaN makes a rod along the axis
    tilt: float = 0
    shifts: np.ndarray = None  # across and down
    source: float = np.inf
    laminography: float = 0
    counterclockwise: bool = False
    photons: float = 1e4
    lens: object = None  # gives the true column and row of each pixel
    seed: int = 0
    more: dict = field(default_factory=dict)

    def places(self, view):
        """Of the pixels, from the central ray's point and along the axis."""
        v, u = np.mgrid[: self.rows, : self.width].astype(np.float32)
        u, v = self.lens(u, v) if self.lens else (u, v)
        across, down = (0, 0) if self.shifts is None else self.shifts[:, view]
        u, v = u - np.float32(self.axis + across), v - np.float32((self.rows - 1) / 2 + down)
        cosine, sine = float(np.cos(np.radians(self.tilt))), float(np.sin(np.radians(self.tilt)))
        return u * cosine - v * sine, u * sine + v * cosine

    def integrals(self, view, u, v):
        t, lean = np.radians([self.angles[view], self.laminography])
        x, y, z, radii, values = self.bodies.T
        across = x * np.cos(t) + y * np.sin(t)
        away = (y * np.cos(t) - x * np.sin(t)) * (-1 if self.counterclockwise else 1)
        rods, z = np.isnan(z), np.nan_to_num(z)
        depth, down = away * np.cos(lean) - z * np.sin(lean), z * np.cos(lean) + away * np.sin(lean)
        sums = np.zeros(u.shape, np.float32)
        for a, b, d, r, value, rod in zip(*(list(map(float, c)) for c in (across, down, depth, radii, values, rods))):
            scale = 1 + d / self.source
            rows = np.flatnonzero(rod or abs(v[:, self.width // 2] - b / scale) < self.reach(r, scale))
            rows = slice(None) if rod else slice(rows.min(initial=self.rows), rows.max(initial=0) + 1)
            columns = np.flatnonzero(abs(u[self.rows // 2] - a / scale) < self.reach(r, scale))
            box = rows, slice(columns.min(initial=self.width), columns.max(initial=0) + 1)
            # From the body to where the ray crosses its depth, less the part along the ray.
            p, q, su, sv = u[box] * scale - a, v[box] * scale - b, u[box] / self.source, v[box] / self.source
            if rod:
                missed, slant = p * p / (1 + su * su), np.sqrt(1 + sv * sv / (1 + su * su))
            else:
                missed, slant = p * p + q * q - (p * su + q * sv) ** 2 / (1 + su * su + sv * sv), 1
            # A pixel's mean over its width, to first order: edges are no sharper than a detector's.
            inside = np.maximum(r * r - missed + r / 2, 0) ** 1.5 - np.maximum(r * r - missed - r / 2, 0) ** 1.5
            sums[box] += 2 * value * slant * inside / (1.5 * r)
        return sums

    def reach(self, radius, scale):
        slack = abs(np.radians(self.tilt)) * max(self.width, self.rows) + (8 if self.lens else 2)
        return 1.2 * radius / scale + slack

    def frames(self):
        """Projections, flats and darks."""
        random = np.random.default_rng(self.seed)
        fixed = self.places(0)
        views = np.empty((len(self.angles) + 10, self.rows, self.width), np.float32)
        for i, view in enumerate(views):
            view[:] = self.photons
            if i < len(self.angles):
                view *= np.exp(-self.integrals(i, *(fixed if self.shifts is None else self.places(i))))
            view += np.sqrt(view) * random.standard_normal(view.shape, np.float32)
        return views[:-10], views[-10:], np.zeros((1, self.rows, self.width), np.float32)

    def options(self):
        options = {"angles": self.angles, "axis": "auto"} | self.more
        if self.laminography:
            options["laminography"] = self.laminography
        if np.isfinite(self.source):
            options |= {"source_distance": self.source * PIXEL, "distance": 0, "pixel_size": PIXEL}
        if self.counterclockwise:
            options["counterclockwise"] = True
        return options

    def reconstruct(self, frames=None, **options):
        """Two slices in the middle, unless `rows` says otherwise."""
        rows = {"rows": f"{self.rows // 2}:{self.rows // 2 + 2}"}
        return run(*(self.frames() if frames is None else frames), **self.options() | rows | options)

    def steady(self):
        return replace(self, tilt=0, shifts=None, lens=None)

    def truth(self, row, size):
        """A slice: the mean of 4 x 4 points a pixel."""
        x = (np.arange(4 * size) + 0.5) / 4 - size / 2
        z = row - (self.rows - 1) / 2
        fine = sum(
            value * ((x - a) ** 2 + (x[:, None] + b) ** 2 + np.nan_to_num(z - c) ** 2 < r * r)
            for a, b, c, r, value in self.bodies
        )
        return fine.reshape(size, 4, size, 4).mean((1, 3))


def grains(random, count, radius, height, size, value):
    """Spheres within a cylinder."""
    r, t = radius * np.sqrt(random.random(count)), random.uniform(0, 2 * np.pi, count)
    z, radii = random.uniform(-height, height, count), size * random.uniform(0.5, 1.5, count)
    return np.stack([r * np.cos(t), r * np.sin(t), z, radii, value * random.uniform(0.4, 1, count)], 1)


def sample(random, radius, rows, count=40):
    """Grains, in a rod two times out of three. It is taller than the detector."""
    bodies = grains(random, count, 0.8 * radius, 0.6 * rows, radius / 12, 2 / radius)
    rod = [*random.uniform(-0.05, 0.05, 2) * radius, np.nan, 0.93 * radius, 0.4 / radius]
    return np.vstack([rod, bodies]) if random.random() < 2 / 3 else bodies


def place_terms(angles):
    return np.stack([np.ones(len(angles)), np.cos(np.radians(angles)), np.sin(np.radians(angles))], 1)


def visible(shifts, angles):
    """Less what no view can tell: the axis, and the sample's place."""
    terms = place_terms(angles)
    return np.array(
        [shifts[0] - terms @ np.linalg.lstsq(terms, shifts[0], rcond=None)[0], shifts[1] - shifts[1].mean()]
    )


def shaking(random, angles, rms=2):
    """Jitter, a random walk, or both."""
    jitter, walk = random.normal(size=(2, 2, len(angles)))
    share = random.choice([0, 0.5, 0.95])
    walk = visible(walk.cumsum(1), angles)
    shifts = visible((1 - share) * jitter + share * walk / walk.std(1, keepdims=True), angles)
    return shifts * rms / shifts.std(1, keepdims=True)


def arc_of(random, views, arcs):
    return random.uniform(0, 360) + np.arange(views) * random.choice(arcs) / views


def tilted(seed, width=128, rows=256, views=120):
    random = np.random.default_rng(seed)
    radius = width * random.choice([0.36, 0.36, 0.6])
    tilt = random.uniform(-1, 1) * random.choice([0.5, 2])
    axis = (width - 1) / 2 + random.uniform(-3, 3)
    bodies = sample(random, radius, rows, 60)
    return Stage(width, rows, arc_of(random, views, [180, 180, 360]), axis, bodies, tilt=tilt, seed=seed)


def shaken(seed, width=128, rows=48, views=150, radius=0.36):
    random = np.random.default_rng(seed)
    angles, axis = arc_of(random, views, [180, 180, 360]), (width - 1) / 2 + random.uniform(-3, 3)
    bodies = sample(random, radius * width, rows, int(40 * radius / 0.36))
    return Stage(width, rows, angles, axis, bodies, shifts=shaking(random, angles), seed=seed)


def cone(seed, width=128, rows=96, views=120, arc=360, shifted=False):
    random = np.random.default_rng(seed)
    offset = random.choice([-1, 1]) * random.uniform(0.25, 0.36) * width if shifted else random.uniform(-5, 5)
    radius = 0.85 * (width / 2 + abs(offset)) if shifted else 0.4 * width
    angles = random.uniform(0, 360) + np.arange(views) * arc / views
    stage = Stage(width, rows, angles, (width - 1) / 2 + offset, sample(random, radius, 0.8 * rows), seed=seed)
    stage.source, stage.tilt = width * random.uniform(2.5, 8), random.uniform(-2, 2)
    stage.counterclockwise, stage.more = random.random() < 0.5, {"half_acquisition": bool(shifted)}
    return stage


def plate(seed, width=128, rows=96, views=120):
    """Grains in a layer, which reaches beyond the detector every other time."""
    random = np.random.default_rng(seed)
    radius, count = (0.4 * width, 30) if random.random() < 0.5 else (1.1 * width, 150)
    bodies = grains(random, count, radius, width / 20, width / 32, 6 / width)
    stage = Stage(
        width, rows, arc_of(random, views, [360]), (width - 1) / 2 + random.uniform(-12, 12), bodies, seed=seed
    )
    stage.laminography = random.choice([-1, 1]) * random.uniform(15, 50)
    stage.source, stage.counterclockwise = random.choice([np.inf, np.inf, 5 * width]), random.random() < 0.5
    return stage


def slice_error(stage, result):
    """Within the circle that all views see, relative to the truth's own size."""
    volume, size = result.report["volume"], result.volume.shape[-1]
    truth = np.array([stage.truth(volume["first_slice"] + i, size) for i in range(len(result.volume))])
    x = np.arange(size) - (size - 1) / 2
    inside = np.hypot(x, x[:, None]) < 0.44 * size
    per_pixel = 100 * volume["voxel_size"] if volume["voxel_size"] else 1
    return np.linalg.norm((result.volume * per_pixel - truth)[:, inside]) / np.linalg.norm(truth[:, inside])


def found_shifts(result):
    return np.array([result.report["geometry"]["shifts"][side] for side in ("across", "down")])


def shift_errors(stage, result):
    return visible(found_shifts(result) - stage.shifts, stage.angles).std(1)


def main(kind, first, end, *sizes):
    make = {"tilted": tilted, "shaken": shaken, "cone": cone, "plate": plate}[kind]
    for seed in range(int(first), int(end)):
        stage = make(seed, **{name: float(v) if "." in v else int(v) for name, v in (s.split("=") for s in sizes)})
        result = stage.reconstruct(**{"align": True} if kind == "shaken" else {"tilt": "auto"})
        report = result.report
        line = f"{seed}: axis off by {report['axis'] - stage.axis:+.3f} +- {report['axis_uncertainty']:.3f}"
        if kind == "shaken":
            stated = [report["geometry"]["shifts"][f"{side}_uncertainty"] or np.inf for side in ("across", "down")]
            line += f", shifts by {shift_errors(stage, result).round(3)} +- {np.round(stated, 3)}"
        else:
            line += f", tilt by {report['tilt'] - stage.tilt:+.4f} +- {report['tilt_uncertainty']:.4f}"
        print(line, *result.codes, flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
