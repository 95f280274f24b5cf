"""Builds Beamflow with its makefiles, and installs it into the wheel's package `beamflow_prefix`.

BEAMFLOW_BUILD names a configured build folder to use in place of a new one.
"""

import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from setuptools import Distribution, setup
from setuptools.command.bdist_wheel import bdist_wheel
from setuptools.command.build_py import build_py

ROOT = Path(__file__).resolve().parent
VERSION = re.findall(r"AC_INIT\(\[Beamflow\], \[(.*?)\]", (ROOT / "configure.ac").read_text())[0]


def configure(build: Path) -> Path:
    (ROOT / "build-aux").mkdir(exist_ok=True)
    subprocess.run(["autoreconf", "-i"], cwd=ROOT, check=True)
    build.mkdir()
    subprocess.run([ROOT / "configure", "--prefix=/beamflow", "--without-mpi", "CFLAGS=-O3"], cwd=build, check=True)
    return build


def copy_prefix(prefix: Path, package: Path) -> None:
    """Only what a run needs. MPI must be the cluster's own."""
    unwanted = shutil.ignore_patterns("*.la", "mpi.so", "__pycache__")
    for folder in ("bin", "libexec", "lib/beamflow", "share/beamflow/examples"):
        shutil.copytree(prefix / folder, package / folder, ignore=unwanted)
    # A wheel has no links, so each library gets just the name that it is loaded by.
    for library in prefix.glob("lib/*.so.1"):
        shutil.copy(library, package / "lib")


class BuildWithPrefix(build_py):  # type: ignore[misc]
    def run(self) -> None:
        shutil.rmtree(self.build_lib, ignore_errors=True)
        super().run()
        with tempfile.TemporaryDirectory() as work:
            build = os.environ.get("BEAMFLOW_BUILD") or configure(Path(work, "build"))
            subprocess.run(["make", "-C", build, f"-j{len(os.sched_getaffinity(0))}"], check=True)
            subprocess.run(["make", "-C", build, "install-strip", f"DESTDIR={work}/staged"], check=True)
            (launcher,) = Path(work).glob("staged/**/bin/beamflow")
            copy_prefix(launcher.parents[1], Path(self.build_lib, "beamflow_prefix"))


class Compiled(Distribution):  # type: ignore[misc]
    def has_ext_modules(self) -> bool:
        return True


class ForAnyPython(bdist_wheel):  # type: ignore[misc]
    """The libraries are loaded through ctypes, so only the platform matters."""

    def get_tag(self) -> tuple[str, str, str]:
        return "py3", "none", super().get_tag()[2]


setup(
    version=VERSION,
    distclass=Compiled,
    cmdclass={"build_py": BuildWithPrefix, "bdist_wheel": ForAnyPython},
    options={"build": {"build_base": "build/setuptools"}},
)
