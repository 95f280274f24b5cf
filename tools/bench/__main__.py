"""Times Beamflow on data that it makes itself, checks the results, and prints one table.

Needs `beamflow` on the PATH, NumPy, tifffile and h5py, and for all jobs but `cpu` a GPU and 100 GB in the folder.
"""

import argparse
import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import batch
import extras
import formats
import geometry
import inputs
import solvers
import standard
import streams
import tofu
import viewer
from harness import CORES, Bench, WrongResult

JOBS = {
    "standard": standard.standard,
    "check": standard.check_cost,
    "axis": standard.automatic_axis,
    "ufo": standard.ufo_graph,
    "kernels": standard.kernels,
    "cone": streams.cone_beam,
    "projectors": solvers.projectors,
    "solvers": solvers.solvers,
    "geometry": geometry.geometry,
    "batch": batch.batch,
    "rings": extras.rings,
    "phase": extras.phase,
    "outputs": formats.outputs,
    "chunks": inputs.deep_chunks,
    "bitshuffle": inputs.bitshuffle,
    "disk": inputs.cold_disk,
    "viewer": viewer.viewer,
    "tofu": tofu.tofu,
    "live": streams.live_slices,
    "pixels": streams.pixel_filters,
    "small": streams.small_frames,
    "budget": standard.budget,
    "sizes": standard.sizes,
    "cpu": standard.cpu,
}


def main() -> int:
    parser = argparse.ArgumentParser(prog="beamflow-bench", description=__doc__)
    parser.add_argument("jobs", nargs="*", help=f"some of: {', '.join(JOBS)} (default: all that the machine can do)")
    parser.add_argument("--folder", default="/dev/shm", help="where the data goes (default: the RAM disk)")
    parser.add_argument("--repeats", type=int, default=3, help="runs that the median is taken of (default 3)")
    args = parser.parse_args()
    if set(args.jobs) - set(JOBS) or args.repeats < 1:
        parser.error("there is no such job, or --repeats is below 1")

    listed = json.loads(subprocess.check_output(["beamflow", "devices", "--json"]))
    devices = [device for device in listed if device["selected"]]
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    names = ", ".join(f"{device['name']} (driver {device['driver']})" for device in devices)
    print(f"{names}; {CORES} cores of {model[1] if model else 'an unknown CPU'}\n")
    print("| Job | Measured | Target | Met |\n| --- | --- | --- | --- |")

    failures = 0
    with tempfile.TemporaryDirectory(dir=args.folder, prefix="beamflow-bench-") as folder:
        bench = Bench(Path(folder), args.repeats)
        for job in args.jobs or (JOBS if devices[0]["type"] == "gpu" else ["cpu"]):
            try:
                JOBS[job](bench)
            except WrongResult as failure:
                print(f"{job} failed: {failure}", file=sys.stderr)
                failures += 1
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
