"""Running and timing commands, and the table of results."""

import contextlib
import json
import os
import re
import shlex
import shutil
import statistics
import subprocess
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

CORES = len(os.sched_getaffinity(0))
Trial = Callable[[], float]  # does a job once, and gives its seconds


class WrongResult(Exception):
    """A command failed, or its output differs from the reference."""


def watch_memory(pid: int, peaks: list[int]) -> None:
    """Appends the process's resident peak until it ends. getrusage() would count our own, from before the exec."""
    with contextlib.suppress(OSError):
        while peak := re.search(r"VmHWM:\s*(\d+) kB", Path(f"/proc/{pid}/status").read_text()):
            peaks.append(1024 * int(peak[1]))
            time.sleep(0.02)


@dataclass
class Timing:
    seconds: float
    peak_bytes: int  # resident in host memory


@dataclass
class Bench:
    """A folder to work in, and what has been measured so far."""

    folder: Path
    repeats: int
    rows: list[tuple[str, str, str, str]] = field(default_factory=list)

    @property
    def out(self) -> Path:
        """Where commands write. It is emptied before each."""
        return self.folder / "out"

    def clear(self) -> None:
        if self.out.exists():
            with ThreadPoolExecutor(CORES) as pool:
                list(pool.map(Path.unlink, [path for path in self.out.iterdir() if path.is_file()]))
            shutil.rmtree(self.out)
        self.out.mkdir()

    def once(self, command: str, **environment: str) -> Timing:
        """The wall time of the whole process."""
        self.clear()
        with (self.folder / "log").open("w+") as log:
            began = time.perf_counter()
            process = subprocess.Popen(
                shlex.split(command), cwd=self.folder, env=os.environ | environment, stdout=log, stderr=log
            )
            peaks = [0]
            watcher = threading.Thread(target=watch_memory, args=(process.pid, peaks))
            watcher.start()
            process.wait()
            seconds = time.perf_counter() - began
            watcher.join()
            log.seek(0)
            if process.returncode != 0:
                raise WrongResult(f"{command}\n{log.read()[-1000:]}")
        return Timing(seconds, peaks[-1])

    def time(self, command: str, check: Callable[[], None], **environment: str) -> Timing:
        """The median after a run that warms the caches. The output of every timed run is checked."""
        peaks: list[int] = []

        def trial() -> float:
            timing = self.once(command, **environment)
            check()
            peaks.append(timing.peak_bytes)
            return timing.seconds

        return Timing(self.in_turn(trial)[0], max(peaks[1:]))

    def checked(self, command: str, check: Callable[[], None]) -> Trial:
        def trial() -> float:
            seconds = self.once(command).seconds
            check()
            return seconds

        return trial

    def in_turn(self, *trials: Trial) -> list[float]:
        """The median of each, after a round that warms the caches. A host's speed drifts by a tenth within minutes,
        so jobs with a close ratio take turns."""
        rounds = [[trial() for trial in trials] for _ in range(1 + self.repeats)]
        return [statistics.median(seconds) for seconds in zip(*rounds[1:])]

    def trace(self, command: str, check: Callable[[], None]) -> Any:
        """The spans of a run with warm caches."""
        self.once(command)
        self.once(f"{command} --trace=trace.json")
        check()
        return [e for e in json.loads((self.folder / "trace.json").read_text())["traceEvents"] if e["ph"] == "X"]

    def device_seconds(self, command: str, counts: Callable[[str], bool], check: Callable[[], None]) -> float:
        """The time that the device spends in the kernels whose names count."""
        spans = self.trace(command, check)
        return float(sum(e["dur"] for e in spans if e["cat"] == "compute" and counts(e["name"]))) / 1e6

    def report(self) -> Any:
        return json.loads((self.out / "report.json").read_text())

    def copying(self, inputs: list[Path], files: int, file_bytes: int) -> Trial:
        """Reading the inputs, then writing as many bytes as the output has, on all cores."""
        size = max(file_bytes, *(path.stat().st_size for path in inputs))
        buffers = [memoryview(bytearray(os.urandom(size))) for _ in range(CORES)]

        def read(core: int) -> None:
            for path in inputs[core::CORES]:
                with path.open("rb", buffering=0) as file:
                    file.readinto(buffers[core])

        def write(core: int) -> None:
            for number in range(core, files, CORES):
                with (self.out / str(number)).open("wb", buffering=0) as file:
                    file.write(buffers[core][:file_bytes])

        def copy() -> float:
            self.clear()
            began = time.perf_counter()
            with ThreadPoolExecutor(CORES) as pool:
                list(pool.map(read, range(CORES)))
                list(pool.map(write, range(CORES)))
            return time.perf_counter() - began

        return copy

    def copy_floor(self, inputs: list[Path], files: int, file_bytes: int) -> float:
        return self.in_turn(self.copying(inputs, files, file_bytes))[0]

    def add(self, job: str, measured: str, target: str = "", met: bool | None = None) -> None:
        self.rows.append((job, measured, target, {None: "", True: "yes", False: "NO"}[met]))
        print("| " + " | ".join(self.rows[-1]) + " |", flush=True)
