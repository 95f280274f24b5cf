"""What a whole process takes of the machine."""

import numpy as np
import pytest
import tifffile
from conftest import PRELOAD

pytestmark = pytest.mark.skipif(bool(PRELOAD), reason="a sanitizer has its own allocator")


@pytest.mark.parametrize(
    "pipeline",
    [
        "[{read}, dummy-data width=16 height=8, dummy-data width=16 height=8 init=9] ! flat-field-correct ! clip"
        " ! median-filter size=3 ! fft ! filter ! ifft ! write filename=out.tif bits=16 minimum=0 maximum=9",
        "{read} ! volume-backproject source-to-detector=99 ! null",
        "{read} ! filtered-backproject ! write filename=out.raw",
    ],
)
def test_a_batch_allocates_nothing_and_starts_no_thread(sh, pipeline):
    tifffile.imwrite("in.tif", np.ones((2400, 8, 16), "u2"), photometric="minisblack")
    sh('cc -D_GNU_SOURCE -shared -fPIC -o count.so "$ROOT/tests/packaging/count-calls.c"')

    def calls(frames):
        words = pipeline.format(read=f"read path=in.tif number={frames}")
        command = f"beamflow launch -q --threads 2 --batch-size 2 {words}"
        return np.array(sh(f"G_SLICE=always-malloc LD_PRELOAD=$PWD/count.so {command}").split()[-2:], int)

    calls(400)  # fills the caches
    allocations, threads = calls(2400) - calls(400)
    # For 1000 more batches. Timing decides how many jobs and blocks are ever in flight at once.
    assert allocations < 100 and threads <= 4


@pytest.mark.parametrize("filters", ["clip", "transpose-projections", "buffer dup-count=2 ! clip"])
def test_host_memory_stays_in_the_budget(sh, filters):
    def peak_mib(frames):
        launch = f"beamflow launch -q --memory 64M dummy-data width=512 height=256 number={frames} ! {filters}"
        measure = "import os, sys; print(os.wait4(os.spawnvp(os.P_NOWAIT, sys.argv[1], sys.argv[1:]), 0)[2].ru_maxrss)"
        output = sh(f"python -c '{measure}' {launch} ! write filename=out.raw; stat -c %s out.raw; rm out.raw").split()
        assert int(output[-1]) >= frames * 512 * 256 * 4
        return int(output[-2]) / 1024

    # The first two fill the compiler's caches. The CPU's device memory comes out of the same budget.
    *_, driver, whole = (peak_mib(frames) for frames in (2, 600, 2, 600))
    assert whole - driver <= 64


def test_child_processes_keep_the_whole_list_of_drivers(sh):
    sh('cc -shared -fPIC -o cut.so "$ROOT/tests/packaging/cutting-loader.c"')
    show = 'os.system("echo $OCL_ICD_FILENAMES")'
    cut = "ctypes.CDLL(None).clGetPlatformIDs(0, None, ctypes.byref(ctypes.c_uint()))"
    said = sh(f"""
        export OCL_ICD_FILENAMES=one.so:two.so:three.so PYTHONPATH="$PREFIX/share/beamflow/python"
        PRELOAD=$PWD/cut.so python -c 'import beamflow, ctypes, os; beamflow.devices(); {show}; {cut}; {show}'
        """)
    assert said.split()[-2:] == ["one.so:two.so:three.so", "one.so"]
