import contextlib
import threading
import tracemalloc

import h5py
import numpy as np
import pytest

import beamflow
from beamflow import filters

DATA = np.random.default_rng(1).uniform(1, 100, (7, 6, 10)).astype(np.float32)


@pytest.mark.parametrize("dtype", ["?", "u1", "i1", "u2", ">u2", "i2", "u4", "i4", "i8", "f2", "f4", ">f4", "f8"])
def test_types_become_float32_by_value(dtype):
    data = DATA.astype(dtype)
    result = beamflow.source(data).to_array(batch_size=3)
    assert result.dtype == np.float32
    np.testing.assert_array_equal(result, data.astype(np.float32))


@pytest.mark.parametrize(
    "data",
    [np.asfortranarray(DATA), DATA[::-2, ::2, ::-3], DATA.transpose(1, 2, 0), np.broadcast_to(DATA[0], DATA.shape)],
)
def test_any_layout(data):
    np.testing.assert_array_equal(filters.clip(data, min=20, max=60).to_array(), data.clip(20, 60))


@pytest.mark.parametrize("shape", [(5,), (1, 5), (4, 5), (0, 4, 5), (2, 1, 4, 5), (2, 3, 4, 5)])
def test_shapes(shape):
    data = np.arange(np.prod(shape), dtype=np.float32).reshape(shape)
    np.testing.assert_array_equal(beamflow.source(data).to_array(), data if data.ndim > 2 else data[None])


def test_complex_frames():
    data = DATA + 1j * DATA[::-1].astype(np.float64)
    result = beamflow.source(data).to_array()
    assert result.dtype == np.complex64
    np.testing.assert_array_equal(result, data)


@pytest.mark.parametrize("wrap", [np.asarray, list, iter, np.ndarray.tolist])
def test_parts_take_their_rows(wrap):
    result = filters.transpose_projections(wrap(DATA), number=len(DATA)).to_array(part_size=2)
    np.testing.assert_array_equal(result, DATA.transpose(1, 0, 2))


def test_hdf5_datasets_in_and_out(tmp_path):
    with h5py.File(tmp_path / "data.h5", "w") as file:
        out = file.create_dataset("out", (6, 7, 10), "f4")
        filters.transpose_projections(file.create_dataset("in", data=DATA)).to_array(out=out, part_size=2)
        np.testing.assert_array_equal(out[()], DATA.transpose(1, 0, 2))


@pytest.mark.parametrize("out", [np.empty((7, 6, 9), "f4"), np.empty(DATA.shape, "u2")])
def test_unfit_out(out):
    with pytest.raises(beamflow.PipelineError, match=r"the result is float32 \(7, 6, 10\)"):
        beamflow.source(DATA).to_array(out=out)


def test_input_is_not_copied():
    data = np.ones((64, 256, 256), np.float32)
    tracemalloc.start()
    filters.null(data).run()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < data.nbytes / 16


def test_iterator_may_reuse_its_buffer():
    def frames():
        buffer = np.empty_like(DATA[0])
        for frame in DATA:
            buffer[:] = frame
            yield buffer

    np.testing.assert_array_equal(beamflow.source(frames()).to_array(), DATA)


def test_live_frame_comes_out_before_the_next_goes_in():
    seen = threading.Semaphore(0)

    def frames():
        for frame in DATA:
            yield frame
            assert seen.acquire(timeout=60)

    results = []
    for frame in beamflow.source(frames()):
        results.append(frame)
        seen.release()
    np.testing.assert_array_equal(results, DATA)


def test_endless_iterator_runs_only_a_little_ahead():
    drawn = 0

    def frames():
        nonlocal drawn
        while True:
            drawn += 1
            yield np.full((4, 4), drawn)

    results = beamflow.source(frames()).frames(batch_size=2)
    for number in range(1, 500):
        assert next(results)[0, 0] == number
        assert drawn < number + 200
    results.close()


@pytest.mark.parametrize("wrap", [list, iter])
@pytest.mark.parametrize("odd", [DATA[1, :1], DATA[1].astype("u1")])
def test_frames_must_be_alike(wrap, odd):
    with pytest.raises(beamflow.InputError, match=r"node 'array': frame 1 is .* but the first is float32 \(6, 10\)"):
        beamflow.source(wrap([DATA[0], odd])).to_array()


def test_spent_iterator():
    node = beamflow.source(iter(DATA))
    node.to_array()
    with pytest.raises(beamflow.InputError, match="one run only"):
        node.to_array()


def test_iterator_fails():
    def frames():
        yield DATA[0]
        raise OSError("the camera is gone")

    with pytest.raises(OSError, match="camera"):
        beamflow.source(frames()).to_array()


@pytest.mark.parametrize("data", ["in.tif", None, np.array([["1"]]), np.ma.masked_less(DATA, 50)])
def test_no_frames(data):
    with pytest.raises(TypeError):
        beamflow.source(data)


class Chunked:
    """Stores a part by rewriting the whole, as Zarr does with a chunk."""

    def __init__(self, shape):
        self.data, self.shape, self.dtype = np.zeros(shape, "f4"), shape, np.dtype("f4")
        self.pair = threading.Barrier(2)

    def __setitem__(self, key, value):
        chunk = self.data.copy()
        chunk[key] = value
        # Gives a second writer the chance to overlap.
        with contextlib.suppress(threading.BrokenBarrierError):
            self.pair.wait(0.2)
        self.data = chunk


def test_out_with_deep_chunks():
    out = beamflow.source(DATA).to_array(out=Chunked(DATA.shape), batch_size=1, threads=4)
    np.testing.assert_array_equal(out.data, DATA)


class Tensor:
    def __init__(self, array):
        self.array = array

    def __dlpack__(self, **options):
        return self.array.__dlpack__(**options)

    def __dlpack_device__(self):
        return self.array.__dlpack_device__()


@pytest.mark.parametrize("wrap", [Tensor, lambda data: list(map(Tensor, data)), lambda data: map(Tensor, data)])
def test_dlpack(wrap):
    np.testing.assert_array_equal(beamflow.source(wrap(DATA[:, ::2])).to_array(), DATA[:, ::2])


def test_a_node_is_like_its_array():
    node = filters.transpose_projections(DATA)
    assert (node.shape, node.dtype) == ((6, 7, 10), np.float32)
    np.testing.assert_array_equal(np.asarray(node), DATA.transpose(1, 0, 2))
    assert np.asarray(node, float).dtype == float
    np.testing.assert_array_equal(beamflow.source(node).to_array(), DATA.transpose(1, 0, 2))
    spectrum = filters.fft(DATA)
    assert (spectrum.shape, spectrum.dtype) == (spectrum.to_array().shape, np.complex64)
    with pytest.raises(beamflow.InputError):
        _ = filters.read(path="/no/such/file.tif").shape


def test_the_shape_of_an_iterator_costs_no_frame():
    node = filters.crop(iter(DATA), width=4)
    assert (node.shape, node.dtype) == ((None, 6, 4), np.float32)
    np.testing.assert_array_equal(node.to_array(), DATA[..., :4])


def test_repr():
    node = filters.clip(filters.average(DATA).named("mean"), max=2).named("top")
    assert repr(node) == "<beamflow.Node clip 'top' max=2 of mean>"
    assert len(repr(filters.general_backproject(DATA, axis_angle_z=[0.5] * 999))) < 120
