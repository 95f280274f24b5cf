"""Pipelines that are no parallel-beam reconstruction."""

import numpy as np
import peers
import tifffile
from harness import Bench, WrongResult
from reference import expected_slice, read_sampled, require_close, sampled
from standard import standard_scan


def pixel_filters(bench: Bench) -> None:
    scan = standard_scan(bench)
    inputs = scan.files("projections")

    def check() -> None:
        if len(list(bench.out.iterdir())) != scan.views:
            raise WrongResult("frames are missing")
        for view in (0, scan.views // 2, scan.views - 1):
            expected = -np.log(np.clip(read_sampled(inputs[view]) / 30000, 0.4, 1))
            require_close(f"frame {view}", read_sampled(bench.out / f"{view}.tif"), expected, 1e-6)

    seconds = bench.time(
        f"beamflow launch read path={scan.folder.name}/projections ! calculate expression=v/30000.0f"
        " ! clip min=0.4 max=1 ! calculate expression=-log(v) ! write filename=out/%i.tif bytes-per-file=0",
        check,
    ).seconds
    floor = bench.copy_floor(inputs, scan.views, 4 * scan.width * scan.rows)
    measured = f"{seconds:.2f} s: {seconds / floor:.2f} x its floor of {floor:.2f} s"
    bench.add("The standard projections through three pixel filters", measured, "2 x", seconds <= 2 * floor)


def small_frames(bench: Bench) -> None:
    frames = 100_000
    chain = f"dummy-data width=64 height=64 number={frames} init=3 ! calculate expression=v+x ! flip ! clip max=4000"
    bench.once(f"beamflow launch {chain} ! select first={frames - 1} ! write filename=out/last.tif")
    expected = np.minimum(3.0 + np.arange(64 * 64).reshape(64, 64), 4000)[:, ::-1]
    require_close("the last frame", tifffile.imread(bench.out / "last.tif"), expected, 0)
    each = 1e6 * bench.time(f"beamflow launch {chain} ! null", lambda: None).seconds / frames
    peer = peers.ufo(bench, f"{chain} ! null", 6.1)
    bench.add("100,000 frames of 64 x 64", f"{each:.1f} µs a frame, start included; {peer}", "6 µs", each <= 6)


def cone_beam(bench: Bench) -> None:
    scan, slices, source, detector = standard_scan(bench), 128, 8000.0, 2000.0
    first_row, middle = 560, 512.0
    rows = scan.read_rows("projections", first_row, first_row + 32)

    def check() -> None:
        """The slice at the height 63, inside the circle that the detector sees."""
        y, x = np.meshgrid(*[(sampled(2048) - 1024) * source / (source + detector)] * 2, indexing="ij")
        inside = np.hypot(x, y) < 750
        x, y, total = x[inside], y[inside], np.zeros(int(inside.sum()))
        for view, image in enumerate(rows):
            angle = 2 * np.pi * view / scan.views
            zoom = (source + detector) / (source + x * np.sin(angle) + y * np.cos(angle))
            u = (x * np.cos(angle) - y * np.sin(angle)) * zoom + 1024 - 0.5
            v = 63 * source / (source + detector) * zoom + middle - 0.5 - first_row
            (s, column), (t, row) = np.modf(u), np.modf(v)
            for down, across in np.ndindex(2, 2):
                weight = (t if down else 1 - t) * (s if across else 1 - s)
                total += zoom**2 * weight * image[row.astype(int) + down, column.astype(int) + across]
        got = read_sampled(bench.out / f"{slices - 1}.tif")[inside]
        require_close("the top slice", got, total * 2 * np.pi / scan.views, 1e-4)

    seconds = bench.device_seconds(
        f"beamflow launch read path={scan.folder.name}/projections ! general-backproject num-projections={scan.views}"
        f" center-position-x=1024 center-position-z={middle} source-position-y={-source} detector-position-y={detector}"
        f" region=-64,64,1 ! write filename=out/%i.tif bytes-per-file=0",
        lambda name: name != "widen",
        check,
    )
    rate = slices * scan.width**2 * scan.views / seconds / 1e9
    bench.add("Cone beam, 128 slices, on the device", f"{rate:.0f} G updates/s", "2000", rate >= 2000)


def live_slices(bench: Bench) -> None:
    """The projections come from the RAM disk as fast as they are taken."""
    scan, rows = standard_scan(bench), (256, 512, 768)
    name, updates = scan.folder.name, scan.views // 100

    def check() -> None:
        for number, row in enumerate(rows, (updates - 1) * len(rows)):
            expected = expected_slice(scan, row, scan.axis, "direct")
            require_close(f"the last update of row {row}", read_sampled(bench.out / f"{number}.tif"), expected, 1e-3)

    spans = bench.trace(
        f"beamflow launch [read path={name}/projections, read path={name}/darks ! average,"
        f" read path={name}/flats ! average] ! flat-field-correct absorption-correct=true ! repair"
        f" ! live-slices axis={scan.axis} every=100 rows={','.join(map(str, rows))}"
        " ! write filename=out/%i.tif bytes-per-file=0",
        check,
    )
    began = min(span["ts"] for span in spans if span["cat"] == "read")
    read, written = (max(s["ts"] + s["dur"] for s in spans if s["cat"] == kind) for kind in ("read", "write"))
    rate, delay = 1e6 * scan.views / (written - began), (written - read) / 1e6
    measured = f"{rate:.0f} frames/s; the last slices {delay:.2f} s after the last frame"
    bench.add("Three live slices of the standard scan", measured, "1000; 0.2 s", rate >= 1000 and delay <= 0.2)
