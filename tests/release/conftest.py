"""Today's build against the released one. .ci/release builds that, and runs these tests."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
RELEASE = Path(os.environ["RELEASE"])
OWN_PATHS = ("BEAMFLOW_PLUGIN_PATH", "BEAMFLOW_KERNEL_PATH", "PYTHONPATH", "MAKEFLAGS")


class Install:
    def __init__(self, prefix):
        self.prefix = prefix
        self.environment = {name: value for name, value in os.environ.items() if name not in OWN_PATHS}
        self.environment.update(
            PATH=os.pathsep.join([str(prefix / "bin"), *os.get_exec_path()[1:]]),
            PYTHONPATH=str(prefix / "share/beamflow/python"),
            PYTHON=sys.executable,
        )

    def __call__(self, command, **variables):
        """The output of a bash command that finds only this Beamflow."""
        environment = {**self.environment, **variables}
        done = subprocess.run(["bash", "-ec", command], env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout


@pytest.fixture(scope="session")
def released():
    return Install(RELEASE / "prefix")


@pytest.fixture(scope="session")
def today(tmp_path_factory):
    folder = tmp_path_factory.mktemp("today")
    subprocess.run(["make", "-s", "-C", os.environ["BUILD"], "install", f"DESTDIR={folder}"], check=True)
    (launcher,) = folder.glob("**/bin/beamflow")
    return Install(launcher.parents[1])


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
