"""Graphs of tasks, and running them."""

from __future__ import annotations

import collections
import datetime
import functools
import json
import sys
import threading
import time
from pathlib import Path

from gi.repository import GLib

from .._errors import CancelledError, Error
from .._graph import Graph, Node
from .._session import RunOptions, Session
from .ends import End, OutputTask, begin_run, finish_run
from .properties import HasProperties
from .resources import Resources
from .signals import Announcer, AnnouncingMemoryOut
from .tasks import TaskMode, TaskNode


class TaskGraph:
    def __init__(self) -> None:
        self._edges: list[tuple[TaskNode, TaskNode, int]] = []

    def connect_nodes(self, producer: TaskNode, consumer: TaskNode) -> None:
        self.connect_nodes_full(producer, consumer, 0)

    def connect_nodes_full(self, producer: TaskNode, consumer: TaskNode, port: int) -> None:
        if not isinstance(producer, TaskNode) or not isinstance(consumer, TaskNode):
            raise TypeError(f"only tasks can be connected, not {producer!r} and {consumer!r}")
        self._edges.append((producer, consumer, int(port)))

    def get_nodes(self) -> list[TaskNode]:
        return list(dict.fromkeys(task for edge in self._edges for task in edge[:2]))

    def get_roots(self) -> list[TaskNode]:
        return [task for task in self.get_nodes() if all(task is not edge[1] for edge in self._edges)]

    def get_leaves(self) -> list[TaskNode]:
        return [task for task in self.get_nodes() if all(task is not edge[0] for edge in self._edges)]

    def save_to_json(self, path: str) -> None:
        try:
            Path(path).write_text(self._graph(signals=False).to_json() + "\n", "utf-8", "surrogateescape")
        except (Error, OSError) as error:
            raise GLib.Error(str(error)) from None

    def _graph(self, signals: bool) -> Graph:
        graph = Graph()
        counts: collections.Counter[str] = collections.Counter()
        names, entries, exits = {}, {}, {}
        for task in self.get_nodes():
            counts[task._name] += 1
            name = names[task] = task._name if counts[task._name] == 1 else f"{task._name}-{counts[task._name]}"
            graph._nodes[name] = task._node()
            entries[task], exits[task] = _add_signals(graph, name, task) if signals else (name, name)
        for producer, consumer, port in self._edges:
            graph._edges.append((exits[producer], names[consumer] if port else entries[consumer], port))
        return graph


def _add_signals(graph: Graph, name: str, task: TaskNode) -> tuple[str, str]:
    """Returns the nodes that now take the task's input 0, and give its output."""
    mode = task.get_mode()
    signal = "generated" if mode & TaskMode.GENERATOR else "processed"
    if not task._handlers[signal] or isinstance(task, OutputTask):
        return name, name
    if task._name == "memory-out" and task.props.memory_location.value_nick == "host":
        graph._nodes[name] = Node._in_python(name, functools.partial(AnnouncingMemoryOut, task))
        return name, name
    announcer = f"{name} {signal}"
    graph._nodes[announcer] = Node._in_python(announcer, functools.partial(Announcer, task, signal))
    # Only in front of these is there one frame for each that they take.
    if mode & (TaskMode.REDUCTOR | TaskMode.SINK):
        graph._edges.append((announcer, name, 0))
        return announcer, name
    graph._edges.append((name, announcer, 0))
    return name, announcer


def _split_trace(path: Path) -> None:
    """UFO has the devices' events in a file of their own."""
    events = [event for event in json.loads(path.read_bytes())["traceEvents"] if event["pid"] > 0]
    path.with_name(path.name.replace("trace", "opencl", 1)).write_text(json.dumps({"traceEvents": events}))


class Scheduler(HasProperties):
    def __init__(self, **properties: object) -> None:
        super().__init__(
            [
                {"name": "enable-tracing", "type": "bool", "default": False, "help": "Write a trace of each run"},
                {"name": "expand", "type": "bool", "default": True, "help": "Use several devices"},
                {"name": "timestamps", "type": "bool", "default": False, "help": "Attach the time to each frame"},
                {"name": "time", "type": "double", "default": 0, "help": "Seconds that the last run took"},
            ]
        )
        self._resources = Resources()
        self._lock = threading.Lock()
        self._session: Session | None = None
        self._aborted = self._has_run = False
        self.set_properties(**properties)

    def __repr__(self) -> str:
        return "<Ufo scheduler>"

    def set_resources(self, resources: Resources) -> None:
        self._resources = resources

    def get_resources(self) -> Resources:
        return self._resources

    def abort(self) -> None:
        """Ends the current run or, before any, the first. A late call leaves the next run alone."""
        with self._lock:
            self._aborted |= self._session is not None or not self._has_run
            if self._session:
                self._session.cancel()

    def _options(self, tasks: list[TaskNode]) -> RunOptions:
        gpus = [task._gpu for task in tasks if task._gpu]
        if not gpus and not self.props.expand:
            gpus = self._resources.get_gpu_nodes()[:1]
        return {
            "devices": ",".join(sorted({str(gpu.device["index"]) for gpu in gpus})) or None,
            "timestamps": self.props.timestamps,
            "trace": f"trace.{datetime.datetime.now().isoformat()}.json" if self.props.enable_tracing else None,
        }

    def _execute(self, graph: TaskGraph) -> None:
        options = self._options(graph.get_nodes())
        session = Session(options)
        with self._lock:
            self._session = session
            if self._aborted:
                session.cancel()
        session.complete(graph._graph(signals=True)._work(session))
        if options["trace"]:
            _split_trace(Path(str(options["trace"])))

    def run(self, graph: TaskGraph) -> None:
        ends = [task for task in graph.get_nodes() if isinstance(task, End)]
        began, failed = time.perf_counter(), True
        begin_run(ends)
        try:
            self._execute(graph)
            failed = False
        except CancelledError:
            pass
        except Error as error:
            # tofu loses most exceptions.
            print(f"beamflow: {error}", file=sys.stderr, flush=True)
            raise GLib.Error(str(error)) from None
        finally:
            with self._lock:
                self._session, self._aborted, self._has_run = None, False, True
            self.props.time = time.perf_counter() - began
            finish_run(ends, failed)


class FixedScheduler(Scheduler):
    """The same: every branch of a fan-out gets every frame under both."""
