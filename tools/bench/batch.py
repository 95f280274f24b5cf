"""What each further scan of a batch costs, once the process is under way."""

import json
import os
import shutil
from dataclasses import replace

from harness import Bench, WrongResult
from reference import Scan, check_slices
from standard import standard_scan

MOST_SCANS = 5


def linked_copy(scan: Scan, bench: Bench, name: str) -> Scan:
    """It takes no room, and is as far from the processor's caches as the scan itself."""
    copy = replace(scan, folder=bench.folder / "night" / name)
    shutil.copytree(scan.folder, copy.folder, copy_function=os.link)
    return copy


def further_scans(bench: Bench, scan: Scan) -> None:
    slice_bytes = 4 * scan.width**2
    floor = bench.copy_floor(scan.files(), scan.rows, slice_bytes)
    bench.clear()
    # A RAM disk may promise more than the memory has.
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    room = min(0.95 * shutil.disk_usage(bench.folder).free, 0.6 * memory)
    count = min(int(room / (scan.rows * slice_bytes)), MOST_SCANS)
    if count < 2:
        raise WrongResult(f"{bench.folder} has no room for two volumes")
    copies = [linked_copy(scan, bench, f"scan{number}") for number in range(count)]

    def seconds(scans: list[Scan], options: str) -> float:
        def check() -> None:
            rows = json.loads((bench.out / "index.json").read_text())["scans"]
            if [row["verdict"] for row in rows] != ["sound"] * len(scans):
                raise WrongResult(f"the scans are sound, but: {rows}")
            for row in rows:
                if abs(row["axis"] - scan.axis) > 0.3:
                    raise WrongResult(f"the axis is {scan.axis}, not {row['axis']}")
                check_slices(scan, bench.out / row["name"], range(scan.rows), axis=row["axis"])

        folders = " ".join(f"night/{each.folder.name}" for each in scans)
        return bench.time(f"beamflow batch {folders} --output out {options}", check).seconds

    first = seconds(copies[:1], "")
    bench.add("A batch of one standard scan, with the axis found", f"{first:.2f} s")
    each = (seconds(copies, "") - first) / (count - 1)
    measured = f"{each:.2f} s: {each / floor:.2f} x the floor of {floor:.2f} s"
    bench.add(f"Each further scan, of {count}", measured, "1.4 x", each <= 1.4 * floor)
    each = (seconds(copies, "--jobs 2") - first) / (count - 1)
    bench.add("The same with `--jobs 2`", f"{each:.2f} s: {each / floor:.2f} x the floor")
    bench.clear()
    shutil.rmtree(bench.folder / "night")


def batch(bench: Bench) -> None:
    further_scans(bench, standard_scan(bench))
