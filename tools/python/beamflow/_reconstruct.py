"""`beamflow reconstruct` for arrays and files."""

from __future__ import annotations

import difflib
import functools
import itertools
import json
import keyword
import logging
import numbers
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, cast, overload

import numpy as np

from . import _abi
from ._bridge import Array, PythonFilter, as_numbers
from ._errors import InputError, PipelineError
from ._library import call, decode, encode, lib, owned, take_text
from ._scan import Scan
from ._session import RunOptions, Session
from ._sinks import Collector
from ._sources import is_iterator, source_of, viewed

_ROLES = ("projections", "flats", "flats_after", "darks", "sinograms")
_log = logging.getLogger("beamflow")


def _library_options() -> dict[str, _abi.TomoOption]:
    pointers = itertools.takewhile(bool, map(lib.bf_tomo_option, itertools.count()))
    options = {decode(pointer.contents.name).replace("-", "_"): pointer.contents for pointer in pointers}
    return {key + "_" * keyword.iskeyword(key): option for key, option in options.items()}


_OPTIONS = _library_options()


def _is_path(value: object) -> bool:
    return isinstance(value, (str, bytes, os.PathLike))


def _text(key: str, value: Any, separator: str) -> bytes:
    """The value as the command line writes it."""
    if _is_path(value):
        return encode(value)
    if isinstance(value, (bool, np.bool_)):
        return b"true" if value else b"false"
    if isinstance(value, (slice, range)):
        if value.step not in (None, 1) and key != "views":
            raise PipelineError(f"{key}={value} cannot have a step")
        value = (value.start, value.stop) if value.step in (None, 1) else (value.start, value.stop, value.step)
    return encode(separator.join("" if item is None else str(item) for item in np.ravel(np.array(value, object))))


def _option_texts(key: str, value: Any) -> list[bytes]:
    """A value for each time that the command line would give the option."""
    if key not in _OPTIONS:
        near = difflib.get_close_matches(key, [*_OPTIONS, *RunOptions.__annotations__], 1)
        raise PipelineError(f"there is no option '{key}'" + "".join(f"; did you mean '{name}'?" for name in near))
    if _is_path(value):
        return [encode(value)]
    if key in ("set", "try_") and isinstance(value, Mapping):
        return [encode(name) + b"=" + _text(name, item, ",") for name, item in value.items()]
    if key == "set":
        return [encode(item) for item in value]
    if key == "skip_views":
        # A mask would be read as the indices 0 and 1.
        if np.asarray(value, object).size and isinstance(np.asarray(value, object).flat[0], (bool, np.bool_)):
            raise PipelineError("skip_views takes indices; for a mask, give numpy.flatnonzero(mask)")
        items = [_text(key, item, ":") for item in (value if np.iterable(value) else [value])]
        return [b",".join(items)] if items else []
    return [_text(key, value, ":" if b":" in (_OPTIONS[key].argument or b"") else ",")]


def _part_of_scan(role: str, data: Any) -> PythonFilter:
    """The library may read a part several times, and takes one without frames for absent."""
    data = viewed(data)
    if is_iterator(data):
        data = [as_numbers(frame).copy() for frame in data]
    if not (len(data) if isinstance(data, (list, tuple)) else np.size(data)):
        raise InputError(f"the {role} are empty")
    if role == "projections" and (np.ndim(data[0]) + 1 if isinstance(data, (list, tuple)) else np.ndim(data)) != 3:
        raise InputError("the projections must be (view, row, column); give a sinogram as `sinograms`")
    return source_of(data)()


def _degrees(angles: Any) -> Array:
    degrees = np.ascontiguousarray(angles, np.float64)
    if degrees.ndim != 1 or not np.isfinite(degrees).all():
        raise InputError("angles must be a flat list of finite numbers, in degrees")
    if degrees.size > 1 and np.ptp(degrees) < 7:
        raise InputError(
            f"the angles span only {np.ptp(degrees):.3g} degrees; if they are radians, give numpy.degrees(angles)"
        )
    return degrees


def _read_report(folder: bytes) -> dict[str, Any] | None:
    """Of several shares, only the last to finish has one."""
    path = Path(os.fsdecode(folder), "report.json")
    return json.loads(path.read_bytes()) if path.exists() else None


@overload
def reconstruct(
    data: Any = None, /, flats: Any = None, darks: Any = None, *, return_report: Literal[False] = False, **options: Any
) -> Array: ...


@overload
def reconstruct(
    data: Any = None, /, flats: Any = None, darks: Any = None, *, return_report: Literal[True], **options: Any
) -> tuple[Array, dict[str, Any] | None]: ...


def reconstruct(
    data: Any = None,
    /,
    flats: Any = None,
    darks: Any = None,
    *,
    angles: Any = None,
    out: Any = None,
    dump: str | os.PathLike[str] | None = None,
    quiet: bool = False,
    return_report: bool = False,
    **options: Any,
) -> Array | tuple[Array, dict[str, Any] | None]:
    """Reconstructs a scan, and returns the float32 volume as (row, y, x).

    `data` is the projections as (view, row, column), a `Scan`, or the path of one. `flats`, `darks`, and the keywords
    `projections`, `flats_after` and `sinograms`, are arrays or paths; `darks` may be one number. `angles` is a list of
    degrees, or a file.

    `out` is an array to fill, or the like of one. With `output`, the slices and the report go to that folder
    instead, and the result is an empty array; so too with `dump`, which only saves the graph of such a run.
    With `return_report`, the result is a pair of the array and the report, which has the `axis` among much else.
    What was found and decided goes to the logger `beamflow` at the level INFO, unless `quiet`.

    The other keywords are those of `RunOptions`, and the launcher's options with `_` for `-`. Write `try` as `try_`:
    """
    session = Session(cast(RunOptions, {key: options.pop(key) for key in RunOptions.__annotations__ if key in options}))
    if "try" in options:
        options["try_"] = options.pop("try")
    if data is not None and not isinstance(data, Scan):
        whole = _is_path(data) and flats is None and (darks is None or isinstance(darks, numbers.Real))
        key = "scan" if whole else "projections"
        if options.get(key) is not None:
            raise TypeError(f"reconstruct() got its {key} twice")
        options[key] = data
    options.update(flats=flats, darks=str(darks) if isinstance(darks, numbers.Real) else darks, angles=angles)
    if isinstance(data, Scan):
        options = data._options | {key: value for key, value in options.items() if value is not None}
    # An option that may be switched on with a value is off when it is False.
    given = {
        key: value for key, value in options.items() if value is not None and not (value is False and key in _OPTIONS)
    }

    off = [decode(_OPTIONS[key].name) for key, value in options.items() if value is False and key in _OPTIONS]
    if off and "settings" in given:
        given["unset"] = ",".join([*off, *np.ravel(given.get("unset", []))])

    filters: dict[str, PythonFilter] = {
        role: _part_of_scan(role, given.pop(role)) for role in _ROLES if not _is_path(given.get(role, ""))
    }
    degrees = None if _is_path(given.get("angles", "")) else _degrees(given.pop("angles"))
    texts = {key: _option_texts(key, value) for key, value in given.items()}
    collector = None if "output" in given else Collector(out)
    if collector:
        filters["output"] = collector
    elif out is not None:
        raise PipelineError("give either `out` or `output`")
    if dump is not None and filters:
        raise PipelineError("`dump` needs files as input and an `output`, as JSON cannot hold arrays")
    if return_report and (dump is not None or given.keys() & {"try_axis", "try_"}):
        raise PipelineError("`return_report` goes without `dump` and trials, which make no report")
    if return_report and collector and "views_per_volume" in given:
        raise PipelineError("each volume of a time series has a report of its own: give `output`")

    def note(line: bytes, _data: int) -> None:
        if not quiet:
            session.post(functools.partial(_log.info, "%s", decode(line)))

    on_note, on_warning = _abi.WarningFunc(note), _abi.WarningFunc(session.on_warning)
    reports: list[bytes] = []
    on_report = _abi.WarningFunc(lambda text, _data: reports.append(text))
    runner = _abi.Runner(lambda run, _data, error: session.execute(run, error))
    probe_runner = _abi.Runner(lambda run, _data, error: session.probe(run, error))

    def work() -> None:
        with owned(lib.bf_tomo_new(session.registry, session.resources), lib.bf_tomo_free) as tomo:
            lib.bf_tomo_on_note(tomo, on_note, None)
            lib.bf_tomo_on_warning(tomo, on_warning, None)
            lib.bf_tomo_on_report(tomo, on_report, None)
            lib.bf_tomo_set_runner(tomo, runner, None)
            lib.bf_tomo_set_probe_runner(tomo, probe_runner, None)
            for key, values in texts.items():
                for text in values:
                    call(lib.bf_tomo_set, tomo, _OPTIONS[key].name, text)
            for role, python_filter in filters.items():
                call(
                    lib.bf_tomo_use_filter,
                    tomo,
                    encode(role.replace("_", "-")),
                    encode(python_filter.register(session)),
                )
            if degrees is not None:
                lib.bf_tomo_set_angles(tomo, degrees.ctypes.data, degrees.size)
            if dump is None:
                call(lib.bf_tomo_reconstruct, tomo)
                return
            with owned(call(lib.bf_tomo_graph, tomo), lib.bf_graph_free) as graph:
                Path(dump).write_bytes(encode(take_text(lib.bf_graph_to_json(graph)) + "\n"))

    session.complete(work)
    volume = collector.result() if collector else np.empty((0, 0, 0), np.float32)
    if not return_report:
        return volume
    return volume, json.loads(reports[0]) if collector else _read_report(texts["output"][0])


reconstruct.__doc__ = (reconstruct.__doc__ or "") + "".join(
    f"\n    {key.rstrip('_')}={decode(option.argument or b'True')}\n        {decode(option.help)}"
    for key, option in _OPTIONS.items()
)
