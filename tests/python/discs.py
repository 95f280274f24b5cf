"""Phantoms of discs on [-1, 1]^2, with exact line integrals."""

import numpy as np
from balls import fine

# Views, arc and photons, and the greatest error of `tv` on the reference phantom.
CASES = {"few views": (50, 180, 1e5, 0.026), "low dose": (402, 180, 1e3, 0.050), "wedge": (268, 120, 1e5, 0.046)}


def reference():
    """As x, y, radius and value."""
    j = np.arange(60)
    distance, angle = 0.8 * np.sqrt((j + 0.5) / 60), 2.399963 * j
    radius, value = 0.015 + 0.045 * (j * np.sqrt(2) % 1), np.array([-1, 0.5, -0.25, 0.1])[j % 4]
    return [(0, 0, 0.9, 1), *zip(distance * np.cos(angle), distance * np.sin(angle), radius, value)]


def random(seed):
    """A body off the axis, with holes and grains that do not overlap."""
    rng = np.random.default_rng(seed)
    (x, y), body, value = rng.uniform(-0.1, 0.1, 2), rng.uniform(0.55, 0.8), rng.uniform(0.4, 1.5)
    discs = []
    while len(discs) < 20:
        (a, b), r = rng.uniform(-body, body, 2), rng.uniform(0.03, 0.12)
        if np.hypot(a, b) + r < body and all(np.hypot(x + a - c, y + b - d) > r + s for c, d, s, _ in discs):
            discs.append((x + a, y + b, r, value * rng.choice([-1, -0.4, 0.3, 1])))
    return [(x, y, body, value), *discs]


def image(discs, size):
    x = fine(size, (size - 1) / 2, 8) * 2 / size
    result = np.zeros((len(x), len(x)), np.float32)
    for a, b, r, value in discs:
        rows, columns = abs(-x - b) < r, abs(x - a) < r
        result[np.ix_(rows, columns)] += value * (np.hypot(x[columns] - a, -x[rows, None] - b) < r)
    return result.reshape(size, 8, size, 8).mean((1, 3))


def sinogram(discs, angles, columns, size=None, axis=None):
    """The mean over each column, of which `size` span the square."""
    pixel, t = 2 / (size or columns), np.radians(angles)[:, None]
    edges = (np.arange(columns + 1) - 0.5 - ((columns - 1) / 2 if axis is None else axis)) * pixel
    area = 0
    for x, y, r, value in discs:
        s = np.clip((edges - x * np.cos(t) - y * np.sin(t)) / r, -1, 1)
        area = area + value * r**2 * (s * np.sqrt(1 - s**2) + np.arcsin(s))
    return np.diff(area) / pixel


def counts(integrals, photons, seed=0):
    return np.random.default_rng(seed).poisson(photons * np.exp(-integrals)).astype(np.float32)


def error(got, truth):
    """The RMS within the unit circle, of a slice in attenuation per pixel."""
    x = fine(len(truth), (len(truth) - 1) / 2, 1) * 2 / len(truth)
    return float(np.sqrt(np.mean((got * len(truth) / 2 - truth)[np.hypot(x, x[:, None]) <= 1] ** 2)))
