"""Balls in any beam: their exact line integrals, and their mean over each voxel. Lengths are detector pixels."""

import numpy as np

# x, y, z, radius and attenuation, in units of the first ball's radius.
BALLS = [(0.03, -0.02, 0, 1, 1), (0.4, 0.3, 0.1, 0.25, 1), (-0.35, -0.3, -0.2, 0.3, -0.6), (-0.2, 0.5, 0, 0.15, 0.5)]


def scaled(radius, attenuation=1.0):
    return [(x * radius, y * radius, z * radius, r * radius, v * attenuation) for x, y, z, r, v in BALLS]


def fine(count, centre, points):
    """Places within each of `count` pixels."""
    return (np.arange(count * points) + 0.5) / points - 0.5 - centre


def projections(balls, angles, columns, rows, points=3, **beam):
    """As (view, row, column). `beam` has the properties of the projectors."""
    distance, tilt = beam.get("source_to_detector") or 1e9, np.radians(beam.get("tilt", 0))
    sense = -1 if beam.get("counterclockwise") else 1
    u = fine(columns, beam.get("axis", (columns - 1) / 2), points)
    v = fine(rows, beam.get("center_row", (rows - 1) / 2), points)[:, None]
    result = np.zeros((len(angles), len(v), len(u)))
    for view, t in zip(result, np.radians(angles)):
        for x, y, z, radius, value in balls:
            across, along = x * np.cos(t) + y * np.sin(t), sense * (y * np.cos(t) - x * np.sin(t))
            along, down = along * np.cos(tilt) - z * np.sin(tilt), along * np.sin(tilt) + z * np.cos(tilt)
            a, c, rise = across - u, down - v, 0 if beam.get("fan") else v
            ahead = (a * u + along * distance + c * rise) ** 2 / (u**2 + distance**2 + rise**2)
            view += 2 * value * np.sqrt(np.maximum(radius**2 - (a**2 + along**2 + c**2 - ahead), 0))
    return result.reshape(len(angles), rows, points, columns, points).mean((2, 4))


def volume(balls, width, height, slices, points=3, centre=None):
    """As (slice, row, column), with the axis in the middle and y pointing up."""
    i, j = fine(width, (width - 1) / 2, points), -fine(height, (height - 1) / 2, points)[:, None]
    k = fine(slices, (slices - 1) / 2 if centre is None else centre, points)[:, None, None]
    values = sum(v * ((i - x) ** 2 + (j - y) ** 2 + (k - z) ** 2 < r**2) for x, y, z, r, v in balls)
    return values.reshape(slices, points, height, points, width, points).mean((1, 3, 5))


def relative_error(got, expected):
    return np.linalg.norm(got - expected) / np.linalg.norm(expected)
