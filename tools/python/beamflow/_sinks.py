"""Sinks that give results to Python: as one array, or a frame at a time."""

from __future__ import annotations

import threading
from typing import Any

import numpy as np

from . import _abi
from ._bridge import Array, PythonFilter, Refusal, frame_shape, frame_type, view
from ._errors import OutputError, PipelineError
from ._library import lib
from ._session import POLL

# Frames that wait for a slow consumer, beyond those within the run's budget.
_AHEAD = 2


class Collector(PythonFilter):
    """Fills `out`, or a new array."""

    kind = _abi.SINK

    def __init__(self, out: Any = None) -> None:
        self._out = out
        self._batches: list[Array] = []
        self._storing = threading.Lock()

    def describe(self, task: int) -> None:
        form = lib.bf_input(task, 0).contents
        self._shape, self._dtype = frame_shape(form), frame_type(form)
        shape = (form.length, *self._shape)
        if form.length == _abi.UNKNOWN:
            if self._out is not None:
                raise Refusal(PipelineError, "`out` needs a stream whose length is known")
            lib.bf_self(task).contents.flags |= _abi.IN_TURN
        elif self._out is None:
            self._out = np.empty(shape, self._dtype)
        elif tuple(self._out.shape) != shape or not np.can_cast(self._dtype, self._out.dtype):
            raise Refusal(
                PipelineError, f"`out` is {self._out.dtype} {self._out.shape}, but the result is {self._dtype} {shape}"
            )

    def process(self, task: int) -> None:
        frames, form = lib.bf_in(task, 0), lib.bf_input(task, 0).contents
        batch = frames.contents
        if batch.depth != form.depth:
            raise Refusal(
                OutputError,
                f"frame {batch.first} has {batch.depth} planes, not {form.depth}, "
                "so the frames make no array; iterate over them instead",
            )
        place = slice(batch.first, batch.first + batch.count)
        if self._out is None:
            self._batches.append(view(frames, form).copy())
        elif type(self._out) in (np.ndarray, np.memmap):
            self._out[place] = view(frames, form)
        else:
            # Other containers might keep what they are given, or rewrite a whole chunk to store a part of it.
            with self._storing:
                self._out[place] = view(frames, form).copy()

    def result(self) -> Array:
        if self._out is None:
            return np.concatenate([np.empty((0, *self._shape), self._dtype), *self._batches])
        result: Array = self._out
        return result


class Measured(Exception):
    """Ends a run as soon as its frames are described."""

    def __init__(self, shape: tuple[int | None, ...], dtype: np.dtype[Any]) -> None:
        super().__init__(shape, dtype)
        self.shape, self.dtype = shape, dtype


class Gauge(PythonFilter):
    """Raises `Measured`, before any kernel is built or any frame moves."""

    kind = _abi.SINK

    def describe(self, task: int) -> None:
        form = lib.bf_input(task, 0).contents
        raise Measured((None if form.length == _abi.UNKNOWN else form.length, *frame_shape(form)), frame_type(form))


class Yielder(PythonFilter):
    """Posts each frame to the calling thread, and holds up the run while that is busy."""

    kind = _abi.SINK
    flags = _abi.IN_TURN

    def __init__(self) -> None:
        self._room = threading.Semaphore(_AHEAD)

    def describe(self, task: int) -> None:
        frame_type(lib.bf_input(task, 0).contents)

    def process(self, task: int) -> None:
        frames, form = lib.bf_in(task, 0), lib.bf_input(task, 0).contents
        for index in range(frames.contents.count):
            while not self._room.acquire(timeout=POLL):
                if lib.bf_failed(task):
                    return
            self.session.post(view(frames, form)[index].copy())
            self.session.post(self._room.release)
