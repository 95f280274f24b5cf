"""Properties as PyGObject presents them."""

from __future__ import annotations

import ctypes
import json
import warnings
from types import SimpleNamespace
from typing import Any

import numpy as np

from .. import _catalog
from .._errors import BeamflowWarning, PipelineError
from .._library import lib, owned, take_text

_NUMBERS = {"int": "gint", "uint": "guint", "ulong": "gulong", "float": "gfloat", "double": "gdouble"}
_TYPES = {**_NUMBERS, "bool": "gboolean", "string": "gchararray", "enum": "GEnum", "pointer": "gulong"}


class EnumValue(int):
    value_nick: str
    __enum_values__: dict[int, EnumValue]


def _enum_values(numbers: dict[str, int]) -> dict[str, EnumValue]:
    by_nick = {nick: EnumValue(number) for nick, number in numbers.items()}
    by_number = {int(value): value for value in by_nick.values()}
    for nick, value in by_nick.items():
        value.value_nick, value.__enum_values__ = nick, by_number
    return by_nick


def _from_json(item: dict[str, Any], value: Any) -> Any:
    """JSON has infinity as text."""
    if item["type"] in ("float[]", "double[]"):
        return list(map(float, value))
    return float(value) if item["type"] in ("float", "double") else value


class Props:
    """`owner.props`: its properties as attributes."""

    def __init__(self, owner: HasProperties) -> None:
        vars(self)["_owner"] = owner

    def __dir__(self) -> list[str]:
        return [name.replace("-", "_") for name in self._owner._described]

    def _check(self, name: str) -> None:
        if name.replace("_", "-") not in self._owner._described:
            raise AttributeError(f"{self._owner!r} has no property '{name}'")

    def __getattr__(self, name: str) -> Any:
        self._check(name)
        return self._owner.get_property(name)

    def __setattr__(self, name: str, value: Any) -> None:
        self._check(name)
        self._owner.set_property(name, value)


class HasProperties:
    """Its properties are described as in the catalog. `_values` has those that differ from their defaults."""

    def __init__(self, described: list[dict[str, Any]]) -> None:
        self._described = {item["name"]: item | {"default": _from_json(item, item["default"])} for item in described}
        self._values: dict[str, Any] = {}

    @property
    def props(self) -> Props:
        return Props(self)

    def _find(self, name: str) -> dict[str, Any]:
        if name.replace("_", "-") not in self._described:
            raise TypeError(f"{self!r} has no property '{name}'")
        return self._described[name.replace("_", "-")]

    def _stored(self, item: dict[str, Any], value: Any) -> Any:
        """The value in the form of the item's default."""
        return value

    def get_property(self, name: str) -> Any:
        item = self._find(name)
        value = self._values.get(item["name"], item["default"])
        if item["type"] == "enum":
            return _enum_values(item["values"])[value]
        if item["type"].endswith("[]"):
            return list(value)
        if item["type"] == "pointer":
            return value.value if value else 0
        return value

    def set_property(self, name: str, value: Any) -> None:
        item = self._find(name)
        try:
            stored = self._stored(item, value)
        except PipelineError as error:
            if item["type"] not in _NUMBERS or not isinstance(value, (int, float, np.number)):
                raise
            warnings.warn(f"{error}; it stays {self.get_property(name)}", BeamflowWarning, stacklevel=3)
            return
        # The order of setting matters where one property overrides another.
        self._values.pop(item["name"], None)
        if stored != item["default"]:
            self._values[item["name"]] = stored

    def set_properties(self, **values: Any) -> None:
        for name, value in values.items():
            self.set_property(name, value)

    def list_properties(self) -> list[SimpleNamespace]:
        return [self._specification(item) for item in self._described.values()]

    def _specification(self, item: dict[str, Any]) -> SimpleNamespace:
        kind = item["type"]
        entry = SimpleNamespace(
            name=item["name"], blurb=item["help"], value_type=SimpleNamespace(name=_TYPES.get(kind, "GValueArray"))
        )
        if "range" in item or kind == "pointer":
            limits = item.get("range", (0, 2**64 - 1))
            entry.minimum, entry.maximum = map(float if kind in ("float", "double") else int, limits)
        if kind == "enum":
            entry.enum_class = EnumValue
        return entry


def as_filter_stores(filter_name: str, item: dict[str, Any], value: Any) -> Any:
    """Checks the value and narrows it, by setting it on a node and reading it back."""
    if item["type"] == "pointer":
        return ctypes.c_void_p(int(value)) if value else None
    # tofu's flow writes an unset string back as it showed it.
    if item["type"] == "string" and item["default"] is None and value in ("", "None"):
        return None
    if item["type"] == "bool":
        value = bool(value)
    with owned(lib.bf_graph_new(_catalog.registry()), lib.bf_graph_free) as graph:
        _catalog.add_node(graph, filter_name, None, {item["name"]: value})
        if item["type"] == "string" and value is not None:
            return value
        (node,) = json.loads(take_text(lib.bf_graph_to_json(graph)))["nodes"]
    return _from_json(item, node["properties"].get(item["name"], item["default"]))
