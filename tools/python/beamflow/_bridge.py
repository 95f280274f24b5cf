"""What the filters written in Python share: registering callbacks, and batches as arrays."""

from __future__ import annotations

import ctypes
import math
from typing import Any, Callable

import numpy as np
from numpy.typing import NDArray

from . import _abi
from ._errors import BY_CODE, PipelineError
from ._library import encode, lib
from ._session import Session

Array = NDArray[Any]


class Refusal(Exception):
    """Fails the run as a filter in C would, so that the message names the node."""

    def __init__(self, kind: type[Exception], message: str) -> None:
        super().__init__(message)
        self.code = BY_CODE.index(kind)


class PythonFilter:
    """A filter for one session. Its methods are the callbacks of a BfFilter."""

    kind: int
    flags = 0
    inputs = 0
    reads_rows = False

    def describe(self, task: int) -> None:
        raise NotImplementedError

    def process(self, task: int) -> None:
        raise NotImplementedError

    def flush(self, task: int) -> None:
        """The input of a stream filter has ended."""

    def register(self, session: Session) -> str:
        """Returns the filter's name in the session's registry."""
        self.session = session
        name = f"python-{len(session.kept)}"
        session.register(
            _abi.Filter(
                name=encode(name),
                kind=self.kind,
                inputs=self.inputs,
                flags=self.flags,
                describe=self._guard(self.describe),
                needs=ctypes.cast(lib.bf_same_rows, ctypes.c_void_p) if self.reads_rows else None,
                process=self._guard(self.process),
                flush=self._guard(self.flush) if self.kind == _abi.STREAM else _abi.Callback(),
            )
        )
        return name

    def _guard(self, method: Callable[[int], None]) -> Any:
        """ctypes would print an exception and carry on."""

        def guarded(task: int) -> None:
            try:
                method(task)
            except Refusal as refusal:
                lib.bf_fail(task, refusal.code, b"%s", str(refusal).encode(errors="replace"))
            except BaseException as error:
                self.session.fail(error)
                lib.bf_fail(task, 0, b"%s", b"Python raised an exception")

        return _abi.Callback(guarded)


def frame_shape(form: _abi.Format) -> tuple[int, ...]:
    width = form.width // 2 if form.is_complex else form.width
    if form.dimensions == 3 or form.depth > 1:
        return form.depth, form.height, width
    return (width,) if form.dimensions == 1 and form.height == 1 else (form.height, width)


def frame_type(form: _abi.Format) -> np.dtype[Any]:
    """Of the frames that a filter receives."""
    if form.is_complex and form.width % 2:
        raise Refusal(PipelineError, f"its frames are complex, but have an odd width of {form.width}")
    return np.dtype(np.complex64 if form.is_complex else np.float32)


def describe_frames(form: _abi.Format, shape: tuple[int, ...], dtype: np.dtype[Any]) -> None:
    """Types that the core does not know become float32 when they are staged."""
    if not 1 <= len(shape) <= 3:
        raise Refusal(PipelineError, f"a frame has 1, 2 or 3 dimensions, not the shape {shape}")
    form.is_complex = dtype.kind == "c"
    form.dimensions = len(shape)
    form.depth, form.height, width = (1, 1, *shape)[-3:]
    form.width = width * 2 if form.is_complex else width
    form.sample = _abi.SAMPLES.index(dtype.name) if dtype.name in _abi.SAMPLES else 0


def view(frames: Any, form: _abi.Format) -> Array:
    """A batch's own memory, which ends with the callback: never let the array escape or name it in a variable,
    where a traceback would keep it."""
    batch = frames.contents
    dtype = np.dtype("complex64" if form.is_complex else _abi.SAMPLES[batch.sample])
    wanted = frame_shape(form)
    shape = (batch.depth, batch.rows, wanted[-1])[-len(wanted) :]
    size, start = math.prod(shape) * dtype.itemsize, lib.bf_data(frames, 0)
    # The distance between frames is 0 where one repeats.
    stride = lib.bf_data(frames, 1) - start if batch.count > 1 else size
    strides = [math.prod(shape[axis + 1 :]) * dtype.itemsize for axis in range(len(shape))]
    memory = (ctypes.c_char * (stride * (batch.count - 1) + size)).from_address(start)
    return np.ndarray((batch.count, *shape), dtype, memoryview(memory), strides=(stride, *strides))


def from_dlpack(data: Any) -> Any:
    """A view of a tensor that NumPy can reach only through DLPack. Anything else stays as it is."""
    return np.from_dlpack(data) if hasattr(data, "__dlpack__") and not hasattr(data, "__array__") else data


def as_numbers(data: Any) -> Array:
    if isinstance(data, np.ma.MaskedArray) and data.mask.any():
        raise TypeError("a mask would be lost; choose the masked values with .filled()")
    array = np.asarray(from_dlpack(data))
    if array.dtype.kind not in "buifc":
        raise TypeError(f"frames must hold numbers, not {array.dtype} ({type(data).__name__})")
    return array
