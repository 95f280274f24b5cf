"""Unmodified tofu on the standard scan, through our binding."""

import contextlib
import shutil
import subprocess
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import tifffile
from harness import Bench, WrongResult
from reference import Scan, expected_slice, require_close, sampled
from standard import GIB, standard_scan


@contextlib.contextmanager
def watch_gpu(peaks: list[int]) -> Iterator[None]:
    """Appends what NVIDIA's first GPU has in use, in bytes. tofu writes no report."""
    if not shutil.which("nvidia-smi"):
        yield
        return
    query = "nvidia-smi --id=0 --query-gpu=memory.used --format=csv,noheader,nounits --loop-ms=200"
    with subprocess.Popen(query.split(), stdout=subprocess.PIPE, text=True) as watcher:
        try:
            yield
        finally:
            watcher.terminate()
            peaks += [int(word) << 20 for word in watcher.communicate()[0].split() if word.isdigit()]


def check(scan: Scan, out: Path, method: str) -> None:
    """Only within the circle that every view sees, as tofu also back-projects its padding."""
    files = sorted(out.glob("slice*.tif"))
    if len(files) != scan.rows:
        raise WrongResult(f"tofu wrote {len(files)} of {scan.rows} slices")
    places = sampled(scan.width)
    inside = np.hypot(*np.meshgrid(places - scan.axis, places - scan.axis)) < 0.45 * scan.width
    for row in 0, scan.rows // 2, scan.rows - 1:
        found = tifffile.imread(files[row])[np.ix_(places, places)]
        require_close(f"slice {row}", found[inside], expected_slice(scan, row, scan.axis, method)[inside], 2e-3)


def time_command(bench: Bench, name: str, options: str, method: str) -> None:
    scan = standard_scan(bench)
    parts = " ".join(f"--{kind} {scan.folder.name}/{kind}" for kind in ("projections", "flats", "darks"))
    common = f"--absorptivity --fix-nan-and-inf --number {scan.views} --output-bytes-per-file 0"
    command = f"beamflow as-ufo tofu {name} {parts} {common} {options}"
    on_gpu: list[int] = []
    with watch_gpu(on_gpu):
        timing = bench.time(command, partial(check, scan, bench.out, method))
    device = f" and {max(on_gpu) / GIB:.2f} GiB of device" if on_gpu else ""
    bench.add(f"`tofu {name}`", f"{timing.seconds:.2f} s; {timing.peak_bytes / GIB:.2f} GiB of host{device} memory")


def tofu(bench: Bench) -> None:
    """tofu exits with 0 after most errors, so only its slices tell whether it ran."""
    if not shutil.which("tofu"):
        bench.add("`tofu reco` and `tofu tomo`", "not run: `tofu` is not on the PATH; install `ufo-tofu`")
        return
    scan = standard_scan(bench)
    time_command(bench, "tomo", f"--axis {scan.axis + 0.5} --output out/slice_%05i.tif", "ufo")
    centred = f"{-(scan.width - 1) / 2},{(scan.width + 1) / 2},1"
    options = (
        f"--overall-angle 180 --center-position-x {scan.axis + 0.5} --center-position-z 0.5"
        f" --x-region={centred} --y-region={centred} --region=0,{scan.rows},1 --output out/slice"
    )
    time_command(bench, "reco", options, "direct")
