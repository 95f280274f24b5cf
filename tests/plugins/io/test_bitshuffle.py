"""Rows of bitshuffled frames, which the filter's own code writes. .ci/formats installs `hdf5plugin`."""

import struct

import h5py
import hdf5plugin
import numpy as np
import pytest
from conftest import shell

COUNTS = np.random.default_rng(0).poisson(5000, (3, 200, 512)).astype("u2")


def save(values, chunk_rows=None, **options):
    chunks = (1, chunk_rows or values.shape[1], values.shape[2])
    with h5py.File("a.h5", "w") as file:
        file.create_dataset("d", data=values, chunks=chunks, **hdf5plugin.Bitshuffle(**options))


def assert_reads(properties, expected):
    shell(f"beamflow launch -q read path=a.h5:/d {properties} ! write filename=out.raw")
    np.testing.assert_array_equal(np.fromfile("out.raw", "f4"), expected.ravel().astype("f4"))


def change_chunk(frame, change, **options):
    with h5py.File("a.h5", "r+") as file:
        dataset = file["d"].id
        dataset.write_direct_chunk((frame, 0, 0), change(dataset.read_direct_chunk((frame, 0, 0))[1]), **options)


@pytest.mark.parametrize("seed", range(60))
def test_any_rows_are_those_that_were_written(seed):
    random = np.random.default_rng(seed)
    height, width = random.integers(17, 400), random.integers(1, 300)
    values = random.integers(0, 100, (2, height, width)).astype(random.choice(["u1", "<u2", ">u2", "i4", "f4", "f8"]))
    chunk_rows = random.choice([height, height, random.integers(17, height + 1)])
    save(values, chunk_rows, nelems=random.choice([0, 8, 24, 1000]), cname=random.choice(["none", "lz4", "zstd"]))

    assert_reads("", values)
    first, step = random.integers(height), random.integers(1, 9)
    rows = random.integers(1, height - first + 1)
    assert_reads(f"y={first} height={rows} y-step={step}", values[:, first : first + rows : step])
    listed = np.unique([*random.integers(height, size=6), height - 1])
    assert_reads(f"rows={','.join(map(str, listed))}", values[:, listed])


@pytest.mark.parametrize("options", [hdf5plugin.LZ4(nbytes=8), hdf5plugin.Bitshuffle(nelems=8, cname="zstd")])
def test_noise_in_tiny_blocks_may_grow_a_lot(options):
    noise = np.random.default_rng(1).integers(0, 256, (1, 200, 512), "u1")
    with h5py.File("a.h5", "w") as file:
        assert file.create_dataset("d", data=noise, chunks=noise.shape, **options).id.get_storage_size() > 150_000
    assert_reads("", noise)


def test_a_scan_beyond_the_budget_is_cut_into_parts_and_not_staged():
    values = np.tile(COUNTS, (20, 1, 1))
    save(values)
    words = "--memory 6M --device-memory 6M read path=a.h5:/d ! transpose-projections ! write filename=out.raw"
    shell(f"beamflow launch --dump graph.json {words}")
    assert "[stage]" not in shell("beamflow check --memory 6M --device-memory 6M graph.json")
    shell(f"beamflow launch --scratch /nowhere {words}")
    np.testing.assert_array_equal(np.fromfile("out.raw", "f4"), values.swapaxes(0, 1).ravel())


def test_a_chunk_that_skipped_the_filter_is_read_as_it_is():
    save(COUNTS)
    change_chunk(1, lambda _: COUNTS[1].tobytes(), filter_mask=1)
    assert_reads("y=90 height=20", COUNTS[:, 90:110])


def test_only_the_blocks_of_the_wanted_rows_are_decoded():
    save(COUNTS)
    # The first block's data begins after three sizes, and now asks for more bytes than it has.
    change_chunk(1, lambda chunk: chunk[:16] + b"\xff" * 100 + chunk[116:])
    assert_reads("y=100", COUNTS[:, 100:])
    shell("beamflow launch read path=a.h5:/d height=9 ! null", 1, "is damaged in image 2")


@pytest.mark.parametrize(
    "damage",
    [
        lambda chunk: chunk[:-1],
        lambda chunk: chunk[:7],
        lambda chunk: struct.pack(">Q", COUNTS[0].nbytes - 16) + chunk[8:],
        lambda chunk: struct.pack(">Q", 1 << 60) + chunk[8:],
        lambda chunk: chunk[:8] + struct.pack(">I", 16) + chunk[12:],
        lambda chunk: chunk[:8] + struct.pack(">I", 1 << 31) + chunk[12:],
        lambda chunk: chunk[:12] + struct.pack(">I", (1 << 32) - 1) + chunk[16:],
    ],
)
def test_wrong_sizes_are_refused(damage):
    save(COUNTS)
    change_chunk(2, damage)
    shell("beamflow launch read path=a.h5:/d y=100 height=9 ! null", 1, "is damaged in image 3")
