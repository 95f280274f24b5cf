"""The launcher, libraries and plugins of the wheel. A package of its own, so that the command needs no NumPy."""

import os
import sys
from pathlib import Path

_HERE = Path(__file__).resolve().parent


def prepare() -> str:
    """Returns the launcher's path. On a host with no OpenCL driver, points the loader at that of the extra `pocl`."""
    if not any(Path(os.environ.get("OPENCL_VENDOR_PATH", "/etc/OpenCL/vendors")).glob("*.icd")):
        for pocl in _HERE.parent.glob("pyopencl/.libs/libpocl-*.so"):
            os.environ.setdefault("OCL_ICD_VENDORS", str(pocl))
    return str(_HERE / "bin/beamflow")


def main() -> None:
    launcher = prepare()
    os.execv(launcher, [launcher, *sys.argv[1:]])
