"""The standard scan into the other kinds of output."""

import os
import time
from collections.abc import Callable
from pathlib import Path

import h5py
import numpy as np
from harness import Bench, Trial
from reference import Array, expected_slice, read_sampled, require_close, sampled
from standard import plain_run, reconstruct, standard_scan

TILE = 256  # the side of a Zarr chunk


def run_into(bench: Bench, options: str, load: Callable[[Path, int], Array]) -> Trial:
    """`load` gives the sampled pixels of a slice in the output folder."""
    scan = standard_scan(bench)

    def check() -> None:
        for row in 0, scan.rows // 2, scan.rows - 1:
            require_close(f"slice {row}", load(bench.out, row), expected_slice(scan, row, scan.axis, "fourier"), 2e-3)

    return bench.checked(reconstruct(scan, options), check)


def samples_of(image: Array) -> Array:
    return np.asarray(image[np.ix_(sampled(len(image)), sampled(len(image)))], np.float64)


def load_hdf5(out: Path, row: int) -> Array:
    with h5py.File(out / "volume.h5") as file:
        return samples_of(file["volume"][row])


def load_zarr(out: Path, row: int) -> Array:
    """An uncompressed shard is its tiles in order, and then their index."""
    shard = (out / f"volume.zarr/0/c/{row}/0/0").read_bytes()
    across = int((len(shard) // 4) ** 0.5) // TILE
    tiles = np.frombuffer(shard, np.float32, (across * TILE) ** 2).reshape(across, across, TILE, TILE)
    return samples_of(tiles.swapaxes(1, 2).reshape(across * TILE, -1).astype(np.float64))


def one_file_seconds(bench: Bench, blocks: int, block_bytes: int) -> float:
    block = os.urandom(block_bytes)
    bench.clear()
    began = time.perf_counter()
    with (bench.out / "one").open("wb", buffering=0) as file:
        for _ in range(blocks):
            file.write(block)
    return time.perf_counter() - began


def outputs(bench: Bench) -> None:
    def load_levels(out: Path, row: int) -> Array:
        low, high = (bench.report()["volume"][end] for end in ("minimum", "maximum"))
        return np.asarray(low + (read_sampled(out / f"slice_{row:05d}.tif") + 0.5) * (high - low) / 65535)

    jobs = [
        ("--bits 16", load_levels, 0.9),
        ("--format zarr", load_zarr, 1.3),
        ("--format hdf5-split", load_hdf5, 1.15),
    ]
    plain, *others = bench.in_turn(plain_run(bench), *(run_into(bench, options, load) for options, load, _ in jobs))
    for (options, _, target), seconds in zip(jobs, others):
        ratio = seconds / plain
        bench.add(f"With `{options}`", f"{seconds:.2f} s: {ratio:.2f} x the plain run", f"{target} x", ratio <= target)

    scan = standard_scan(bench)
    floor = one_file_seconds(bench, scan.rows, 4 * scan.width**2)
    (seconds,) = bench.in_turn(run_into(bench, "--format hdf5", load_hdf5))
    measured = f"{seconds:.2f} s: {seconds / floor:.2f} x the {floor:.2f} s of one thread writing one such file"
    bench.add("With `--format hdf5`", measured, "1.4 x", seconds <= 1.4 * floor)
