import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("BUILD", ROOT / "build"))


@pytest.fixture(scope="session")
def prefix(tmp_path_factory):
    """The build, installed and then moved. The environment knows only this copy."""
    folder = tmp_path_factory.mktemp("install")
    with pytest.MonkeyPatch.context() as patch:
        for name in ("BEAMFLOW_PLUGIN_PATH", "BEAMFLOW_KERNEL_PATH", "PYTHONPATH", "PKG_CONFIG_PATH", "LD_PRELOAD"):
            patch.delenv(name, raising=False)
        patch.delenv("MAKEFLAGS", raising=False)
        patch.delenv("BEAMFLOW_UFO_DIR", raising=False)
        subprocess.run(["make", "-s", "-C", BUILD, "install", f"DESTDIR={folder}/staged"], check=True)
        (launcher,) = folder.glob("staged/**/bin/beamflow")
        moved = launcher.parents[1].rename(folder / "moved prefix")
        # The build folder is the first entry.
        patch.setenv("PATH", os.pathsep.join([str(moved / "bin"), *os.get_exec_path()[1:]]))
        yield moved


PRELOAD = os.environ.get("LD_PRELOAD", "")


@pytest.fixture
def sh(prefix, tmp_path, monkeypatch):
    """Runs a bash command in the test's folder, and returns its output. `python` and `flags` are functions in it."""
    monkeypatch.chdir(tmp_path)
    functions = (
        'python() { LD_PRELOAD=$PRELOAD "$PYTHON" "$@"; }\n'
        'flags() { PKG_CONFIG_PATH=$(beamflow --libdir)/pkgconfig pkg-config --cflags --libs "$@"; }\n'
    )

    def run(command, status=0):
        environment = {**os.environ, "PREFIX": prefix, "ROOT": ROOT, "PRELOAD": PRELOAD, "PYTHON": sys.executable}
        done = subprocess.run(
            ["bash", "-ec", functions + command],
            env=environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        assert done.returncode == status, done.stdout
        return done.stdout

    return run


@pytest.fixture
def compile_plugin(sh):
    def run(source, compiler="${CC:-cc} -Wall -Wextra -Werror"):
        # pkg-config quotes for the shell.
        sh(f'eval {compiler} -shared -fPIC -o {Path(source).stem}.so {source} "$(flags beamflow)"')

    return run
