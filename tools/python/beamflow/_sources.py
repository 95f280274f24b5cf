"""Arrays and iterators as sources. Their only copy on the host is the one into staging memory."""

from __future__ import annotations

import itertools
import os
import queue
import threading
from collections.abc import Iterable
from typing import Any, Callable

import numpy as np

from . import _abi
from ._bridge import Array, PythonFilter, Refusal, as_numbers, describe_frames, from_dlpack, view
from ._errors import InputError
from ._library import lib
from ._session import POLL

# Seconds that a begun batch waits for an iterator's next frame.
_LINGER = 0.002


class Computed:
    """Looks like an array, but each look at its data is a run. So it is read once, as an iterator."""


def check_alike(index: int, frame: Array, shape: tuple[int, ...], dtype: np.dtype[Any]) -> None:
    if frame.shape != shape or frame.dtype.name != dtype.name:
        raise Refusal(
            InputError, f"frame {index} is {frame.dtype.name} {frame.shape}, but the first is {dtype.name} {shape}"
        )


class ArraySource(PythonFilter):
    """Anything that can be sliced like an array of frames. Only the rows that a part needs are read."""

    kind = _abi.SOURCE
    reads_rows = True

    def __init__(self, frames: Any) -> None:
        self._frames = frames
        self._is_list = isinstance(frames, list)
        self._shape = tuple(frames[0].shape if self._is_list else frames.shape[1:])
        self._dtype = np.dtype((frames[0] if self._is_list else frames).dtype)

    def describe(self, task: int) -> None:
        form = lib.bf_output(task).contents
        describe_frames(form, self._shape, self._dtype)
        form.length = len(self._frames) if self._is_list else self._frames.shape[0]
        for index, frame in enumerate(self._frames if self._is_list else ()):
            check_alike(index, frame, self._shape, self._dtype)

    def process(self, task: int) -> None:
        out, form = lib.bf_out(task), lib.bf_output(task).contents
        batch = out.contents
        frames = slice(batch.first, batch.first + batch.count)
        rows = (..., slice(batch.row, batch.row + batch.rows), slice(None)) if len(self._shape) > 1 else (...,)
        if self._is_list:
            for index, frame in enumerate(self._frames[frames]):
                view(out, form)[index] = frame[rows]
        else:
            view(out, form)[...] = as_numbers(self._frames[(frames, *rows)])


class IteratorSource(PythonFilter):
    """A thread of its own draws the frames, so that one that never comes does not hold up Ctrl-C."""

    kind = _abi.SOURCE
    flags = _abi.IN_TURN

    def __init__(self, data: Iterable[Any], unread: list[Array]) -> None:
        """`unread` keeps an iterator's first frame for the next run, if this one only looks at its shape."""
        frames = iter(data)
        self._unread = unread if frames is data else []
        self._frames = itertools.chain(list(self._unread), frames)
        self._drawn: queue.SimpleQueue[Array | BaseException | None] = queue.SimpleQueue()
        self._copied = threading.Semaphore(0)
        self._next: Array | None = None
        self._ended = False

    def _draw(self) -> None:
        try:
            for frame in self._frames:
                self._drawn.put(as_numbers(frame))
                # The iterator may fill the same array again.
                while not self._copied.acquire(timeout=POLL):
                    if self.session.over.is_set():
                        return
            self._drawn.put(None)
        except BaseException as error:
            self._drawn.put(error)

    def _peek(self, task: int, patient: bool) -> Array | None:
        while self._next is None and not self._ended and not lib.bf_failed(task):
            try:
                drawn = self._drawn.get(timeout=POLL if patient else _LINGER)
            except queue.Empty:
                if patient:
                    continue
                break
            if isinstance(drawn, BaseException):
                raise drawn
            self._next, self._ended = drawn, drawn is None
        return self._next

    def describe(self, task: int) -> None:
        threading.Thread(target=self._draw, name="beamflow-source", daemon=True).start()
        first = self._peek(task, patient=True)
        if first is None:
            raise Refusal(InputError, "the iterator has no frames; it can be used for one run only")
        self._unread[:] = [first]
        self._shape, self._dtype = first.shape, first.dtype
        describe_frames(lib.bf_output(task).contents, self._shape, self._dtype)

    def process(self, task: int) -> None:
        out, form = lib.bf_out(task), lib.bf_output(task).contents
        self._unread.clear()
        count = 0
        while count < out.contents.count and (frame := self._peek(task, patient=count == 0)) is not None:
            check_alike(out.contents.first + count, frame, self._shape, self._dtype)
            view(out, form)[count] = frame
            self._next = None
            self._copied.release()
            count += 1
        lib.bf_shorten(task, count, form.depth)


def _is_sliceable(data: Any) -> bool:
    has_frames = isinstance(getattr(data, "dtype", None), np.dtype) and len(getattr(data, "shape", ())) > 2
    return has_frames and hasattr(data, "__getitem__")


def is_iterator(data: Any) -> bool:
    """Whether its frames can be had only one after the other."""
    if isinstance(data, Computed):
        return True
    indexed = isinstance(data, (list, tuple)) or hasattr(data, "__array__") or _is_sliceable(data)
    return isinstance(data, Iterable) and not indexed


def viewed(data: Any) -> Any:
    """With arrays in the place of DLPack tensors, in a list too."""
    return [from_dlpack(item) for item in data] if isinstance(data, (list, tuple)) else from_dlpack(data)


def source_of(data: Any) -> Callable[[], PythonFilter]:
    """Checks the data, and returns what makes its filter for each run."""
    if isinstance(data, (str, bytes, os.PathLike)):
        raise TypeError(f"{data!r} is no array; to read files, use beamflow.filters.read(path=...)")
    data = viewed(data)
    if is_iterator(data):
        unread: list[Array] = []
        return lambda: IteratorSource(data, unread)
    if isinstance(data, (list, tuple)) and data and np.ndim(data[0]) > 1:
        frames: Any = [as_numbers(frame) for frame in data]
    elif _is_sliceable(data) and not isinstance(data, np.ndarray):
        frames = data
    else:
        array = as_numbers(data)
        frames = array if array.ndim > 2 else array[np.newaxis]
    return lambda: ArraySource(frames)
