"""Finds and loads the C libraries. ctypes releases the GIL during every call into them."""

from __future__ import annotations

import ctypes
import importlib
import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Callable, Union

from . import _abi
from ._errors import BY_CODE, Error

Text = Union[str, bytes, "os.PathLike[str]"]


def _find_launcher() -> str | None:
    if prefix := os.environ.get("BEAMFLOW_PREFIX"):
        return shutil.which("beamflow", path=os.path.join(prefix, "bin"))
    package = Path(__file__).resolve().parent
    if (package.parent / "beamflow_prefix").is_dir():
        return str(importlib.import_module("beamflow_prefix").prepare())
    own_prefix = [str(package.parents[3] / "bin")] if package.match("share/beamflow/python/beamflow") else []
    folders = [*own_prefix, *os.get_exec_path(), os.path.join(sys.prefix, "bin")]
    return shutil.which("beamflow", path=os.pathsep.join(folders))


def _load() -> ctypes.CDLL:
    launcher = _find_launcher()
    if not launcher:
        raise ImportError(
            "Beamflow's libraries were not found: put the program `beamflow` on the PATH, "
            "or set BEAMFLOW_PREFIX to the folder that holds bin/beamflow"
        )
    try:
        # The launcher knows its libraries wherever the prefix is now, and whatever its layout.
        folder = subprocess.run([launcher, "--libdir"], stdout=subprocess.PIPE, check=True).stdout[:-1]
        # First, or the second would prefer one that lies where the prefix was installed.
        ctypes.CDLL(os.path.join(os.fsdecode(folder), "libbeamflow.so.1"))
        # This handle also reaches what it links: libbeamflow and GLib.
        library = ctypes.CDLL(os.path.join(os.fsdecode(folder), "libbeamflow-tomo.so.1"))
    except (OSError, subprocess.CalledProcessError) as error:
        raise ImportError(f"the libraries of {launcher} cannot be loaded: {error}") from error
    for name, (result, *arguments) in _abi.FUNCTIONS.items():
        function = getattr(library, name)
        function.restype, function.argtypes = result, arguments
    return library


lib = _load()


def encode(text: Text) -> bytes:
    data = os.fsencode(text)
    if b"\0" in data:
        raise ValueError(f"{text!r} holds a null character")
    return data


def decode(message: bytes) -> str:
    return message.decode(errors="replace")


def call(function: Any, *arguments: Any) -> Any:
    """Calls a function whose last parameter is a GError, and raises that."""
    error = ctypes.POINTER(_abi.GError)()
    result = function(*arguments, ctypes.byref(error))
    if not error:
        return result
    code, message = error.contents.code, decode(error.contents.message)
    known = error.contents.domain == lib.bf_error_quark() and code < len(BY_CODE)
    lib.g_error_free(error)
    raise (BY_CODE[code] if known else Error)(message)


@contextmanager
def owned(address: int, free: Callable[[int], None]) -> Iterator[int]:
    try:
        yield address
    finally:
        free(address)


def take_text(address: int) -> str:
    """Returns and frees a string that the library allocated."""
    with owned(address, lib.g_free):
        return os.fsdecode(ctypes.string_at(address))
