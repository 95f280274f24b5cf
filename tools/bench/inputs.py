"""The standard scan from compressed chunks, and from a disk."""

import ctypes
import os
import shutil
import statistics
import struct
import tempfile
import time
import zlib
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import tifffile
from harness import CORES, Bench
from numpy.typing import NDArray
from reference import Scan, check_slices
from standard import as_data_exchange, plain_seconds, standard_scan

Counts = NDArray[np.uint16]
Packer = Callable[[Counts], bytes]
BITSHUFFLE, LZ4 = 32008, 2  # the number of HDF5's filter, and of its method
BLOCK = 4096  # samples, as that filter has it by default
DISK = "/var/tmp"


def pack_gzip(chunk: Counts) -> bytes:
    """Noisy counts have few repeats, and not looking for distant ones is several times faster."""
    packer = zlib.compressobj(1, strategy=zlib.Z_RLE)
    return packer.compress(chunk.tobytes()) + packer.flush()


def pack_bitshuffle(chunk: Counts) -> bytes:
    """For chunks of whole blocks. Each block has a row for each bit, and is compressed on its own."""
    compress = ctypes.CDLL("liblz4.so.1").LZ4_compress_default
    halves = [np.ascontiguousarray(chunk.view(np.uint8).reshape(-1, BLOCK, 2)[..., byte]) for byte in (0, 1)]
    rows = [np.packbits(half & np.uint8(1 << bit), axis=1, bitorder="little") for half in halves for bit in range(8)]
    pieces, packed = [struct.pack(">QI", chunk.nbytes, 2 * BLOCK)], ctypes.create_string_buffer(4 * BLOCK)
    for block in np.stack(rows, axis=1):
        size = compress(block.tobytes(), packed, block.nbytes, len(packed))
        pieces += struct.pack(">I", size), ctypes.string_at(packed, size)
    return b"".join(pieces)


def pack_layer(pack: Packer, depth: int, rows: int, files: list[Path]) -> list[bytes]:
    """The chunks of those frames, from the top down."""
    frames = np.stack([tifffile.memmap(file, mode="r") for file in files])
    frames = np.pad(frames, ((0, depth - len(files)), (0, -frames.shape[1] % rows), (0, 0)))
    return [pack(np.ascontiguousarray(frames[:, row : row + rows])) for row in range(0, frames.shape[1], rows)]


def as_chunks(scan: Scan, depth: int, rows: int, pack: Packer, **compression: Any) -> Path:
    """Data Exchange, compressed on all cores. libhdf5 would take minutes."""
    path = scan.folder.with_suffix(".h5")
    with ProcessPoolExecutor(CORES) as pool, h5py.File(path, "w", locking=False) as file:
        for kind, name in ("projections", "data"), ("flats", "data_white"), ("darks", "data_dark"):
            frames = scan.files(kind)
            chunk = (min(depth, len(frames)), min(rows, scan.rows), scan.width)
            shape = (len(frames), scan.rows, scan.width)
            dataset = file.create_dataset(f"exchange/{name}", shape, np.uint16, chunks=chunk, **compression)
            layers = [frames[first : first + chunk[0]] for first in range(0, len(frames), chunk[0])]
            for layer, chunks in enumerate(pool.map(partial(pack_layer, pack, *chunk[:2]), layers)):
                for band, packed in enumerate(chunks):
                    dataset.id.write_direct_chunk((layer * chunk[0], band * chunk[1], 0), packed)
        file["exchange/theta"] = np.arange(scan.views) * 180 / scan.views
    return path


def command_for(scan: Scan, source: Path) -> str:
    return f"beamflow reconstruct '{source}' --output out --axis {scan.axis}"


def time_from(bench: Bench, scan: Scan, file: Path) -> float:
    """Removes the file afterwards."""
    seconds = bench.time(command_for(scan, file), partial(check_slices, scan, bench.out, range(scan.rows))).seconds
    file.unlink()
    return seconds


def deep_chunks(bench: Bench) -> None:
    scan = standard_scan(bench)
    flat = time_from(bench, scan, as_chunks(scan, 1, scan.rows, pack_gzip, compression="gzip"))
    bench.add("From gzip, a chunk a frame", f"{flat:.2f} s")
    deep = time_from(bench, scan, as_chunks(scan, 30, 32, pack_gzip, compression="gzip"))
    measured = f"{deep:.2f} s: {deep / flat:.2f} x that"
    bench.add(f"From gzip chunks of 30 x 32 x {scan.width}", measured, "1.3 x", deep <= 1.3 * flat)


def bitshuffle(bench: Bench) -> None:
    scan = standard_scan(bench)
    plain = time_from(bench, scan, as_data_exchange(scan))
    # An installed filter puts its version and the sample's size in front by itself.
    options = (0, LZ4) if h5py.h5z.filter_avail(BITSHUFFLE) else (0, 5, 2, 0, LZ4)
    compression = {"compression": BITSHUFFLE, "compression_opts": options, "allow_unknown_filter": True}
    seconds = time_from(bench, scan, as_chunks(scan, 1, scan.rows, pack_bitshuffle, **compression))
    measured = f"{seconds:.2f} s: {seconds / plain:.2f} x the {plain:.2f} s from uncompressed HDF5"
    bench.add("From bitshuffle-LZ4, a chunk a frame", measured, "1.5 x", seconds <= 1.5 * plain)


def forget(path: Path) -> None:
    """Takes the file out of the page cache, which keeps what is not yet on the disk."""
    with path.open("rb") as file:
        os.fsync(file.fileno())
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def cold_disk(bench: Bench) -> None:
    """Only the input is on the disk."""
    scan = standard_scan(bench)
    warm = plain_seconds(bench)
    with tempfile.TemporaryDirectory(dir=DISK, prefix="beamflow-bench-") as folder, ThreadPoolExecutor(CORES) as pool:
        copy = shutil.copytree(scan.folder, Path(folder) / "scan")
        files = sorted(copy.glob("*/*.tif"))

        def read_cold() -> float:
            list(pool.map(forget, files))
            began = time.perf_counter()
            list(pool.map(lambda path: len(path.read_bytes()), files))
            return time.perf_counter() - began

        def run_cold() -> float:
            list(pool.map(forget, files))
            seconds = bench.once(command_for(scan, copy)).seconds
            check_slices(scan, bench.out, range(scan.rows))
            return seconds

        floors, runs = zip(*((read_cold(), run_cold()) for _ in range(bench.repeats)))
    floor, seconds = statistics.median(floors), statistics.median(runs)
    measured = f"{seconds:.2f} s, where reading its files takes {floor:.2f} s and the plain run {warm:.2f} s"
    bench.add(f"Standard scan from {DISK}, with a cold page cache", measured)
