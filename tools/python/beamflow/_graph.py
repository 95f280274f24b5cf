"""Nodes and graphs. They are plain Python until a run builds their counterparts in C."""

from __future__ import annotations

import ctypes
import itertools
import json
import reprlib
from collections.abc import Generator, Iterator, Sequence
from typing import TYPE_CHECKING, Any, Callable

import numpy as np

from . import _catalog
from ._bridge import Array, PythonFilter
from ._errors import PipelineError
from ._function import FunctionFilter
from ._library import Text, call, encode, lib, owned, take_text
from ._session import RunOptions, Session
from ._sinks import Collector, Gauge, Measured, Yielder
from ._sources import Computed, source_of

if TYPE_CHECKING:
    from typing_extensions import Unpack

_brief = reprlib.Repr()
_brief.maxstring = _brief.maxother = 100


class Node(Computed):
    """A filter with its properties and inputs. Nothing is computed until it is run or read."""

    def __init__(self, filter_name: str, /, *inputs: Any, **properties: Any) -> None:
        """`beamflow.filters` makes nodes more briefly. An input is a node, or what `source` takes."""
        self.filter = filter_name
        self.name: str | None = None
        self._inputs = [_as_node(item) for item in inputs]
        self._make: Callable[[], PythonFilter] | None = None
        self._properties: dict[str, Any] = {}
        self.set(**properties)

    @classmethod
    def _in_python(cls, label: str, make: Callable[[], PythonFilter], inputs: Sequence[Any] = ()) -> Node:
        node = cls("[dummy]", *inputs)
        node.filter, node._make = label, make
        return node

    def set(self, /, **properties: Any) -> Node:
        """Sets properties, with `_` for `-`; None restores a default. Returns the node."""
        if self._make:
            raise PipelineError(f"node '{self.name or self.filter}' runs in Python and has no properties")
        given = {key.rstrip("_").replace("_", "-"): value for key, value in properties.items()}
        _catalog.check_node(self.filter, self.name, given)
        # The order of setting matters where one property overrides another.
        self._properties = {key: value for key, value in self._properties.items() if key not in given} | given
        return self

    def named(self, name: str) -> Node:
        """Names the node for messages and results. Returns the node."""
        self.name = name
        return self

    def run(self, **options: Unpack[RunOptions]) -> dict[str, Any]:
        """Runs all that leads to this sink; see `Graph.run`."""
        return Graph(self).run(**options)

    def to_array(self, *, out: Any = None, **options: Unpack[RunOptions]) -> Array:
        """All of this node's frames; see `Graph.to_array`."""
        return Graph(self).to_array(out=out, **options)

    def frames(self, **options: Unpack[RunOptions]) -> Generator[Array, None, None]:
        """This node's frames, one at a time; see `Graph.frames`."""
        return Graph(self).frames(**options)

    def __iter__(self) -> Iterator[Array]:
        return self.frames()

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        if copy is False:
            raise ValueError("a node holds no data, so its array cannot be had without a copy")
        return np.asarray(self.to_array(), dtype)

    @property
    def shape(self) -> tuple[int | None, ...]:
        """That of `to_array()`, found without computing. It begins with None if the stream's length is unknown."""
        return self._measure().shape

    @property
    def dtype(self) -> np.dtype[Any]:
        """That of `to_array()`: float32 or complex64."""
        return self._measure().dtype

    def _measure(self) -> Measured:
        session = Session({})
        try:
            session.complete(Graph(self)._work(session, Gauge()))
        except Measured as measured:
            return measured
        raise PipelineError(f"node '{self.name or self.filter}' has no frames to describe")

    def __repr__(self) -> str:
        """It lacks the shape, because finding that may wait for a live source."""
        words = [self.filter, *([repr(self.name)] if self.name else [])]
        words += [f"{key}={_brief.repr(value)}" for key, value in self._properties.items()]
        inputs = ", ".join(node.name or node.filter for node in self._inputs)
        return f"<beamflow.Node {' '.join(words)}{f' of {inputs}' if inputs else ''}>"

    def _kind(self) -> str:
        if self._make:
            return "frame" if self._inputs else "source"
        return str(_catalog.descriptions()[self.filter]["kind"])


def source(data: Any) -> Node:
    """A node that emits an array's frames, or those of a list or iterator of arrays.

    An array of 1 or 2 dimensions is one frame; with 3 or 4, the first counts the frames. Any layout and type of
    number works, and so do memory maps and h5py datasets. The data is read during the run, not now.
    """
    return Node._in_python("array", source_of(data))


def _as_node(data: Any) -> Node:
    return data if isinstance(data, Node) else source(data)


def apply(
    function: Callable[..., Any],
    /,
    *inputs: Any,
    shape: Sequence[int] | None = None,
    dtype: Any = None,
    in_order: bool = False,
) -> Node:
    """A node that calls `function` with a frame of each input, and emits the frame that it returns.

    `shape` and `dtype` (float32 or complex64) describe that frame; by default it is like the first input's. Several
    threads call the function, in any order, unless `in_order`. An exception in it ends the run and is raised again.
    """
    if not callable(function) or not inputs:
        raise TypeError("apply() takes a function, and then at least one input")
    sizes = None if shape is None else tuple(shape)
    label = getattr(function, "__name__", "function")
    return Node._in_python(label, lambda: FunctionFilter(function, len(inputs), sizes, dtype, in_order), inputs)


class Graph:
    """The given nodes and all that leads to them, or a pipeline from a file. It can run any number of times."""

    def __init__(self, *ends: Node) -> None:
        self._nodes: dict[str, Node] = {}
        #: What the latest run did: its plan, `results` by node, `warnings`, `seconds` and `devices`.
        self.report: dict[str, Any] = {}
        nodes = _upstream(ends)
        taken = {node.name for node in nodes}
        names: dict[Node, str] = {}
        for node in nodes:
            numbered = itertools.chain([node.filter], (f"{node.filter}-{i}" for i in itertools.count(2)))
            name = node.name or next(name for name in numbered if name not in taken)
            if name in self._nodes:
                raise PipelineError(f"two nodes are named '{name}'")
            taken.add(name)
            names[node], self._nodes[name] = name, node
        self._edges = [(names[item], names[node], port) for node in nodes for port, item in enumerate(node._inputs)]

    @classmethod
    def _take(cls, handle: int) -> Graph:
        with owned(handle, lib.bf_graph_free):
            form = json.loads(take_text(lib.bf_graph_to_json(handle)))
        graph = cls()
        for node in form["nodes"]:
            # JSON has infinity as text, also inside a list.
            values = {k: list(map(float, v)) if isinstance(v, list) else v for k, v in node["properties"].items()}
            graph._nodes[node["name"]] = Node(node["plugin"], **values).named(node["name"])
        graph._edges = [(edge["from"]["name"], edge["to"]["name"], edge["to"]["input"]) for edge in form["edges"]]
        return graph

    @classmethod
    def load(cls, path: Text) -> Graph:
        """Reads a JSON file, as `beamflow run` does."""
        return cls._take(call(lib.bf_graph_load, _catalog.registry(), encode(path)))

    @classmethod
    def from_json(cls, text: str) -> Graph:
        """Reads the JSON form."""
        return cls._take(call(lib.bf_graph_from_json, _catalog.registry(), text.encode(), len(text.encode())))

    @classmethod
    def parse(cls, text: str) -> Graph:
        """Reads the syntax of `beamflow launch`."""
        words = (ctypes.c_char_p * 2)(encode(text), None)
        return cls._take(call(lib.bf_graph_parse, _catalog.registry(), words, 0))

    def to_json(self) -> str:
        """The JSON form, which has no place for arrays and Python functions."""
        for name, node in self._nodes.items():
            if node._make:
                raise PipelineError(f"node '{name}' runs in Python, so it cannot be saved as JSON")
        with owned(lib.bf_graph_new(_catalog.registry()), lib.bf_graph_free) as graph:
            _build(graph, {name: (node.filter, node._properties) for name, node in self._nodes.items()}, self._edges)
            return take_text(lib.bf_graph_to_json(graph))

    def __getitem__(self, name: str) -> Node:
        """The node of that name, to `set` its properties."""
        if name not in self._nodes:
            raise PipelineError(f"there is no node '{name}'; there are {', '.join(self._nodes)}")
        return self._nodes[name]

    def __iter__(self) -> Iterator[Array]:
        return self.frames()

    def feed(self, name: str, data: Any) -> Graph:
        """Puts arrays, as `source` takes them, in the place of a source node or at an open input. Returns the graph."""
        if self[name]._kind() == "source":
            self._nodes[name] = source(data)
        elif any(consumer == name and port == 0 for _, consumer, port in self._edges):
            raise PipelineError(f"node '{name}' is no source, and its input is connected")
        else:
            self._nodes[f"{name}-input"] = source(data)
            self._edges.append((f"{name}-input", name, 0))
        return self

    def run(self, **options: Unpack[RunOptions]) -> dict[str, Any]:
        """Runs the graph to its end, and returns `report`. `RunOptions` lists the keywords."""
        session = Session(options)
        session.complete(self._work(session))
        return self.report

    def to_array(self, node: str | None = None, *, out: Any = None, **options: Unpack[RunOptions]) -> Array:
        """Runs the graph, and returns the frames of `node` as float32 or complex64, with the frame as first index.

        `node` defaults to the graph's only end. A sink gives what it would have stored, and stores nothing.
        `out` is an array to fill, or anything that takes slices like one.
        """
        session, collector = Session(options), Collector(out)
        session.complete(self._work(session, collector, node))
        return collector.result()

    def frames(self, node: str | None = None, **options: Unpack[RunOptions]) -> Generator[Array, None, None]:
        """Like `to_array`, but yields the frames in order, in bounded memory. Closing the generator ends the run."""
        session = Session(options)
        return session.items(self._work(session, Yielder(), node))

    def _only_end(self) -> str:
        producers = {edge[0] for edge in self._edges}
        ends = [name for name in self._nodes if name not in producers]
        if len(ends) != 1:
            raise PipelineError(f"the graph has {len(ends)} ends ({', '.join(ends)}); name the node that you want")
        return ends[0]

    def _work(self, session: Session, sink: PythonFilter | None = None, tap: str | None = None) -> Callable[[], None]:
        """What the session's thread does, with the graph as it is now."""
        nodes: dict[str, tuple[PythonFilter | str, dict[str, Any]]] = {
            name: (node._make() if node._make else node.filter, node._properties) for name, node in self._nodes.items()
        }
        edges = list(self._edges)
        if sink:
            tap = self._only_end() if tap is None else tap
            if self[tap]._kind() == "sink":
                nodes[tap] = (sink, {})
            else:
                nodes[f"{tap} to Python"] = (sink, {})
                edges.append((tap, f"{tap} to Python", 0))

        def work() -> None:
            named = {
                name: (which if isinstance(which, str) else which.register(session), properties)
                for name, (which, properties) in nodes.items()
            }
            with owned(lib.bf_graph_new(session.registry), lib.bf_graph_free) as graph:
                _build(graph, named, edges)
                with owned(lib.bf_run_new(graph, session.resources), lib.bf_run_free) as run:
                    call(session.execute, run)
                    self.report = json.loads(take_text(lib.bf_run_to_json(run)))

        return work


def _upstream(ends: Sequence[Node]) -> list[Node]:
    """Each node once, after its inputs."""
    done: dict[Node, None] = {}
    pending = list(reversed(ends))
    while pending:
        if missing := [node for node in pending[-1]._inputs if node not in done]:
            pending += reversed(missing)
        else:
            done[pending.pop()] = None
    return list(done)


def _build(graph: int, nodes: dict[str, tuple[str, dict[str, Any]]], edges: list[tuple[str, str, int]]) -> None:
    handles = {name: _catalog.add_node(graph, which, name, properties) for name, (which, properties) in nodes.items()}
    for producer, consumer, port in edges:
        call(lib.bf_graph_connect, graph, handles[producer], handles[consumer], port)
