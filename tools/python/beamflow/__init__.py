"""Image-processing pipelines and tomographic reconstruction on OpenCL devices.

    import beamflow
    from beamflow import filters

    volume = beamflow.reconstruct(projections, flats, darks, angles=degrees, axis=1021.5)
    limited = filters.clip(volume, min=0, max=0.01).to_array()

`help(beamflow.filters)` lists the filters, and `help(beamflow.filters.clip)` describes one.
"""

from . import filters
from ._errors import (
    BeamflowWarning,
    BudgetError,
    CancelledError,
    DeviceError,
    Error,
    InputError,
    OutputError,
    PipelineError,
)
from ._graph import Graph, Node, apply, source
from ._projector import Projector
from ._reconstruct import reconstruct
from ._scan import Frames, Geometry, Scan
from ._session import Progress, RunOptions, devices, free_idle

__all__ = [
    "BeamflowWarning",
    "BudgetError",
    "CancelledError",
    "DeviceError",
    "Error",
    "Frames",
    "Geometry",
    "Graph",
    "InputError",
    "Node",
    "OutputError",
    "PipelineError",
    "Progress",
    "Projector",
    "RunOptions",
    "Scan",
    "apply",
    "devices",
    "filters",
    "free_idle",
    "reconstruct",
    "source",
]
