"""A running `beamflow view`, and the scans that it shows."""

import http.client
import json
import shlex
import subprocess
import sys
import urllib.parse
from pathlib import Path

import numpy as np
import pytest
import tifffile

sys.path.insert(0, str(Path(__file__).parents[1] / "python"))
import scans

ROWS = 11


class Viewer:
    def __init__(self, *arguments, cwd=None):
        self.cwd = cwd
        self.process = subprocess.Popen(["beamflow", "view", *arguments], stdout=subprocess.PIPE, cwd=cwd)
        self.address = self.process.stdout.readline().decode().strip()
        parts = urllib.parse.urlsplit(self.address)
        self.port, self.path = parts.port, parts.path
        assert self.port, "it printed no address"

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.terminate()
        self.process.communicate(timeout=60)

    def send(self, path, method="GET", headers=None, body=None):
        """The connection, on which the answer is yet to come."""
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=120)
        connection.request(method, path if path.startswith("/") else self.path + path, body, headers or {})
        return connection

    def request(self, *arguments, **keywords):
        connection = self.send(*arguments, **keywords)
        response = connection.getresponse()
        response.body = response.read()
        connection.close()
        return response

    def ask(self, name, verb="GET", **query):
        """JSON or a picture. Options are spelled as in Python."""
        query = {key.replace("_", "-"): "true" if value is True else value for key, value in query.items()}
        response = self.request(f"{name}?{urllib.parse.urlencode(query)}".rstrip("?"), verb)
        if response.status != 200:
            raise ValueError(response.body.decode())
        if "Beamflow-Picture" not in response.headers:
            return json.loads(response.body)
        picture = json.loads(response.headers["Beamflow-Picture"])
        return np.frombuffer(response.body, np.float32).reshape(picture["height"], picture["width"])


def reconstruct(*arguments, cwd=None):
    subprocess.run(["beamflow", "reconstruct", "--quiet", *map(str, arguments)], check=True, cwd=cwd)


def slices_in(folder):
    return {int(path.stem[6:]): tifffile.imread(path) for path in sorted(Path(folder).glob("slice_*.tif"))}


def run_command(command, folder, cwd=None):
    """The slices of a command line as it is shown, given to a shell. The last --output counts."""
    line = f"{command} --overwrite --output {shlex.quote(str(folder))}"
    subprocess.run(["bash", "-c", line], check=True, cwd=cwd, stdout=subprocess.DEVNULL)
    return slices_in(folder)


def save_scan(folder, transmission):
    scans.save_series(folder / "radios/p_%04d.tif", scans.counts(transmission))
    scans.save_series(folder / "flats/f_%04d.tif", scans.flats(rows=ROWS))
    scans.save_series(folder / "darks/d_%04d.tif", scans.darks(rows=ROWS))
    return folder


@pytest.fixture(scope="session")
def scan(tmp_path_factory):
    """It has stripes and zingers, an odd number of rows, and one view without beam."""
    transmission = np.exp(-scans.integrals(rows=ROWS))
    transmission[:, :, [8, 44, 70]] *= 0.85
    random = np.random.default_rng(3)
    transmission[tuple(random.integers(size, size=60) for size in transmission.shape)] = 2.5
    transmission[17] = 0
    return save_scan(tmp_path_factory.mktemp("viewed") / "scan", transmission)
