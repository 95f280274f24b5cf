"""The projectors as linear operators."""

from __future__ import annotations

import math
import operator
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from ._bridge import Array
from ._errors import InputError, PipelineError
from ._graph import Node
from ._session import RunOptions

if TYPE_CHECKING:
    from typing_extensions import Unpack


class Projector:
    """Line integrals through a volume of (slice, y, x), as projections of (view, row, column), and the exact adjoint.

    A `volume_shape` of (y, x) goes with a sinogram of (view, column). `angles` are in degrees and lengths in pixels.
    The detector has the volume's slices and width unless `rows` and `columns` say otherwise. The other keywords are
    the properties of `volume-forward-project`, and those of `RunOptions`.

    It has `shape`, `dtype`, `matvec` and `rmatvec` over flat arrays, so SciPy's solvers take it as it is.
    """

    dtype = np.dtype(np.float32)

    def __init__(
        self,
        volume_shape: Sequence[int],
        angles: Any,
        *,
        rows: int | None = None,
        columns: int | None = None,
        axis: float | None = None,
        center_x: float = 0,
        center_y: float = 0,
        source_to_detector: float = 0,
        tilt: float = 0,
        center_row: float | None = None,
        counterclockwise: bool = False,
        fan: bool = False,
        **options: Unpack[RunOptions],
    ) -> None:
        self.volume_shape = tuple(map(operator.index, volume_shape))
        if len(self.volume_shape) not in (2, 3) or min(self.volume_shape) < 1:
            raise PipelineError(f"a volume is (slice, y, x) or (y, x), not {self.volume_shape}")
        degrees = np.array(angles, np.float64)
        if degrees.ndim != 1 or not degrees.size or not np.isfinite(degrees).all():
            raise PipelineError("angles must be a flat list of finite numbers, in degrees")
        slices, height, width = self._volume = (1, *self.volume_shape)[-3:]
        rows, columns = slices if rows is None else rows, width if columns is None else columns
        if min(rows, columns) < 1:
            raise PipelineError(f"a detector cannot have {rows} rows and {columns} columns")
        self._projections = (len(degrees), operator.index(rows), operator.index(columns))
        is_sinogram = len(self.volume_shape) == 2 and rows == 1
        self.projection_shape = self._projections[::2] if is_sinogram else self._projections
        self.shape = math.prod(self._projections), math.prod(self._volume)
        self._options = options

        place = {"angles": degrees, "axis": axis, "center_x": center_x, "center_y": center_y}
        self._forward, self._adjoint = place | {"columns": columns}, place | {"width": width, "height": height}
        # Where each slice has its own row, a faster pair works on sinograms.
        self._planar = not source_to_detector and not tilt and rows == slices
        if not self._planar:
            beam = {"source_to_detector": source_to_detector, "tilt": tilt, "center_row": center_row, "fan": fan}
            beam["counterclockwise"] = counterclockwise
            self._forward |= beam | {"rows": rows}
            self._adjoint |= beam | {"slices": slices}
        self._prefix = "" if self._planar else "volume-"
        # Planning refuses a wrong geometry now, and not within a solver.
        Node(f"{self._prefix}forward-project", np.broadcast_to(0, self._volume), **self._forward)._measure()

    def forward(self, volume: Any) -> Array:
        """The float32 projections of a volume."""
        slices = _shaped("volume", volume, self.volume_shape).reshape(self._volume)
        result = Node(f"{self._prefix}forward-project", slices, **self._forward).to_array(**self._options)
        return np.ascontiguousarray(result.swapaxes(0, 1) if self._planar else result).reshape(self.projection_shape)

    def adjoint(self, projections: Any) -> Array:
        """The float32 back-projection, with no filter and no weights."""
        views = _shaped("projections", projections, self.projection_shape).reshape(self._projections)
        node = Node(f"{self._prefix}adjoint-project", views.swapaxes(0, 1) if self._planar else views, **self._adjoint)
        return node.to_array(**self._options).reshape(self.volume_shape)

    def matvec(self, vector: Any) -> Array:
        """`forward` between flat arrays."""
        return self.forward(np.reshape(vector, self.volume_shape)).ravel()

    def rmatvec(self, vector: Any) -> Array:
        """`adjoint` between flat arrays."""
        return self.adjoint(np.reshape(vector, self.projection_shape)).ravel()

    def __repr__(self) -> str:
        return f"<beamflow.Projector from {self.volume_shape} to {self.projection_shape}>"


def _shaped(name: str, data: Any, shape: tuple[int, ...]) -> Array:
    array = np.asarray(data)
    if array.shape != shape:
        raise InputError(f"the {name} must have the shape {shape}, not {array.shape}")
    return array
