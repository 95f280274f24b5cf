"""`read` gives the values that other programs wrote, or says why it cannot."""

import os
import shutil
import zlib
from pathlib import Path

import h5py
import numpy as np
import pytest
import tifffile
from conftest import shell

import beamflow

COMPRESSED = Path(__file__).with_name("compressed.h5")
COUNTS = np.random.default_rng(0).poisson(5000, (3, 64, 64)).astype("u2")


def assert_reads(source, expected):
    shell(f"beamflow launch -q read path={source} ! write filename=out.raw")
    np.testing.assert_array_equal(np.fromfile("out.raw", "f4"), expected.ravel().astype("f4"))


def zero(path, offset, count):
    with open(path, "r+b") as file:
        file.seek(offset)
        file.write(bytes(count))


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("layout", [{}, {"rowsperstrip": 24}, {"tile": (48, 48)}])
@pytest.mark.parametrize("predictor", [False, True])
def test_deflated_tiff_is_right_or_refused(order, layout, predictor):
    options = {"compression": "zlib", "predictor": predictor, "byteorder": order, **layout}
    tifffile.imwrite("rgb.tif", np.moveaxis(COUNTS, 0, -1), photometric="rgb", **options)
    shell("beamflow launch -q read path=rgb.tif ! write filename=out.h5:/d")
    with h5py.File("out.h5") as file:
        np.testing.assert_array_equal(file["d"], COUNTS)
    tifffile.imwrite("good.tif", COUNTS[0], **options)
    assert_reads("good.tif", COUNTS[0])
    with tifffile.TiffFile("good.tif") as file:
        start, size = file.pages[0].dataoffsets[0], file.pages[0].databytecounts[0]
    for offset in np.linspace(start + 200, start + size - 512, 4).astype(int):
        shutil.copy("good.tif", "bad.tif")
        zero("bad.tif", offset, 512)
        with pytest.raises(zlib.error):
            zlib.decompress(Path("bad.tif").read_bytes()[start : start + size])
        shell("beamflow launch read path=bad.tif ! null", 1, "bad.tif: damaged")


@pytest.mark.parametrize("most", [(None, 12, 10), (8, None, 10), (8, 12, None), (None, None, 10), (9, 30, 40)])
@pytest.mark.parametrize("compression", [None, "gzip"])
def test_hdf5_that_may_grow_along_any_axis(most, compression):
    values = np.arange(8 * 12 * 10, dtype="f4").reshape(8, 12, 10)
    with h5py.File("a.h5", "w", libver=("v110", "v110")) as file:
        file.create_dataset("d", data=values, chunks=(2, 4, 5), maxshape=most, compression=compression)
        file.create_dataset("flat", data=values[1], chunks=(4, 5), maxshape=most[1:], compression=compression)
    assert_reads("a.h5:/d", values)
    assert_reads("a.h5:/flat", values[1])


def test_sources_lie_beside_the_file_behind_a_link():
    os.mkdir("scan")
    with h5py.File("scan/raw.h5", "w") as file:
        file["d"] = COUNTS
    layout = h5py.VirtualLayout(COUNTS.shape, COUNTS.dtype)
    layout[:] = h5py.VirtualSource("./raw.h5", "d", COUNTS.shape)
    with h5py.File("scan/all.h5", "w") as file:
        file.create_virtual_dataset("d", layout)
    os.symlink("scan/all.h5", "link.h5")
    assert_reads("link.h5:/d", COUNTS)


def compressed_names():
    with h5py.File(COMPRESSED) as file:
        return list(file)


@pytest.mark.parametrize("name", compressed_names())
def test_compressed_chunks_need_no_plugin(name, monkeypatch):
    monkeypatch.setenv("HDF5_PLUGIN_PRELOAD", "::")
    z, y, x = np.ogrid[:3, :9, :21]
    assert_reads(f"{COMPRESSED}:/{name}", 20000 * z + 301 * y + x // 3)

    shutil.copy(COMPRESSED, "short.h5")
    with h5py.File("short.h5", "r+") as file:
        skipped, chunk = file[name].id.read_direct_chunk((0, 0, 0))
        assert not skipped
        file[name].id.write_direct_chunk((0, 0, 0), chunk[:-9])
    shell(f"beamflow launch read path=short.h5:/{name} ! null", 1, "is damaged in image 1")


def test_chunks_count_against_the_budget():
    with h5py.File("a.h5", "w") as file:
        file.create_dataset("d", data=np.ones((64, 256, 256), "u2"), chunks=(32, 256, 256), compression="gzip")
    shell("beamflow launch --memory 6M read path=a.h5:/d ! null", 1, "raise --memory")
    shell("beamflow launch --dump g.json read path=a.h5:/d ! null")
    summary = beamflow.Graph.load("g.json").run(memory=16 << 20, threads=8)
    assert 8 << 20 < summary["peak_memory"] <= 16 << 20


def fits_unit(values, first=True, **cards):
    """As the standard has it: cards of 80 characters, and big-endian samples, in blocks of 2880 bytes."""
    bits = 8 * values.itemsize * (-1 if values.dtype.kind == "f" else 1)
    axes = {f"NAXIS{i + 1}": size for i, size in enumerate(values.shape[::-1])}
    kind, counts = (
        ({"SIMPLE": "T"}, {}) if first else ({"XTENSION": "'IMAGE   '".ljust(20)}, {"PCOUNT": 0, "GCOUNT": 1})
    )
    cards = {**kind, "BITPIX": bits, "NAXIS": values.ndim, **axes, **counts, **cards}
    header = "".join(f"{key:8}= {value:>20}".ljust(80) for key, value in cards.items()) + "END"
    samples = values.astype(values.dtype.newbyteorder(">")).tobytes()
    return header.ljust(2880).encode() + samples + bytes(-len(samples) % 2880)


@pytest.mark.parametrize(
    ("kind", "scale", "offset"),
    [("u1", 1, 0), ("i2", 1, 0), ("i2", 1, 32768), ("i2", 0.5, -3), ("i4", 1, 0), ("f4", 1, 0), ("f8", 2, 0)],
)
def test_fits(kind, scale, offset):
    stored = np.random.default_rng(1).integers(-30000, 30000, (4, 7, 9)).astype(kind)
    cards, values = {"BSCALE": scale, "BZERO": offset}, stored.astype(float) * scale + offset
    Path("a.fits").write_bytes(fits_unit(stored[:3], **cards) + fits_unit(stored[3], first=False, **cards))
    assert_reads("a.fits", values)
    assert_reads("a.fits indices=1,3 y=1 y-step=2 rows=0,2", values[[1, 3]][:, [1, 5]])
    Path("b.fits").write_bytes(fits_unit(values[0].astype("f4")))
    assert_reads(".", np.concatenate([values, values[:1]]))
    os.truncate("a.fits", 2880 + 100)
    shell("beamflow launch read path=a.fits ! null", 1, "a.fits: the file is cut short")


def test_fits_that_cfitsio_compressed():
    Path("a.fits").write_bytes(fits_unit((COUNTS.astype(int) - 32768).astype("i2"), BZERO=32768))
    shell("fpack a.fits")
    assert_reads("a.fits.fz", COUNTS)
    assert_reads("a.fits.fz y=3 rows=0,9", COUNTS[:, [3, 12]])


def test_fits_with_a_header_cut_short_is_refused():
    Path("a.fits").write_bytes(fits_unit(COUNTS[0].astype("i2")) + fits_unit(COUNTS[1].astype("i2"), False)[:800])
    shell("beamflow launch read path=a.fits ! null", 1, "a.fits: damaged")


def test_fits_beside_tiff_is_no_part_of_the_series():
    os.mkdir("in")
    tifffile.imwrite("in/a.tif", COUNTS[0])
    Path("in/b.fits").write_bytes(fits_unit(COUNTS[1].astype("i2")))
    assert_reads("in", COUNTS[0])
    assert_reads("in type=fits", COUNTS[1])
    assert_reads("in follow=true follow-settle=0 follow-timeout=0.1", COUNTS[0])
    raw = "type=raw raw-width=64 raw-height=64 raw-bitdepth=16 raw-pre-offset=2880 raw-post-offset=448"
    assert_reads(f"in/b.fits {raw}", COUNTS[1].astype(">u2").view("=u2"))


def test_an_unknown_format_is_named():
    Path("scan_1.dcm").write_bytes(bytes(200))
    shell("beamflow launch read path=scan_1.dcm ! null", 1, "scan_1.dcm: its format is not supported")
    shell("beamflow launch read 'path=scan_*' ! null", 1, "format that is supported, only the likes of scan_1.dcm")


def test_fewer_frames_than_asked_for_draw_a_warning():
    tifffile.imwrite("a.tif", COUNTS, photometric="minisblack")
    shell("beamflow launch read path=a.tif number=4 ! null", says="number=4, but there are only 3 frames")
    assert shell("beamflow launch -q read path=a.tif number=3 ! null") == ""


def test_a_kernel_of_one_long_line_exceeds_the_limit():
    Path("k.cl").write_text("kernel void k(global float *a, global float *b) { b[0] = a[0]; }" + " " * (16 << 20))
    shell("beamflow launch dummy-data ! opencl filename=k.cl kernel=k ! null", 2, "exceeds 16 MiB")


def test_a_pipeline_from_a_pipe_has_the_limit_of_a_file():
    shell(r"beamflow run <(head -c 65M /dev/zero | tr '\0' ' ')", 2, "at most 64 MiB")


@pytest.mark.parametrize("variable", ["XDG_CACHE_HOME", "POCL_CACHE_DIR"])
def test_a_cache_folder_that_cannot_be_written_is_named(variable):
    command = "beamflow launch --devices cpu dummy-data ! calculate expression=v+17 ! null"
    shell(f"env -u POCL_CACHE_DIR {variable}=/proc/sys {command}", 1, "cannot write to its cache folder /proc/sys")


def bytes_read():
    return int(Path("/proc/self/io").read_text().split()[1])


DEEP = np.random.default_rng(2).integers(0, 60000, (50, 48, 400)).astype("u2")
CHOICES = [
    ({}, np.s_[:]),
    ({"image_start": 7, "image_step": 3, "y": 5, "y_step": 2}, np.s_[7::3, 5::2]),
    (
        {"indices": [1, 2, 4, 9, 10, 30, 49], "rows": [0, 2, 3, 17, 47]},
        np.ix_([1, 2, 4, 9, 10, 30, 49], [0, 2, 3, 17, 47]),
    ),
]


@pytest.mark.parametrize("chunks", [(12, 8, 400), (12, 48, 400), (50, 1, 400), (7, 20, 150)])
@pytest.mark.parametrize(("choice", "chosen"), CHOICES)
def test_a_deep_chunk_is_decoded_once(chunks, choice, chosen):
    with h5py.File("a.h5", "w") as file:
        file.create_dataset("d", data=DEEP, chunks=chunks, compression="gzip")
    frames = beamflow.filters.read(path="a.h5:/d", **choice)
    for batch in 1, 5, 64:
        before = bytes_read()
        np.testing.assert_array_equal(frames.to_array(batch_size=batch, threads=4), DEEP[chosen])
        assert bytes_read() - before < 1.1 * os.path.getsize("a.h5")


@pytest.mark.parametrize("memory", [1 << 20, 2 << 20, 8 << 20])
def test_deep_chunks_stay_within_a_budget_that_does_not_hold_them(memory):
    with h5py.File("a.h5", "w") as file:
        file.create_dataset("d", data=DEEP, chunks=(50, 2, 400), compression="gzip")
    shell("beamflow launch --dump g.json read path=a.h5:/d ! write filename=out.raw")
    before = bytes_read()
    assert beamflow.Graph.load("g.json").run(memory=memory, threads=2, batch_size=1)["peak_memory"] <= memory
    assert bytes_read() - before < len(DEEP) / 2 * os.path.getsize("a.h5")
    np.testing.assert_array_equal(np.fromfile("out.raw", "f4"), DEEP.ravel())


def test_parts_share_deep_chunks_and_all_readers_refuse_a_damaged_one():
    with h5py.File("a.h5", "w") as file:
        chunk = file.create_dataset("d", data=DEEP, chunks=(12, 8, 400), compression="gzip").id.get_chunk_info(9)
    sinograms = beamflow.filters.transpose_projections(beamflow.filters.read(path="a.h5:/d"))
    options = {"part_size": 16, "batch_size": 2, "threads": 4}
    sinograms.to_array(**options)  # the driver reads files of its own at first
    before = bytes_read()
    np.testing.assert_array_equal(sinograms.to_array(**options), DEEP.swapaxes(0, 1))
    assert bytes_read() - before < 1.1 * os.path.getsize("a.h5")
    zero("a.h5", chunk.byte_offset + 100, 512)
    with pytest.raises(beamflow.Error, match="damaged in image 13, from row 24"):
        sinograms.to_array(batch_size=1, threads=8)
