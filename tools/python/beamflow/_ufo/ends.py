"""Frames in and out of a running graph."""

from __future__ import annotations

import collections
import ctypes
import threading
import warnings
from collections.abc import Sequence

import numpy as np

from .. import _abi
from .._bridge import Array, PythonFilter, Refusal, describe_frames, view
from .._errors import BeamflowWarning, InputError
from .._graph import Node
from .._library import lib
from .._session import POLL
from .._sources import check_alike
from .tasks import TaskNode

# Frames that wait at an input before its feeder is held up.
_AHEAD = 2
# One lock for all ends, since an input's wait depends on the others of its run.
_changed = threading.Condition()


class Buffer:
    """One frame of float32."""

    def __init__(self, array: Array) -> None:
        self.array = array

    @classmethod
    def new_with_size(cls, sizes: Sequence[int], _context: None = None) -> Buffer:
        return cls(np.zeros(tuple(sizes)[::-1], np.float32))

    def _at(self, address: int) -> Array:
        memory = (ctypes.c_char * self.array.nbytes).from_address(address)
        return np.ndarray(self.array.shape, np.float32, memoryview(memory))

    def copy_host_array(self, address: int) -> None:
        self.array = self._at(address).copy()

    def set_host_array(self, address: int, _free: bool = False) -> None:
        """Borrows the memory."""
        self.array = self._at(address)


class End(TaskNode):
    """A task that the caller talks to during a run. The scheduler tells it of the run's course."""

    def __init__(self, name: str, kind: str, properties: Sequence[object] = ()) -> None:
        super().__init__(name, {"kind": kind, "inputs": int(kind == "sink"), "properties": properties})
        self._ends: list[End] = []  # of the latest run
        self._running = self._failed = False

    def _begin(self) -> None:
        raise NotImplementedError

    def _finish(self) -> None:
        raise NotImplementedError


def begin_run(ends: list[End]) -> None:
    with _changed:
        for end in ends:
            end._ends, end._running, end._failed = ends, True, False
            end._begin()
        _changed.notify_all()


def finish_run(ends: list[End], failed: bool) -> None:
    with _changed:
        for end in ends:
            end._running, end._failed = False, failed
            end._finish()
        _changed.notify_all()


class InputTask(End):
    def __init__(self) -> None:
        super().__init__("[input]", "source")
        self._frames: collections.deque[Array | None] = collections.deque()  # None ends a stream
        self._free: collections.deque[Buffer] = collections.deque()
        self._stopped = False
        self._orphaned = False  # the run has ended, but the caller's stream has not

    def release_input_buffer(self, buffer: Buffer) -> None:
        with _changed:
            if self._orphaned:
                warnings.warn("the run has ended, so frames are dropped until stop()", BeamflowWarning, stacklevel=2)
            else:
                self._frames.append(buffer.array.copy())
                for end in self._ends:
                    if isinstance(end, OutputTask) and not end._running:
                        end._expect_run()
            self._stopped = False
            self._free.append(buffer)
            _changed.notify_all()

    def get_input_buffer(self) -> Buffer:
        with _changed:
            _changed.wait_for(lambda: self._free and (len(self._frames) < _AHEAD or self._run_waits()))
            return self._free.popleft()

    def _run_waits(self) -> bool:
        """For another input, which the caller may feed only after this one."""
        return self._running and any(isinstance(end, InputTask) and not end._frames for end in self._ends)

    def stop(self) -> None:
        with _changed:
            if not self._stopped and not self._orphaned:
                self._frames.append(None)
            self._stopped, self._orphaned = True, False
            _changed.notify_all()

    def _begin(self) -> None:
        self._stopped &= bool(self._frames)
        self._orphaned = False

    def _finish(self) -> None:
        while self._frames and self._frames[0] is not None:
            self._frames.popleft()
        self._orphaned = not self._frames
        if self._frames:
            self._frames.popleft()

    def _node(self) -> Node:
        return Node._in_python(self._name, lambda: _Source(self._frames))


class _Source(PythonFilter):
    """Leaves the end of the stream in the queue, so that an empty one always means that frames are to come."""

    kind = _abi.SOURCE
    flags = _abi.IN_TURN

    def __init__(self, frames: collections.deque[Array | None]) -> None:
        self._frames = frames

    def _peek(self, task: int, patient: bool) -> Array | None:
        with _changed:
            while patient and not self._frames and not lib.bf_failed(task):
                _changed.wait(POLL)
            return self._frames[0] if self._frames else None

    def describe(self, task: int) -> None:
        first = self._peek(task, patient=True)
        if first is None:
            raise Refusal(InputError, "it was stopped before its first frame")
        self._shape, self._dtype = first.shape, first.dtype
        describe_frames(lib.bf_output(task).contents, self._shape, self._dtype)

    def process(self, task: int) -> None:
        out, form = lib.bf_out(task), lib.bf_output(task).contents
        count = 0
        while count < out.contents.count and (frame := self._peek(task, patient=count == 0)) is not None:
            check_alike(out.contents.first + count, frame, self._shape, self._dtype)
            view(out, form)[count] = frame
            count += 1
            with _changed:
                self._frames.popleft()
                _changed.notify_all()
        lib.bf_shorten(task, count, form.depth)


class OutputTask(End):
    def __init__(self) -> None:
        dimensions = {"name": "num-dims", "type": "uint", "default": 2, "range": (1, 2), "help": "Of a frame"}
        super().__init__("[output]", "sink", [dimensions])
        self._frames: collections.deque[Buffer] = collections.deque()
        self._held = False  # a frame is out, and not yet released
        self._ended = False  # and the caller has not yet been told

    def get_output_buffer(self) -> Buffer | None:
        with _changed:
            _changed.wait_for(lambda: self._frames or self._ended or self._failed)
            if self._frames:
                return self._frames.popleft()
            self._ended = False
            return None

    def release_output_buffer(self, _buffer: Buffer) -> None:
        with _changed:
            self._held = False
            _changed.notify_all()

    def _expect_run(self) -> None:
        """A caller who feeds again waits for new frames, not for news of the last run."""
        self._ended = self._failed = False

    def _begin(self) -> None:
        self._held, self._ended = bool(self._frames), False

    def _finish(self) -> None:
        self._ended = True
        if self._failed:
            self._frames.clear()

    def _node(self) -> Node:
        return Node._in_python(self._name, lambda: _Sink(self))


class _Sink(PythonFilter):
    kind = _abi.SINK
    flags = _abi.IN_TURN

    def __init__(self, owner: OutputTask) -> None:
        self._owner = owner

    def describe(self, task: int) -> None:
        # Complex values stay pairs of floats.
        self._form = _abi.Format.from_buffer_copy(lib.bf_input(task, 0).contents)
        self._form.is_complex = False
        if self._form.height == self._form.depth == 1:
            self._form.dimensions = min(self._owner.props.num_dims, 2)

    def process(self, task: int) -> None:
        frames, owner = lib.bf_in(task, 0), self._owner
        for index in range(frames.contents.count):
            buffer = Buffer(view(frames, self._form)[index].copy())
            with _changed:
                while owner._held:
                    if lib.bf_failed(task):
                        return
                    _changed.wait(POLL)
                owner._held = True
                owner._frames.append(buffer)
                _changed.notify_all()
            owner._signal("processed")
