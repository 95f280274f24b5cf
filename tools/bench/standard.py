"""The standard scan, and scans of other sizes."""

import shutil
import statistics
import tempfile
from functools import cache, partial
from pathlib import Path

import h5py
import numpy as np
import peers
import tifffile
from harness import CORES, Bench, Trial, WrongResult
from reference import Scan, check_slices

GIB = 1 << 30
BEFORE_SINOGRAMS = {"widen", "pixels", "add_frames", "divide", "repair", "transpose_projections"}
ALL_ROWS = range(1024)


@cache
def make_scan(folder: Path, width: int, rows: int, views: int) -> Scan:
    scan = Scan(folder / f"scan-{width}-{rows}-{views}", width, rows, views)
    Bench(folder, 1).once(
        f"beamflow phantom {scan.folder.name} --width {width} --rows {rows} --views {views} --axis {scan.axis}"
    )
    return scan


def standard_scan(bench: Bench) -> Scan:
    return make_scan(bench.folder, 2048, 1024, 1800)


def reconstruct(scan: Scan, options: str = "") -> str:
    axis = "" if "--axis" in options else f"--axis {scan.axis}"
    return f"beamflow reconstruct {scan.folder.name} --output out {axis} {options}"


def time_slices(bench: Bench, scan: Scan, options: str = "", rows: range | None = None) -> float:
    check = partial(check_slices, scan, bench.out, rows or range(scan.rows))
    return bench.time(reconstruct(scan, options), check).seconds


def plain_run(bench: Bench) -> Trial:
    """The standard scan with a given axis, which other jobs are compared with."""
    scan = standard_scan(bench)
    return bench.checked(reconstruct(scan), partial(check_slices, scan, bench.out, ALL_ROWS))


_plain: dict[Path, float] = {}


def plain_seconds(bench: Bench) -> float:
    if bench.folder not in _plain:
        _plain[bench.folder] = bench.in_turn(plain_run(bench))[0]
    return _plain[bench.folder]


def copying(bench: Bench) -> Trial:
    scan = standard_scan(bench)
    return bench.copying(scan.files(), scan.rows, 4 * scan.width**2)


_floors: dict[Path, float] = {}


def copy_seconds(bench: Bench) -> float:
    if bench.folder not in _floors:
        _floors[bench.folder] = bench.in_turn(copying(bench))[0]
    return _floors[bench.folder]


def as_data_exchange(scan: Scan) -> Path:
    path = scan.folder.with_suffix(".h5")
    with h5py.File(path, "w") as file:
        for kind, name in (("projections", "data"), ("flats", "data_white"), ("darks", "data_dark")):
            frames = scan.files(kind)
            dataset = file.create_dataset(f"exchange/{name}", (len(frames), scan.rows, scan.width), np.uint16)
            for index, frame in enumerate(frames):
                dataset[index] = tifffile.memmap(frame, mode="r")
        file["exchange/theta"] = np.arange(scan.views) * 180 / scan.views
    return path


def first_run(bench: Bench, scan: Scan) -> float:
    with tempfile.TemporaryDirectory(dir=bench.folder) as empty:
        caches = dict.fromkeys(("BEAMFLOW_CACHE", "CUDA_CACHE_PATH", "POCL_CACHE_DIR"), empty)
        seconds = bench.once(reconstruct(scan), **caches).seconds
    check_slices(scan, bench.out, ALL_ROWS)
    return seconds


def standard(bench: Bench) -> None:
    scan = standard_scan(bench)
    floor = copy_seconds(bench)
    bench.add("Copy floor of the standard scan", f"{floor:.2f} s")
    cold = statistics.median(first_run(bench, scan) for _ in range(bench.repeats))
    bench.add("Standard scan, first run, all caches cold", f"{cold:.2f} s", "4.5 s", cold <= 4.5)

    file = as_data_exchange(scan)
    peer = peers.tomocupy(bench, file, scan.axis)
    from_file = bench.time(
        f"beamflow reconstruct {file.name} --output out --axis {scan.axis}",
        partial(check_slices, scan, bench.out, ALL_ROWS),
    ).seconds
    file.unlink()
    for source, seconds in (("TIFF", plain_seconds(bench)), ("HDF5", from_file)):
        bench.add(
            f"Standard scan from {source}",
            f"{seconds:.2f} s: {seconds / floor:.2f} x the floor, {peer.seconds / seconds:.1f} x as fast as {peer}",
            "at most 2.5 x the floor; 4 x",
            seconds <= 2.5 * floor and peer.seconds >= 4 * seconds,
        )


def check_cost(bench: Bench) -> None:
    """The scan's pipeline alone makes the same slices with no check and no report."""
    scan = standard_scan(bench)
    check = partial(check_slices, scan, bench.out, ALL_ROWS)
    bench.once(reconstruct(scan, "--dump alone.json"))

    def planning(command: str) -> float:
        """That includes indexing the files and waiting for the driver, unless the check has done both."""
        return float(sum(e["dur"] for e in bench.trace(command, check) if e["name"] == "plan")) / 1e6

    def delay() -> float:
        seconds = planning(reconstruct(scan))
        timings = bench.report()["timings"]
        return float(seconds + timings["scan"] + timings["probes"] - planning("beamflow run alone.json"))

    later = statistics.median(delay() for _ in range(bench.repeats))
    bench.add("The check makes the run begin later by", f"{later:.2f} s", "0.2 s", later <= 0.2)
    more = plain_seconds(bench) - bench.time("beamflow run alone.json", check).seconds
    bench.add("With the report and its pictures, it adds", f"{more:.2f} s")


def automatic_axis(bench: Bench) -> None:
    scan = standard_scan(bench)

    def check() -> None:
        axis = bench.report()["axis"]
        if abs(axis - scan.axis) > 0.3:
            raise WrongResult(f"the axis is {scan.axis}, not {axis}")
        if bench.report()["warnings"]:
            raise WrongResult(f"the scan is sound, but: {bench.report()['warnings']}")
        check_slices(scan, bench.out, ALL_ROWS, axis=axis)

    seconds, plain, floor = bench.in_turn(
        bench.checked(reconstruct(scan, "--axis auto"), check), plain_run(bench), copying(bench)
    )
    more, measured = seconds - plain, f"{seconds:.2f} s: {seconds / floor:.2f} x the floor of {floor:.2f} s"
    bench.add("Standard scan with no option", measured, "2.0 x", seconds <= 2 * floor)
    bench.add("The same with `--axis auto`", f"{more:.2f} s more", "0.3 s", more <= 0.3)


def ufo_graph(bench: Bench) -> None:
    scan = standard_scan(bench)
    pipeline = peers.ufo_pipeline(scan)
    seconds = bench.time(f"beamflow launch {pipeline}", partial(check_slices, scan, bench.out, ALL_ROWS, "ufo")).seconds
    peer = peers.ufo(bench, pipeline, 26.9)
    speed = peer.seconds / seconds
    bench.add("The same through UFO's graph", f"{seconds:.2f} s: {speed:.1f} x as fast as {peer}", "6 x", speed >= 6)


def direct_rate(bench: Bench, scan: Scan) -> float:
    """In G updates a second."""
    rows = range(64)
    seconds = bench.device_seconds(
        reconstruct(scan, "--method direct --rows 0:64"),
        lambda name: name in ("pack", "backproject"),
        partial(check_slices, scan, bench.out, rows, "direct"),
    )
    return len(rows) * scan.width**2 * scan.views / seconds / 1e9


def kernels(bench: Bench) -> None:
    scan = standard_scan(bench)
    seconds = bench.device_seconds(
        reconstruct(scan), lambda name: name not in BEFORE_SINOGRAMS, partial(check_slices, scan, bench.out, ALL_ROWS)
    )
    each = 1e3 * seconds / scan.rows
    bench.add("Fourier method with filtering, on the device", f"{each:.2f} ms a slice", "0.45 ms", each <= 0.45)
    rate = direct_rate(bench, scan)
    bench.add("Direct back-projection, on the device", f"{rate:.0f} G updates/s", "3500", rate >= 3500)


def budget(bench: Bench) -> None:
    scan, limits = standard_scan(bench), "--memory 2G --device-memory 2G"
    bench.once(reconstruct(scan))
    roomy = {row: (bench.out / f"slice_{row:05d}.tif").read_bytes() for row in (0, 31, 32, 513, 1023)}
    driver = bench.once("beamflow launch dummy-data ! clip ! null").peak_bytes

    def check(rows: range) -> None:
        check_slices(scan, bench.out, rows)
        if any(row in rows and (bench.out / f"slice_{row:05d}.tif").read_bytes() != roomy[row] for row in roomy):
            raise WrongResult("the slices depend on the budget")

    def within(rows: range) -> tuple[float, str, bool]:
        timing = bench.time(reconstruct(scan, f"{limits} --rows 0:{len(rows)}"), partial(check, rows))
        host, device = timing.peak_bytes, bench.report()["run"]["devices"][0]["peak_memory"]
        used = f"{host / GIB:.2f} GiB of host and {device / GIB:.2f} GiB of device memory"
        return timing.seconds, used, host - driver <= 2 * GIB and device <= 2 * GIB

    seconds, used, fits = within(ALL_ROWS)
    ratio = seconds / plain_seconds(bench)
    bench.add("Host memory of the driver and libraries alone", f"{driver / GIB:.2f} GiB")
    bench.add(f"Standard scan with `{limits}`", f"{ratio:.2f} x as long; {used}", "1.5 x", ratio <= 1.5 and fits)
    (few, _, few_fit), (many, used, many_fit) = within(range(100)), within(range(1000))
    met = many <= 11 * few and few_fit and many_fit
    bench.add("1000 rows against 100, in that budget", f"{many / few:.1f} x as long; {used}", "11 x", met)
    one = time_slices(bench, scan, "--rows 512:513", range(512, 513))
    bench.add("One row", f"{one:.2f} s", "1 s", one <= 1)


def sizes(bench: Bench) -> None:
    """Each scan has as many output pixels as the standard one."""
    standard_rate = direct_rate(bench, standard_scan(bench))
    for width, views in ((2560, 1800), (2047, 1800), (4096, 1800), (2048, 1501), (2048, 3001)):
        scan = make_scan(bench.folder, width, round(1024 * (2048 / width) ** 2), views)
        fourier = time_slices(bench, scan) / (scan.rows * width**2) / (plain_seconds(bench) / (1024 * 2048**2))
        direct = standard_rate / direct_rate(bench, scan)
        shutil.rmtree(scan.folder)
        measured = f"{fourier:.2f} x the time a pixel; direct {direct:.2f} x the time an update"
        bench.add(f"{width} columns, {views} views", measured, "1.5 x", max(fourier, direct) <= 1.5)


def cpu(bench: Bench) -> None:
    scan = make_scan(bench.folder, 1024, 32, 900)
    command = ("taskset -c 0,1 " if CORES > 2 else "") + reconstruct(scan, "--devices cpu")
    check = partial(check_slices, scan, bench.out, range(scan.rows))
    each = bench.time(command, check, POCL_MAX_PTHREAD_COUNT="2").seconds / scan.rows
    peer = peers.scikit_image(scan)
    speed = peer.seconds / each
    measured = f"{each:.3f} s a slice: {speed:.0f} x as fast as {peer}"
    bench.add("Two CPU cores, 900 views of 1024 columns", measured, "60 x", speed >= 60)
