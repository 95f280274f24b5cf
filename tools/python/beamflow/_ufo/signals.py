"""Filters that give a task's signals. A graph has them only where a handler is connected."""

from __future__ import annotations

import ctypes

from .. import _abi
from .._bridge import PythonFilter, Refusal
from .._errors import PipelineError
from .._library import lib
from .tasks import TaskNode


class Announcer(PythonFilter):
    """Passes frames on where they are, and signals each."""

    kind = _abi.STREAM
    flags = _abi.ANYWHERE

    def __init__(self, owner: TaskNode, signal: str) -> None:
        self._owner, self._signal = owner, signal

    def describe(self, task: int) -> None:
        lib.bf_output(task).contents.missing_planes = lib.bf_input(task, 0).contents.missing_planes

    def process(self, task: int) -> None:
        frames = lib.bf_in(task, 0)
        lib.bf_emit(task, frames)
        self._owner._signal(self._signal, frames.contents.count)

    def flush(self, task: int) -> None:
        if self._signal == "generated":
            self._owner._signal(self._signal)


class AnnouncingMemoryOut(PythonFilter):
    """Stands in for memory-out, whose handlers must find the frame stored, and all before it."""

    kind = _abi.SINK
    flags = _abi.IN_TURN

    def __init__(self, owner: TaskNode) -> None:
        self._owner, self._address, self._room = owner, owner.props.pointer, owner.props.max_size // 4 * 4

    def describe(self, task: int) -> None:
        if not self._address or not self._room:
            raise Refusal(PipelineError, "set its pointer, and a max-size with room for a float")

    def process(self, task: int) -> None:
        frames = lib.bf_in(task, 0)
        batch = frames.contents
        size = 4 * batch.depth * batch.height * batch.width
        for index in range(batch.count):
            if size > self._room:
                lib.bf_warn(task, b"the frames exceed max-size, and the rest is discarded")
            stored = min(size, self._room)
            ctypes.memmove(self._address, lib.bf_data(frames, index), stored)
            self._address, self._room = self._address + stored, self._room - stored
            self._owner._signal("processed")
