"""Runs the libraries on a thread of their own, while the calling thread stays open to Ctrl-C."""

from __future__ import annotations

import atexit
import ctypes
import functools
import json
import os
import queue
import re
import threading
import warnings
from collections.abc import Generator
from dataclasses import dataclass
from typing import Any, Callable, TypedDict

from . import _abi
from ._bar import Bar
from ._errors import BeamflowWarning, PipelineError
from ._library import Text, call, decode, encode, lib, take_text

# Seconds between two looks at whether a wait should end.
POLL = 0.05
_END = object()
_all_resources: list[int] = []


@dataclass(frozen=True)
class Progress:
    """The state of a run. `fraction` and `total` are None while a stream's length is unknown."""

    fraction: float | None
    seconds: float
    frames: int
    total: int | None
    iteration: int = 0  # that an iterative method has last begun


class RunOptions(TypedDict, total=False):
    """The keywords of everything that runs: the launcher's common options, and `progress`."""

    devices: str | int | None
    memory: str | int | None
    device_memory: str | int | None
    scratch: Text | None
    threads: int | None
    batch_size: int | None
    part_size: int | None
    share: str | tuple[int, int] | None
    part: str | tuple[int, int] | None  # another name for `share`
    resume: bool
    sync: bool
    timestamps: bool
    trace: Text | None
    progress: Callable[[Progress], object] | bool | None


def _limit(name: str, value: object) -> int:
    if value is None:
        return 0
    is_size = name.endswith("memory")
    pattern = r"(\d+\.?\d*(?:E\+?\d+)?) *(?:([KMGT])I?)?B?" if is_size else r"(\d+)()"
    match = re.fullmatch(pattern, str(value).upper())
    number = float(match[1]) * 1024 ** " KMGT".index(match[2] or " ") if match else 0
    if not 1 <= number < 2**62:
        wanted = "a size, such as '512M' or '2G'" if is_size else "a positive whole number"
        raise PipelineError(f"{name}={value!r} is not {wanted}")
    return int(number)


def _share(name: str, share: str | tuple[int, int] | None) -> tuple[int, int]:
    """The index from 0, and the count. As in the launcher, share 0 is another name for share N."""
    if share is None:
        return 0, 1
    match = re.fullmatch(r"(\d+)/([1-9]\d{0,8})", "/".join(map(str, share)) if isinstance(share, tuple) else str(share))
    if not match or int(match[1]) > int(match[2]):
        raise PipelineError(f"{name}={share!r} must be (I, N) or 'I/N', with I from 1 to N")
    return (int(match[1]) - 1) % int(match[2]), int(match[2])


@functools.cache
def _shared_resources(selection: str | None, profiling: bool) -> int:
    """Kept for the life of the process, so that later runs find devices open and programs built."""
    resources: int = lib.bf_resources_new(None if selection is None else encode(selection))
    if profiling:
        lib.bf_resources_enable_profiling(resources)
    _all_resources.append(resources)
    return resources


# A child has none of the threads that its parent's resources wait for.
os.register_at_fork(after_in_child=_all_resources.clear)
os.register_at_fork(after_in_child=_shared_resources.cache_clear)


def _resources(selection: str | int | None, profiling: bool = False) -> int:
    return _shared_resources(os.environ.get("BEAMFLOW_DEVICES") if selection is None else str(selection), profiling)


def devices(selection: str | int | None = None) -> list[dict[str, Any]]:
    """Every OpenCL device, as `beamflow devices --json` describes it."""
    found: list[dict[str, Any]] = json.loads(take_text(call(lib.bf_resources_to_json, _resources(selection))))
    return found


def free_idle() -> int:
    """Frees the device and pinned memory that runs have left for later ones, and lets drivers unload their compilers.

    Returns the bytes of that memory. Later runs work as before.
    """
    for resources in _all_resources:
        lib.bf_resources_unload_compiler(resources)
    return sum(map(lib.bf_resources_free_idle, _all_resources))


class Session:
    """One call's work in the libraries, with its own registry for the filters written in Python."""

    def __init__(self, options: RunOptions) -> None:
        if unknown := options.keys() - RunOptions.__annotations__.keys():
            raise PipelineError(
                f"there is no option '{min(unknown)}'; there are {', '.join(RunOptions.__annotations__)}"
            )
        self._options = options
        self._limits = [_limit(name, options.get(name)) for name in _abi.LIMITS]
        share, part = options.get("share"), options.get("part")
        self._share = _share("part", part) if share is None else _share("share", share)
        self._scratch, self._trace = (
            encode(path) if path else None for path in (options.get("scratch"), options.get("trace"))
        )
        self.resources = _resources(options.get("devices"), self._trace is not None)
        self.registry = 0
        self.kept: list[object] = []  # what the registry points to
        self.over = threading.Event()
        self._lock = threading.Lock()
        self._run: int | None = None
        self._cancelled = False
        self._failure: BaseException | None = None
        self._events: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._progress_is_waiting = False
        self._bar = Bar()

    def post(self, event: Any) -> None:
        """Hands the calling thread a function to call, or an item to yield."""
        self._events.put(event)

    def fail(self, error: BaseException) -> None:
        """Keeps the first exception for the calling thread."""
        with self._lock:
            self._failure = self._failure or error

    def on_warning(self, message: bytes, _data: int) -> None:
        self.post(functools.partial(warnings.warn, decode(message), BeamflowWarning, stacklevel=4))

    def _on_progress(self, pointer: Any, _data: int) -> None:
        now = pointer.contents
        self._latest = Progress(
            now.fraction if now.fraction >= 0 else None,
            now.seconds,
            now.frames,
            now.total if now.total >= 0 else None,
            now.iteration,
        )
        # A busy caller gets the latest state, not a backlog.
        if not self._progress_is_waiting:
            self._progress_is_waiting = True
            self.post(self._tell_progress)

    def _tell_progress(self) -> None:
        self._progress_is_waiting = False
        wanted, now = self._options.get("progress"), self._latest
        if callable(wanted):
            wanted(now)
        elif wanted:
            self._bar.show(now.fraction, now.frames, now.seconds, now.iteration)

    def execute(self, run: int, error: Any) -> int:
        """bf_run_execute(), with all options and open to cancellation."""
        on_progress = _abi.ProgressFunc(self._on_progress)
        self.kept.append(on_progress)
        lib.bf_run_on_progress(run, on_progress, None)
        lib.bf_run_set_share(run, *self._share)
        if self._options.get("resume"):
            lib.bf_run_enable_resume(run)
        if self._options.get("sync"):
            lib.bf_run_enable_sync(run)
        if self._options.get("timestamps"):
            lib.bf_run_enable_timestamps(run)
        if self._trace:
            lib.bf_run_set_trace(run, self._trace)
        return self.probe(run, error)

    def probe(self, run: int, error: Any) -> int:
        """The same with only the limits, for the small runs that come before a reconstruction."""
        on_warning = _abi.WarningFunc(self.on_warning)
        self.kept.append(on_warning)
        lib.bf_run_on_warning(run, on_warning, None)
        for index, limit in enumerate(self._limits):
            lib.bf_run_set_limit(run, index, limit)
        if self._scratch:
            lib.bf_run_set_scratch(run, self._scratch)
        with self._lock:
            self._run = run
            if self._cancelled:
                lib.bf_run_cancel(run)
        succeeded: int = lib.bf_run_execute(run, error)
        with self._lock:
            self._run = None
        return succeeded

    def cancel(self) -> None:
        """Ends the current run and all later ones. Any thread may call it."""
        with self._lock:
            self._cancelled = True
            if self._run:
                lib.bf_run_cancel(self._run)

    def stop(self) -> None:
        """Cancels the work, and waits until it has cleaned up."""
        self.cancel()
        while not self.over.wait(POLL):
            pass

    def _work(self, work: Callable[[], None]) -> None:
        _active.add(self)
        self.registry = lib.bf_registry_new()
        try:
            work()
        except BaseException as error:
            self.fail(error)
        finally:
            lib.bf_registry_unref(self.registry)
            # The callbacks refer to the session; this frees large arrays without a garbage collection.
            self.kept.clear()
            self.over.set()
            _active.discard(self)
            self.post(_END)

    def items(self, work: Callable[[], None]) -> Generator[Any, None, None]:
        """Calls `work` on another thread, and yields the items that it posts."""
        threading.Thread(target=self._work, args=(work,), name="beamflow", daemon=True).start()
        try:
            while True:
                try:
                    # A signal that lands on another thread does not end a wait.
                    event = self._events.get(timeout=POLL)
                except queue.Empty:
                    continue
                if event is _END:
                    break
                if callable(event):
                    event()
                else:
                    yield event
        finally:
            self.stop()
            self._bar.close()
        if self._failure:
            raise self._failure

    def complete(self, work: Callable[[], None]) -> None:
        for _ in self.items(work):
            pass

    def register(self, description: _abi.Filter) -> None:
        # The record of finished work cannot tell one array or function from another.
        if self._options.get("resume") or self._share[1] > 1:
            raise PipelineError("`part` and `resume` need a graph from files to files, without arrays or functions")
        entry = ctypes.pointer(description)
        first = ctypes.addressof(entry)
        module = _abi.Module(_abi.PLUGIN_API, ctypes.sizeof(description), 0, 0, first, first + ctypes.sizeof(entry))
        self.kept.append(description)
        call(lib.bf_registry_add_module, self.registry, module)


_active: set[Session] = set()


@atexit.register
def _stop_all() -> None:
    """An iteration that was left half-way must end while its callbacks can still run, and no driver may be loading."""
    for session in list(_active):
        session.stop()
    for resources in _all_resources:
        lib.bf_resources_wait(resources)
