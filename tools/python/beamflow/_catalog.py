"""The installed filters: their descriptions, and setting their properties."""

from __future__ import annotations

import ctypes
import functools
import itertools
import json
import os
import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np

from ._errors import BeamflowWarning, PipelineError
from ._library import call, decode, encode, lib, owned, take_text


@functools.cache
def _load(_plugin_path: str | None) -> tuple[int, dict[str, Any]]:
    registry = lib.bf_registry_new()
    problems = lib.bf_registry_problems(registry)
    for problem in itertools.takewhile(bool, (problems[i] for i in itertools.count())):
        warnings.warn(decode(problem), BeamflowWarning, stacklevel=2)
    return registry, json.loads(take_text(call(lib.bf_registry_to_json, registry, None)))


def registry() -> int:
    """A registry that nobody adds to, so all threads may share it."""
    return _load(os.environ.get("BEAMFLOW_PLUGIN_PATH"))[0]


def descriptions() -> dict[str, Any]:
    return _load(os.environ.get("BEAMFLOW_PLUGIN_PATH"))[1]


def _set(node: int, name: str, value: Any) -> None:
    if value is None or isinstance(value, (str, bytes, os.PathLike)):
        call(lib.bf_node_set, node, encode(name), None if value is None else encode(value))
        return
    if isinstance(value, ctypes.c_void_p):
        call(lib.bf_node_set_pointer, node, encode(name), value)
        return
    try:
        numbers = np.asarray(value).astype(np.float64, casting="same_kind", order="C")
    except (TypeError, ValueError):
        numbers = None
    if numbers is None or numbers.ndim > 1:
        raise PipelineError(f"{name} takes text, a number or a flat list of numbers, not {value!r}")
    call(lib.bf_node_set_numbers, node, encode(name), numbers.ctypes.data, numbers.size)


def add_node(graph: int, filter_name: str, name: str | None, properties: Mapping[str, Any]) -> int:
    node: int = call(lib.bf_graph_add, graph, encode(filter_name), None if name is None else encode(name))
    for key, value in properties.items():
        _set(node, key, value)
    return node


def check_node(filter_name: str, name: str | None, properties: Mapping[str, Any]) -> None:
    """Raises now what a run would raise later, so that the traceback shows the faulty line."""
    with owned(lib.bf_graph_new(registry()), lib.bf_graph_free) as graph:
        add_node(graph, filter_name, name, properties)
