import gc
import json
import signal
import subprocess
import sys
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import beamflow
from beamflow import filters

DATA = np.arange(240, dtype=np.float32).reshape(4, 6, 10)
ENDLESS = "filters.dummy_data(width=8, height=8, number=4_000_000_000)"
STALLED = "itertools.chain([numpy.ones((8, 8))], iter(threading.Event().wait, None))"


def python(code, **options):
    imports = "import itertools, numpy, signal, threading\nfrom beamflow import filters\n"
    # A shell has its background jobs ignore the signal.
    handler = "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
    return subprocess.Popen([sys.executable, "-c", imports + handler + code], text=True, **options)


@pytest.mark.parametrize("frames", [f"filters.select({ENDLESS}, step=100_000)", STALLED], ids=["busy", "stalled"])
def test_ctrl_c_cancels_and_leaves_no_output(tmp_path, frames):
    code = (
        "try:\n"
        f"    filters.write(filters.clip({frames}), filename='out.tif').run(progress=lambda _: print(flush=True))\n"
        "except KeyboardInterrupt:\n"
        "    print('then', filters.clip(numpy.full((1, 1), 5)).to_array().item())\n"
    )
    with python(code, cwd=tmp_path, stdout=subprocess.PIPE) as child:
        child.stdout.readline()
        child.send_signal(signal.SIGINT)
        assert child.stdout.read().strip() == "then 1.0"
    assert child.returncode == 0
    assert not (tmp_path / "out.tif").exists()


def test_exit_in_the_middle_of_an_iteration():
    with python(f"frames = iter({ENDLESS})\nnext(frames)", stderr=subprocess.PIPE) as child:
        assert child.stderr.read() == ""
    assert child.returncode == 0


@pytest.mark.parametrize(
    "call", ["filters.flip(filters.read(path='absent')).to_array()", "beamflow.reconstruct('absent', output='out')"]
)
def test_exit_straight_after_an_error_waits_for_the_driver(tmp_path, call):
    # The first handler runs last. A driver that is still loading would bring more libraries.
    code = f"""
import atexit, pathlib
def libraries():
    return set(word for word in pathlib.Path('/proc/self/maps').read_text().split() if '.so' in word)
@atexit.register
def compare():
    before = libraries()
    beamflow.devices()
    print(before == libraries())
import beamflow
from beamflow import filters
try:
    {call}
except beamflow.Error:
    print('refused')
"""
    command = [sys.executable, "-c", code]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True, timeout=120)
    assert done.stdout.split() == ["refused", "True"]


def test_python_runs_during_a_run_and_progress_can_end_it():
    def stop(progress):
        assert threading.current_thread() is threading.main_thread()
        assert progress.total == 4_000_000_000
        raise InterruptedError

    with pytest.raises(InterruptedError):
        filters.null(eval(ENDLESS)).run(progress=stop)


def test_progress_ends_complete():
    seen = []
    beamflow.source(DATA).to_array(progress=seen.append)
    assert (seen[-1].fraction, seen[-1].frames, seen[-1].total) == (1, 4, 4)


def test_runs_in_several_threads():
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda top: filters.clip(DATA, max=top).to_array(), range(10, 90, 10)))
    np.testing.assert_array_equal(results, [DATA.clip(0, top) for top in range(10, 90, 10)])


def test_arrays_are_freed_without_the_collector():
    gc.disable()
    try:
        data = DATA.copy()
        result = beamflow.source(data).to_array()
        references = weakref.ref(data), weakref.ref(result)
        del data, result
        assert [reference() for reference in references] == [None, None]
    finally:
        gc.enable()


def test_options_reach_the_run(tmp_path):
    report = filters.null(DATA).run(memory="1.5 GiB", batch_size=3, trace=tmp_path / "trace.json")
    assert report["host_budget"] == 3 << 29
    assert report["stages"][0]["nodes"][0]["batch"] <= 3
    assert json.loads((tmp_path / "trace.json").read_text())


@pytest.mark.parametrize(
    "options", [{"memory": "lots"}, {"memory": 0}, {"threads": "2K"}, {"memroy": "1G"}, {"part": (3, 2)}]
)
def test_wrong_options(options):
    with pytest.raises(beamflow.PipelineError, match=next(iter(options))):
        filters.null(DATA).run(**options)


def test_budget_too_small():
    with pytest.raises(beamflow.BudgetError):
        filters.null(np.zeros((1024, 1024))).run(memory="64K")


def test_progress_bar(capsys):
    filters.null(DATA).run(progress=True)
    assert capsys.readouterr().err.split("\r")[-1].startswith(f"[{'#' * 30}] 100%, 4 frames")
    filters.null(iter(DATA)).run(progress=True)
    assert "4 frames" in capsys.readouterr().err
    filters.null(DATA).run(progress=False)
    assert not capsys.readouterr().err
