"""Other programs on the same scan. Where one is not installed, its stated figure stands in."""

import importlib.util
import shutil
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from harness import Bench
from reference import Scan


@dataclass
class Peer:
    name: str
    seconds: float
    measured: bool

    def __str__(self) -> str:
        return f"{self.name} {self.seconds:.3g} s, {'measured' if self.measured else 'stated'}"


def ufo_pipeline(scan: Scan) -> str:
    """The graph that tofu builds. It runs under both programs."""
    name, width, length = scan.folder.name, scan.width, 1 << (2 * scan.width - 1).bit_length()
    left = (length - width) // 2
    return (
        f"[read path={name}/projections, read path={name}/darks ! average, read path={name}/flats ! average]"
        f" ! flat-field-correct absorption-correct=true fix-nan-and-inf=true"
        f" ! transpose-projections number={scan.views} ! pad x={left} width={length} addressing-mode=clamp_to_edge"
        f" ! fft ! filter ! ifft ! crop x={left} width={width} ! backproject axis-pos={scan.axis + 0.5}"
        f" ! write filename=out/slice_%05i.tif bytes-per-file=0"
    )


def ufo(bench: Bench, pipeline: str, stated: float) -> Peer:
    program = shutil.which("ufo-launch")
    version = subprocess.run([program, "--version"], capture_output=True, check=False).stdout if program else b""
    if not program or b"beamflow" in version.lower():
        return Peer("UFO", stated, False)
    return Peer("UFO", bench.once(f"ufo-launch -q {pipeline}").seconds, True)


def tomocupy(bench: Bench, file: Path, axis: float) -> Peer:
    if not shutil.which("tomocupy"):
        return Peer("tomocupy", 9.9, False)
    options = f"--reconstruction-type full --rotation-axis {axis} --out-path-name out"
    command = f"tomocupy recon --file-name {file.name} {options}"
    bench.once(command)  # it compiles kernels on its first run
    return Peer("tomocupy", bench.once(command).seconds, True)


def scikit_image(scan: Scan) -> Peer:
    """For one slice."""
    if not importlib.util.find_spec("skimage"):
        return Peer("scikit-image", 19, False)
    iradon = importlib.import_module("skimage.transform").iradon
    sinogram = -np.log(scan.read_rows("projections", 0, 1)[:, 0])
    began = time.perf_counter()
    iradon(sinogram.T, np.arange(scan.views) * 180 / scan.views, circle=True)
    return Peer("scikit-image", time.perf_counter() - began, True)
