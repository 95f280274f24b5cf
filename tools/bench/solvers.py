"""The iterative methods and their projectors."""

import numpy as np
import tifffile
from extras import REGIONS
from harness import Bench
from reference import require_close
from standard import reconstruct, standard_scan

COLUMNS, VIEWS = 2048, 1800


def check_regions(bench: Bench, row: int) -> None:
    half, image = COLUMNS // 2, tifffile.imread(bench.out / f"slice_{row:05d}.tif")
    for x, y, attenuation in REGIONS:
        top, left = round(half * (1 - y)) - 48, round(half * (1 + x)) - 48
        mean = np.array([image[top : top + 96, left : left + 96].mean()])
        require_close(f"the region at {x}, {y}", mean, np.array([attenuation / half]), 0.03)


def iteration(bench: Bench, options: str, slices: int) -> float:
    """Milliseconds a slice, from the time that 40 more iterations take. `slices` are solved for the middle one."""

    def seconds(iterations: int) -> float:
        bench.once(reconstruct(standard_scan(bench), f"{options} --iterations {iterations} --rows 512:513"))
        return float(bench.report()["timings"]["run"])

    seconds(1)
    more = -seconds(60) + seconds(100)
    check_regions(bench, 512)
    return 1e3 * more / 40 / slices


def solvers(bench: Bench) -> None:
    for method, options, slices in ("tv", "--strength 4096", 80), ("sirt", "", 8):
        each = iteration(bench, f"--method {method} {options}", slices)
        bench.add(f"An iteration of `{method}`", f"{each:.2f} ms a slice", "1.6 ms", each <= 1.6)
    seconds = bench.once(reconstruct(standard_scan(bench), "--method tv --iterations 30")).seconds
    check_regions(bench, 512)
    bench.add("Standard scan with `--method tv --iterations 30`", f"{seconds:.1f} s", "60 s", seconds <= 60)


def projectors(bench: Bench) -> None:
    """The sum over a back-projection of projections of ones is the sum of their squares."""
    beam = f"source-to-detector=8000 number={VIEWS}"
    ones = f"dummy-data width={COLUMNS} height={COLUMNS} number=128 init=1 ! volume-forward-project {beam}"

    def total(chain: str) -> float:
        bench.once(f"beamflow launch {chain} ! bin size=16 ! write filename=out/sums.tif")
        return float(tifffile.imread(bench.out / "sums.tif").sum(dtype=np.float64))

    both = f"{ones} ! volume-adjoint-project {beam}"
    squares = np.array([total(f"{ones} ! calculate expression=v*v")])
    require_close("the dot product", np.array([total(both)]), squares, 1e-5)
    seconds = bench.device_seconds(f"beamflow launch {both} ! null", lambda _: True, lambda: None)
    bench.add("Cone beam, forward plus adjoint, 128 slices, on the device", f"{seconds:.2f} s", "2.8 s", seconds <= 2.8)
