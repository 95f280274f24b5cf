"""`beamflow view`, asked as its page asks."""

import contextlib
import http.client
import json
import statistics
import subprocess
import time
import urllib.parse
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from harness import Bench, WrongResult
from numpy.typing import NDArray
from reference import Scan, expected_slice, require_close, sampled
from standard import standard_scan


@dataclass
class Answer:
    values: NDArray[np.float32]
    at_server: float  # milliseconds from the request's arrival until the picture can be sent
    in_all: float  # until the client has it


@dataclass
class Client:
    connection: http.client.HTTPConnection
    path: str

    def slice(self, row: int, **options: object) -> Answer:
        began = time.perf_counter()
        self.connection.request("GET", f"{self.path}slice?{urllib.parse.urlencode({'at': row, **options})}")
        response = self.connection.getresponse()
        body = response.read()
        in_all = 1000 * (time.perf_counter() - began)
        if response.status != 200:
            raise WrongResult(body.decode())
        picture = json.loads(response.headers["Beamflow-Picture"])
        values = np.frombuffer(body, np.float32).reshape(picture["height"], picture["width"])
        return Answer(values, float(response.headers["Server-Timing"].split("=")[1]), in_all)


@contextlib.contextmanager
def viewing(scan: Scan) -> Iterator[Client]:
    with subprocess.Popen(["beamflow", "view", scan.folder], stdout=subprocess.PIPE, text=True) as process:
        try:
            address = urllib.parse.urlsplit(process.stdout.readline().strip() if process.stdout else "")
            if not address.port:
                raise WrongResult("beamflow view printed no address")
            with contextlib.closing(http.client.HTTPConnection(address.netloc)) as connection:
                yield Client(connection, address.path)
        finally:
            process.terminate()


def time_viewer(bench: Bench, scan: Scan) -> None:
    row, picture = scan.rows // 2, f"{scan.width} x {scan.width}"
    axes = [scan.axis + step / 4 for step in range(1, 1 + 5 * bench.repeats)]
    with viewing(scan) as client:
        first = client.slice(row, axis=scan.axis)
        moved = [client.slice(row, axis=axis) for axis in axes]
        rows = [client.slice(other, axis=scan.axis) for other in range(0, scan.rows, max(scan.rows // 7, 1))]
        with_rings = [client.slice(row, axis=axis, rings="auto") for axis in axes]
    for axis, answer in (axes[0], moved[0]), (axes[-1], moved[-1]):
        got = answer.values[np.ix_(sampled(scan.width), sampled(scan.width))]
        require_close(f"the slice about {axis}", got, expected_slice(scan, row, axis, "fourier"), 2e-3)

    def median(answers: list[Answer]) -> float:
        return statistics.median(answer.at_server for answer in answers)

    slowest, in_all = max(a.at_server for a in moved), statistics.median(a.in_all for a in moved)
    bench.add(
        f"Viewer: a changed axis to a picture of {picture}",
        f"{median(moved):.0f} ms at the server, at most {slowest:.0f}; {in_all:.0f} ms to a local client",
        "100 ms",
        median(moved) <= 100,
    )
    bench.add("Viewer: the same with `--rings auto`", f"{median(with_rings):.0f} ms")
    bench.add("Viewer: a distant row", f"{median(rows):.0f} ms")
    bench.add("Viewer: the first picture, with the check", f"{first.at_server / 1000:.2f} s")


def viewer(bench: Bench) -> None:
    time_viewer(bench, standard_scan(bench))
