"""The standard scan with the steps that `reconstruct` takes on request."""

import numpy as np
import tifffile
from harness import Bench
from reference import require_close
from standard import plain_seconds, reconstruct, standard_scan

# Places in the phantom's middle slice and the attenuation there, in half widths of the detector.
REGIONS = ((0.15, -0.03, 0.4), (-0.3, 0.25, 0.8), (-0.1, 0.6, 0.4))


def time_with(bench: Bench, job: str, options: str, target: float, unit: float = 1) -> None:
    """These steps change the noise, so the reference is the phantom's own attenuation."""
    scan = standard_scan(bench)
    half = scan.width // 2

    def check() -> None:
        image = tifffile.imread(bench.out / f"slice_{scan.rows // 2:05d}.tif")
        for x, y, attenuation in REGIONS:
            row, column = round(half * (1 - y)), round(half * (1 + x))
            patch = image[row - 48 : row + 48, column - 48 : column + 48]
            require_close(
                f"the region at {x}, {y}", np.array([patch.mean()]), np.array([attenuation / half * unit]), 0.02
            )

    seconds = bench.time(reconstruct(scan, options), check).seconds
    ratio = seconds / plain_seconds(bench)
    bench.add(job, f"{seconds:.2f} s: {ratio:.2f} x the plain run", f"{target} x", ratio <= target)


def rings(bench: Bench) -> None:
    for options, target in ("--rings auto", 1.5), ("--axis auto --zingers --rings vo", 2.5):
        time_with(bench, f"Standard scan with `{options}`", options, target)


def phase(bench: Bench) -> None:
    options = "--delta-beta 100 --energy 20 --distance 0.05 --pixel-size 1e-6"
    time_with(bench, "Standard scan with Paganin's phase retrieval", options, 2, unit=1e4)  # in 1/cm
