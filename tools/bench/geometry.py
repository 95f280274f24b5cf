"""The standard scan on a crooked stage: with a tilted axis, and with a sample that shakes."""

import shutil

import numpy as np
import tifffile
from harness import Bench, WrongResult
from reference import Array, Scan, require_close
from standard import plain_seconds, reconstruct, standard_scan

# The phantom's thinnest rod, in half widths of the detector: its place and radius, and the attenuation in and by it.
ROD = (0.05, 0.52, 0.03, 1.2, 0.4)


def make_crooked(bench: Bench, steady: Scan, properties: str) -> Scan:
    """Other projections, with the same flats, darks and angles."""
    scan = Scan(bench.folder / "crooked", steady.width, steady.rows, steady.views)
    shutil.copytree(steady.folder, scan.folder, ignore=shutil.ignore_patterns("projections"))
    bench.once(
        f"beamflow launch phantom width={scan.width} height={scan.rows} number={scan.views} axis={scan.axis} "
        f"{properties} ! write filename=crooked/projections/proj_%05i.tif bytes-per-file=0 bits=16 rescale=false"
    )
    return scan


def check_rod(bench: Bench, scan: Scan) -> None:
    """Its outline is where a fault shows: the mean of a ring two pixels wide, just inside it and just outside."""
    x, y, radius, inside, outside = ROD
    half = scan.width / 2
    places = np.arange(scan.width) + 0.5 - half
    beyond = np.hypot(places - x * half, places[:, None] + y * half) - radius * half
    for row in scan.rows // 16, scan.rows // 2, scan.rows - scan.rows // 16:
        image = tifffile.imread(bench.out / f"slice_{row:05d}.tif")
        means = np.array([image[abs(beyond - middle) < 1].mean() for middle in (-2.5, 2.5)])
        require_close(f"the rod's outline in slice {row}", means, np.array([inside, outside]) / half, 0.1)


def random_shifts(views: int) -> Array:
    """Of 2 pixels RMS, less what no view can tell: the axis and the sample's place."""
    across, down = np.random.default_rng(0).normal(0, 2, (2, views))
    angles = np.arange(views) * np.pi / views
    place = np.stack([np.ones(views), np.cos(angles), np.sin(angles)], 1)
    return np.array([across - place @ np.linalg.lstsq(place, across, rcond=None)[0], down - down.mean()]).round(3)


def time_crooked(bench: Bench, options: str, properties: str, target: float, shifts: Array | None = None) -> None:
    scan = make_crooked(bench, standard_scan(bench), properties)
    errors = []

    def check() -> None:
        check_rod(bench, scan)
        report = bench.report()
        if report["warnings"]:
            raise WrongResult(f"{options} warns: {report['warnings']}")
        if shifts is not None:
            found = np.array([report["geometry"]["shifts"][side] for side in ("across", "down")])
            errors.append(np.sqrt(np.mean((found - shifts) ** 2, axis=1)).max())
            if not errors[-1] < 0.1:
                raise WrongResult(f"the shifts are {errors[-1]:.2f} pixels off, and 0.1 is allowed")

    try:
        seconds = bench.time(reconstruct(scan, options), check).seconds
    finally:
        shutil.rmtree(scan.folder)
    measured = f"; {bench.report()['timings']['probes']:.2f} s before the run"
    measured += f"; shifts to {max(errors):.3f} pixel" if errors else ""
    ratio = seconds / plain_seconds(bench)
    job = f"Standard scan with `{options}`"
    bench.add(job, f"{seconds:.2f} s: {ratio:.2f} x the plain run{measured}", f"{target} x", ratio <= target)


def geometry(bench: Bench) -> None:
    time_crooked(bench, "--tilt 0.5", "tilt=0.5", 1.3)
    shifts = random_shifts(standard_scan(bench).views)
    across, down = (",".join(map(str, side)) for side in shifts)
    time_crooked(bench, "--align", f"across={across} down={down}", 3, shifts)
