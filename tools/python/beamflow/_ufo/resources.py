"""The devices, as UFO numbers them."""

from __future__ import annotations

import enum
from typing import Any

from .._session import devices


class GpuNodeInfo(enum.IntEnum):
    GLOBAL_MEM_SIZE = 0
    MAX_MEM_ALLOC_SIZE = 1
    LOCAL_MEM_SIZE = 2
    MAX_WORK_GROUP_SIZE = 3
    NAME = 4


class GpuNode:
    def __init__(self, index: int, device: dict[str, Any]) -> None:
        self._index, self.device = index, device

    def get_index(self) -> int:
        return self._index

    def get_info(self, what: int) -> Any:
        return self.device[("memory", "max_allocation", "local_memory", "max_group", "name")[GpuNodeInfo(what)]]


class Resources:
    """All instances stand for the process's devices, which open with the first run."""

    def get_gpu_nodes(self) -> list[GpuNode]:
        return [GpuNode(*pair) for pair in enumerate(device for device in devices() if device["selected"])]
