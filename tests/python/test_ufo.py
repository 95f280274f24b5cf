import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import beamflow
from beamflow import filters

# What `beamflow as-ufo` would have given this process.
FOLDER = os.environ["BEAMFLOW_UFO_DIR"]
os.environ["GI_TYPELIB_PATH"] = FOLDER
sys.path.insert(0, FOLDER)
pytest.importorskip("gi").require_version("Ufo", "0.0")

import ufo.numpy  # noqa: E402
from gi.repository import GLib, Ufo  # noqa: E402

DATA = np.random.default_rng(1).uniform(1, 2, (7, 6, 10)).astype(np.float32)


def task(name, **properties):
    made = Ufo.PluginManager().get_task(name)
    made.set_properties(**properties)
    return made


def reading(array):
    return task("memory-in", pointer=array.ctypes.data, width=array.shape[2], height=array.shape[1], number=len(array))


def filling(array):
    return task("memory-out", pointer=array.ctypes.data, max_size=array.nbytes)


def chain(*tasks):
    graph = Ufo.TaskGraph()
    for pair in zip(tasks, tasks[1:]):
        graph.connect_nodes(*pair)
    return graph


@pytest.fixture
def scheduler():
    """With `start`, which runs a graph on another thread."""
    made = Ufo.Scheduler()
    with ThreadPoolExecutor(1) as pool:
        made.start = lambda graph: pool.submit(made.run, graph)
        yield made
        made.abort()


def take(output):
    buffer = output.get_output_buffer()
    frame = ufo.numpy.asarray(buffer).copy()
    output.release_output_buffer(buffer)
    return frame


def feed(inlet, frames):
    buffer = ufo.numpy.empty_like(frames[0])
    for frame in frames:
        ufo.numpy.fromarray_inplace(buffer, frame)
        inlet.release_input_buffer(buffer)
        assert inlet.get_input_buffer() is buffer


def test_properties():
    pad = task("pad", width=np.float64(41.5), addressing_mode="repeat")
    assert (pad.props.width, pad.props.height, pad.props.addressing_mode.value_nick) == (41, 0, "repeat")
    assert "clamp" in [value.value_nick for value in pad.props.addressing_mode.__enum_values__.values()]
    with pytest.warns(beamflow.BeamflowWarning, match="outside the range"):
        pad.set_property("width", -1)
    assert pad.props.width == 41
    assert "addressing_mode" in dir(pad.props) and not hasattr(pad.props, "depth")
    with pytest.raises(TypeError):
        pad.set_property("depth", 1)
    with pytest.raises(ValueError, match="none of"):
        pad.props.addressing_mode = "round"
    assert task("general-backproject", source_position_y=(np.float32(2), -np.inf)).props.source_position_y[1] == -np.inf
    assert task("write").props.filename == ""


def test_writing_every_default_back_sets_nothing(tmp_path):
    for name in Ufo.PluginManager().get_all_task_names():
        node = task(name)
        for entry in node.list_properties():
            value = getattr(node.props, entry.name)
            setattr(node.props, entry.name, value.value_nick if hasattr(entry, "enum_class") else value)
        graph = chain(task("dummy-data"), node) if node.get_mode() & Ufo.TaskMode.SINK else chain(node, task("null"))
        graph.save_to_json(tmp_path / "graph.json")
        assert not any(node["properties"] for node in json.loads((tmp_path / "graph.json").read_text())["nodes"]), name


def test_what_is_not_provided(capsys):
    with pytest.raises(GLib.Error, match="not provided"):
        task("camera")
    with pytest.raises(GLib.Error, match="'ir'.*not provided"):
        Ufo.PluginManager().get_task_from_package("ir", "sart")
    phase = task("retrieve-phase", distance=[0.1], ict_alpha=0.2, ict_alpha_threshold=1)
    graph = chain(reading(DATA), task("fft", dimensions=2), phase, task("null"))
    Ufo.Scheduler().run(graph)
    phase.props.method = "ict"
    with pytest.raises(GLib.Error):
        Ufo.Scheduler().run(graph)
    assert "method=ict is not provided" in capsys.readouterr().err


def test_copy_and_signals(scheduler):
    flipped, mean = np.zeros_like(DATA), np.zeros_like(DATA[0])
    source, copy, flip, average = reading(DATA), Ufo.CopyTask(), task("flip"), task("average")
    sinks = [filling(flipped), filling(mean)]
    graph = chain(source, copy, flip, sinks[0])
    graph.connect_nodes(copy, average)
    graph.connect_nodes(average, sinks[1])
    assert (graph.get_roots(), graph.get_leaves()) == ([source], sinks)
    seen, stored = [], []
    source.connect("generated", seen.append)
    flip.connect("processed", seen.append)
    average.connect("processed", seen.append)
    sinks[0].connect("processed", lambda _: stored.append(flipped[len(stored)].copy()))
    scheduler.run(graph)
    assert [seen.count(node) for node in (source, flip, average)] == [8, 7, 7]
    np.testing.assert_array_equal(stored, DATA[..., ::-1])
    np.testing.assert_allclose(mean, DATA.mean(0), rtol=1e-6)
    assert scheduler.props.time > 0


def test_lock_step_and_reuse(scheduler):
    inlet, outlet = Ufo.InputTask(), Ufo.OutputTask()
    graph = chain(inlet, task("backproject"), outlet)
    expected = filters.backproject(DATA).to_array()
    for reads_the_end in (False, True, True):
        feed(inlet, DATA[:1])
        running = scheduler.start(graph)
        np.testing.assert_array_equal(take(outlet), expected[0])
        for frame, result in zip(DATA[1:], expected[1:]):
            feed(inlet, [frame])
            np.testing.assert_array_equal(take(outlet), result)
        inlet.stop()
        running.result()
        inlet.stop()
        assert not reads_the_end or outlet.get_output_buffer() is None


def test_darks_and_flats_come_first(scheduler):
    inlets, outlet, correct = [Ufo.InputTask() for _ in range(3)], Ufo.OutputTask(), task("flat-field-correct")
    graph = chain(inlets[0], correct, outlet)
    for port in (1, 2):
        average = task("average")
        graph.connect_nodes(inlets[port], average)
        graph.connect_nodes_full(average, correct, port)
    running = scheduler.start(graph)
    for inlet, frames in [(inlets[2], DATA + 5), (inlets[1], DATA / 4)]:
        feed(inlet, frames)
        inlet.stop()
    dark = DATA.mean(0) / 4
    for frame in DATA:
        feed(inlets[0], [frame])
        np.testing.assert_allclose(take(outlet), (frame - dark) / (DATA.mean(0) + 5 - dark), rtol=1e-5)
    inlets[0].stop()
    running.result()


def test_a_handler_fetches_the_frame(scheduler):
    outlet, frames = Ufo.OutputTask(), []
    outlet.connect("processed", lambda _: frames.append(take(outlet)))
    scheduler.run(chain(reading(DATA), outlet))
    np.testing.assert_array_equal(frames, DATA)


def test_a_failed_run_blocks_nobody(scheduler):
    inlet, outlet = Ufo.InputTask(), Ufo.OutputTask()
    running = scheduler.start(chain(inlet, task("crop", x=99), outlet))
    feed(inlet, DATA[:1])
    assert isinstance(running.exception(), GLib.Error)
    assert outlet.get_output_buffer() is None and outlet.get_output_buffer() is None
    with pytest.warns(beamflow.BeamflowWarning, match="dropped"):
        feed(inlet, DATA)


def test_abort(scheduler):
    scheduler.abort()
    scheduler.run(chain(Ufo.InputTask(), task("null")))

    outlet = Ufo.OutputTask()
    running = scheduler.start(chain(task("dummy-data", number=4_000_000_000), outlet))
    assert outlet.get_output_buffer() is not None
    scheduler.abort()
    running.result()

    scheduler.abort()
    copied = np.zeros_like(DATA)
    scheduler.run(chain(reading(DATA), filling(copied)))
    np.testing.assert_array_equal(copied, DATA)


def test_buffers_copy_or_borrow():
    array = DATA[0].copy()
    copied, borrowed = Ufo.Buffer.new_with_size((10, 6), None), Ufo.Buffer.new_with_size((10, 6), None)
    copied.copy_host_array(array.ctypes.data)
    borrowed.set_host_array(array.ctypes.data, False)
    converted = ufo.numpy.fromarray(array)
    array += 1
    for buffer, expected in [(copied, DATA[0]), (converted, DATA[0]), (borrowed, array)]:
        np.testing.assert_array_equal(ufo.numpy.asarray(buffer), expected)


def test_pinning_and_tracing_after_a_fork(tmp_path):
    code = """
import os
from gi.repository import Ufo
graph, tasks = Ufo.TaskGraph(), [Ufo.PluginManager().get_task(name) for name in ("dummy-data", "flip", "null")]
graph.connect_nodes(*tasks[:2])
graph.connect_nodes(*tasks[1:])
assert [task.uses_gpu() for task in tasks] == [False, True, False]
if os.fork():
    raise SystemExit(os.waitstatus_to_exitcode(os.wait()[1]))
scheduler = Ufo.FixedScheduler(enable_tracing=True)
gpus = scheduler.get_resources().get_gpu_nodes()
assert gpus[1].get_info(0) >= gpus[1].get_info(Ufo.GpuNodeInfo.MAX_MEM_ALLOC_SIZE) > 0
tasks[1].set_proc_node(gpus[1])
scheduler.run(graph)
"""
    environment = {**os.environ, "POCL_DEVICES": "pthread pthread", "BEAMFLOW_DEVICES": "0,1"}
    subprocess.run(["beamflow", "as-ufo", sys.executable, "-c", code], cwd=tmp_path, env=environment, check=True)
    (on_devices,), (_,) = tmp_path.glob("opencl.*.json"), tmp_path.glob("trace.*.json")
    # A trace numbers the devices from 1.
    assert {event["pid"] for event in json.loads(on_devices.read_text())["traceEvents"]} == {2}
