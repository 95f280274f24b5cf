"""Between NumPy arrays and `Ufo.Buffer`."""

from __future__ import annotations

from typing import Any

import numpy as np

from beamflow._bridge import Array
from beamflow._ufo.ends import Buffer


def asarray(buffer: Buffer | None) -> Array:
    """A view of the buffer, rows first."""
    if buffer is None:
        raise ValueError("there is no buffer: the stream has ended, or its run has failed")
    return buffer.array


def fromarray(array: Any) -> Buffer:
    """A new buffer with a float32 copy."""
    return Buffer(np.asarray(array).astype(np.float32, order="C", casting="same_kind"))


def fromarray_inplace(buffer: Buffer, array: Any) -> None:
    """Copies the array into the buffer, which takes its shape."""
    if buffer.array.shape != np.shape(array):
        buffer.array = np.empty(np.shape(array), np.float32)
    np.copyto(buffer.array, array)


def empty_like(array: Any) -> Buffer:
    return Buffer(np.empty(np.shape(array), np.float32))
