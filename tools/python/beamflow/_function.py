"""A Python function as a filter."""

from __future__ import annotations

from typing import Any, Callable

import numpy as np

from . import _abi
from ._bridge import PythonFilter, Refusal, as_numbers, describe_frames, frame_shape, frame_type, view
from ._errors import PipelineError
from ._library import lib


class FunctionFilter(PythonFilter):
    flags = _abi.ON_HOST | _abi.CHECKS_FRAMES

    def __init__(
        self, function: Callable[..., Any], inputs: int, shape: tuple[int, ...] | None, dtype: Any, in_order: bool
    ) -> None:
        self.kind = _abi.STREAM if in_order else _abi.FRAME
        self.inputs = inputs
        self._function, self._shape, self._dtype = function, shape, dtype

    def describe(self, task: int) -> None:
        form = lib.bf_output(task).contents
        types = [frame_type(lib.bf_input(task, port).contents) for port in range(self.inputs)]
        dtype = types[0] if self._dtype is None else np.dtype(self._dtype)
        if dtype not in (np.float32, np.complex64):
            raise Refusal(PipelineError, f"dtype is float32 or complex64, not {dtype}")
        describe_frames(form, frame_shape(form) if self._shape is None else self._shape, dtype)

    def _output(self, task: int) -> Any:
        if self.kind == _abi.FRAME:
            return lib.bf_out(task)
        first, form = lib.bf_in(task, 0), lib.bf_output(task).contents
        depth = first.contents.depth if form.depth == lib.bf_input(task, 0).contents.depth else form.depth
        out = lib.bf_new_shaped(task, first.contents.count, form.width, form.height, depth)
        for index in range(first.contents.count):
            lib.bf_add_metadata(out, index, lib.bf_metadata(first, index))
        return out

    def process(self, task: int) -> None:
        out, form = self._output(task), lib.bf_output(task).contents
        inputs = [(lib.bf_in(task, port), lib.bf_input(task, port).contents) for port in range(self.inputs)]
        shape = view(out, form).shape[1:]
        for index in range(out.contents.count):
            if lib.bf_failed(task):
                return
            # Copies, because the function may change or keep them.
            returned = self._function(*(view(*batch)[index].copy() for batch in inputs))
            if returned is None:
                raise Refusal(PipelineError, "the function returned None, not a frame")
            frame = as_numbers(returned)
            if frame.shape != shape:
                raise Refusal(PipelineError, f"the function returned {frame.shape}, not {shape}; give it as `shape`")
            if frame.dtype.kind == "c" and not form.is_complex:
                raise Refusal(PipelineError, "the function returned complex values; give dtype=numpy.complex64")
            if form.is_complex and frame.dtype.kind != "c":
                raise Refusal(PipelineError, "the function returned real values; give dtype=numpy.float32")
            view(out, form)[index] = frame
        if self.kind == _abi.STREAM:
            lib.bf_emit(task, out)
