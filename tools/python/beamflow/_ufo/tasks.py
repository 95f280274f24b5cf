"""Tasks: a filter's name, properties and signal handlers, until a scheduler makes nodes of them."""

from __future__ import annotations

import enum
import itertools
from typing import Any, Callable

from gi.repository import GLib

from .. import _catalog
from .._errors import PipelineError
from .._graph import Node
from .properties import HasProperties, as_filter_stores
from .resources import GpuNode

_handler_ids = itertools.count(1)


class TaskMode(enum.IntFlag):
    PROCESSOR = 1
    GENERATOR = 2
    REDUCTOR = 4
    SINK = 8
    CPU = 16
    GPU = 32


_MODES = {"source": TaskMode.GENERATOR, "stream": TaskMode.REDUCTOR, "sink": TaskMode.SINK}


class TaskNode(HasProperties):
    def __init__(self, name: str, description: dict[str, Any]) -> None:
        super().__init__(description["properties"])
        self._name, self._description = name, description
        self._gpu: GpuNode | None = None
        self._handlers: dict[str, dict[int, Callable[[], object]]] = {"processed": {}, "generated": {}}

    def __repr__(self) -> str:
        return f"<Ufo task {self._name}>"

    def get_plugin_name(self) -> str:
        return self._name

    def get_num_inputs(self) -> int:
        return int(self._description["inputs"])

    def uses_gpu(self) -> bool:
        return bool(self._description.get("on_device"))

    def get_mode(self) -> TaskMode:
        place = TaskMode.GPU if self.uses_gpu() else TaskMode.CPU
        return _MODES.get(self._description["kind"], TaskMode.PROCESSOR) | place

    def set_proc_node(self, gpu: GpuNode) -> None:
        self._gpu = gpu

    def connect(self, signal: str, handler: Callable[..., object], *data: Any) -> int:
        if signal not in self._handlers:
            raise TypeError(f"{self!r} has no signal '{signal}'")
        number = next(_handler_ids)
        self._handlers[signal][number] = lambda: handler(self, *data)
        return number

    def disconnect(self, number: int) -> None:
        for handlers in self._handlers.values():
            handlers.pop(number, None)

    def _signal(self, signal: str, times: int = 1) -> None:
        for handler in list(self._handlers[signal].values()) * times:
            handler()

    def _node(self) -> Node:
        return Node(self._name, **self._values)


class FilterTask(TaskNode):
    """A filter of the registry."""

    def __init__(self, name: str) -> None:
        super().__init__(name, _catalog.descriptions()[name])

    def _stored(self, item: dict[str, Any], value: Any) -> Any:
        return as_filter_stores(self._name, item, value)

    def get_property(self, name: str) -> Any:
        value = super().get_property(name)
        return "" if value is None and (self._name, name) == ("write", "filename") else value


class CopyTask(FilterTask):
    def __init__(self) -> None:
        super().__init__("[copy]")


class PluginManager:
    def get_all_task_names(self) -> list[str]:
        return [name for name in _catalog.descriptions() if not name.startswith("[")]

    def get_task(self, name: str) -> TaskNode:
        try:
            _catalog.check_node(name, None, {})
        except PipelineError as error:
            raise GLib.Error(str(error)) from None
        return FilterTask(name)

    def get_task_from_package(self, package: str, name: str) -> TaskNode:
        raise GLib.Error(
            f"UFO's package '{package}', with its task '{name}', is not provided; "
            "use tofu's methods fbp and dfi, or `beamflow reconstruct --method` with tv, sirt or cgls"
        )
