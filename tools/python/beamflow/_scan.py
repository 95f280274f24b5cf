"""A scan's frames, angles and geometry, as `beamflow reconstruct` finds them."""

from __future__ import annotations

import json
from dataclasses import dataclass
from typing import Any

import numpy as np

from . import _abi
from ._bridge import Array
from ._graph import Node
from ._library import Text, call, encode, lib, owned, take_text
from ._session import Session


@dataclass(frozen=True)
class Geometry:
    """What a scan's files record, in keV and metres. None is what they do not."""

    energy: float | None
    distance: float | None  # from the sample to the detector
    source_distance: float | None  # from the source to the sample
    propagation_distance: float | None  # of a parallel beam that would give the same fringes
    pixel_size: float | None  # of the detector
    sample_pixel_size: float | None
    flipped_left_right: bool
    flipped_top_bottom: bool
    half_acquisition: bool


def _choose(key: Any, count: int) -> tuple[Array, Any]:
    """The rising indices that a key asks for along an axis, and the key that then does the same among those."""
    asked = np.arange(count)[key]
    needed, places = np.unique(asked, return_inverse=True)
    if isinstance(key, slice):
        return needed, slice(None, None, -1 if (key.step or 1) < 0 else 1)
    return needed, places.reshape(np.shape(asked))


class Frames(Node):
    """A `read` node that is also indexed like an array of (frame, row, column), and then reads only that much."""

    def __init__(self, found: dict[str, Any]) -> None:
        super().__init__("read", **{key: found[key] for key in ("path", "image-ranges", "indices") if found[key]})
        self._size = found["count"], found["height"], found["width"]
        self._source = dict(self._properties)
        #: Seconds for each frame, or None if the files do not say.
        self.exposures = found["exposures"] and np.resize(np.array(found["exposures"], float), found["count"])

    def __len__(self) -> int:
        return int(self._size[0])

    def __getitem__(self, key: Any) -> Array:
        keys = list(key) if isinstance(key, tuple) else [key]
        if any(item is None or np.ndim(item) > 1 for item in keys):
            raise IndexError("frames are indexed by numbers, slices, flat lists and `...`")
        at = next((i for i, item in enumerate(keys) if item is ...), len(keys))
        keys[at : at + 1] = [slice(None)] * (3 - len(keys) + (at < len(keys)))
        (frames, keys[0]), (rows, keys[1]) = map(_choose, keys[:2], self._size)
        block = np.empty((len(frames), len(rows), self._size[2]), np.float32)
        if block.size:
            indices = np.array(self._source["indices"])[frames] if "indices" in self._source else frames
            Node("read", **self._source | {"indices": indices, "rows": rows}).to_array(out=block)
        return np.asarray(block[tuple(keys)])


class Scan:
    """A folder of images, or a Data Exchange or NeXus file. Only its headers are read here.

    The keywords are those of `reconstruct`, as paths, for parts that lie elsewhere. `reconstruct` also takes a Scan.
    """

    def __init__(
        self,
        path: Text | None = None,
        /,
        *,
        projections: Text | None = None,
        flats: Text | None = None,
        flats_after: Text | None = None,
        darks: Text | None = None,
        sinograms: Text | None = None,
        angles: Text | None = None,
        arc: float | None = None,
        endpoint: bool = False,
    ) -> None:
        given = {
            "scan": path,
            "projections": projections,
            "flats": flats,
            "flats_after": flats_after,
            "darks": darks,
            "sinograms": sinograms,
            "angles": angles,
            "arc": None if arc is None else str(arc),
            "endpoint": "true" if endpoint else None,
        }
        self._options = {key: encode(value) for key, value in given.items() if value is not None}
        found = self._find()
        parts = {role: Frames(frames) for role, frames in found["frames"].items()}
        #: Each is None if the scan has none.
        self.projections, self.flats, self.flats_after, self.darks, self.sinograms = map(
            parts.get, ("projections", "flats", "flats-after", "darks", "sinograms")
        )
        #: (views, rows, columns)
        self.shape: tuple[int, int, int] = found["views"], found["rows"], found["columns"]
        #: Degrees, for each view. Without recorded ones, these are even steps over `arc`.
        self.angles: Array = np.array(found["angles"], np.float64)
        self.geometry = Geometry(**{name: found["geometry"][name] for name in Geometry.__annotations__})

    def _find(self) -> dict[str, Any]:
        session, found = Session({}), {}
        on_warning = _abi.WarningFunc(session.on_warning)

        def work() -> None:
            with owned(lib.bf_tomo_new(session.registry, session.resources), lib.bf_tomo_free) as tomo:
                lib.bf_tomo_on_warning(tomo, on_warning, None)
                for key, text in self._options.items():
                    call(lib.bf_tomo_set, tomo, encode(key.replace("_", "-")), text)
                found.update(json.loads(take_text(call(lib.bf_tomo_scan_to_json, tomo))))

        session.complete(work)
        return found

    def __repr__(self) -> str:
        views, rows, columns = self.shape
        parts = {"flats": self.flats, "flats after": self.flats_after, "darks": self.darks}
        others = "".join(f", {len(frames)} {role}" for role, frames in parts.items() if frames)
        turn = f"{self.angles[0]:g} to {self.angles[-1]:g} degrees"
        return f"<beamflow.Scan of {views} views from {turn}, {rows} rows, {columns} columns{others}>"
