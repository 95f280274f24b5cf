"""What `from gi.repository import Ufo` gives under `beamflow as-ufo`."""

from beamflow._ufo.ends import Buffer, InputTask, OutputTask
from beamflow._ufo.resources import GpuNode, GpuNodeInfo, Resources
from beamflow._ufo.scheduler import FixedScheduler, Scheduler, TaskGraph
from beamflow._ufo.tasks import CopyTask, PluginManager, TaskMode, TaskNode

__all__ = [
    "Buffer",
    "CopyTask",
    "FixedScheduler",
    "GpuNode",
    "GpuNodeInfo",
    "InputTask",
    "OutputTask",
    "PluginManager",
    "Resources",
    "Scheduler",
    "TaskGraph",
    "TaskMode",
    "TaskNode",
]
