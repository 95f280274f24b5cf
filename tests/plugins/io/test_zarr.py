"""Zarr against the packages `zarr` and `ome-zarr-models`, which .ci/formats installs."""

from pathlib import Path

import numpy as np
import pytest
import tifffile
import zarr
from conftest import shell
from numcodecs import Blosc, Zlib
from ome_zarr_models import v04, v05
from zarr.codecs import BloscCodec, BytesCodec, Crc32cCodec, GzipCodec, TransposeCodec, ZstdCodec

FRAMES = np.random.default_rng(0).random((11, 301, 523), "f4")


def halved(volume):
    """The means of 2 x 2 x 2, or of those that an odd edge has."""
    padded = np.pad(volume.astype("f8"), [(0, size % 2) for size in volume.shape], "edge")
    return padded.reshape([n for size in padded.shape for n in (size // 2, 2)]).mean((1, 3, 5))


@pytest.mark.parametrize("version, model", [("0.5", v05.Image), ("0.4", v04.Image)])
@pytest.mark.parametrize("compression, bits", [("none", 32), ("zstd", 32), ("zstd", 16), ("none", 8)])
def test_an_image_is_valid_and_has_its_pyramid_and_scale(version, model, compression, bits):
    tifffile.imwrite("in.tif", FRAMES)
    write = f"write filename=a.zarr ome-zarr-version={version} zarr-compression={compression} bits={bits}"
    launch = f"beamflow launch read path=in.tif ! annotate voxel-size=1e-6,2e-6,3e-6 unit=1/cm ! {write}"
    shell(f"for i in 1 2; do {launch} minimum=0 maximum=1 --share $i/2; done")
    group = zarr.open_group("a.zarr", mode="r")
    (image,) = model.from_zarr(group).ome_attributes.multiscales
    assert [(axis.name, axis.unit) for axis in image.axes] == [(name, "micrometer") for name in "zyx"]
    assert group.attrs["beamflow"]["unit"] == "1/cm"

    levels = [group[dataset.path] for dataset in image.datasets]
    assert [level.shape for level in levels] == [(11, 301, 523), (6, 151, 262), (3, 76, 131), (2, 38, 66)]
    assert (levels[0].shards is not None) == (version == "0.5")
    np.testing.assert_allclose(levels[0][:], FRAMES * (1 if bits == 32 else 2**bits - 1), 0, 0 if bits == 32 else 1.01)
    for finer, coarser in zip(levels, levels[1:]):
        np.testing.assert_allclose(coarser[:], halved(finer[:]), 0, 1e-6 if bits == 32 else 0.51)
    for i, dataset in enumerate(image.datasets):
        np.testing.assert_allclose(dataset.coordinateTransformations[0].scale, np.array([3, 2, 1]) * 2**i)


@pytest.mark.parametrize("rows, columns", [(301, 523), (64, 257), (65, 40), (513, 129), (770, 256)])
def test_a_plain_shard_has_the_bytes_that_zarr_would_write(rows, columns):
    """Those beyond the slice's edges too."""
    frames = np.random.default_rng(rows).random((2, rows, columns), "f4")
    tifffile.imwrite("in.tif", frames)
    shell("beamflow launch read path=in.tif ! write filename=a.zarr zarr-compression=none")
    ours = zarr.open_array("a.zarr/0", mode="r")
    zarr.create_array("b.zarr", data=frames, chunks=ours.chunks, shards=ours.shards, compressors=None)

    def tiles(path):
        shard, count = Path(path).read_bytes(), np.prod(ours.shards) // np.prod(ours.chunks)
        index = np.frombuffer(shard[-16 * count - 4 : -4], "<u8").reshape(count, 2)
        return len(shard), [shard[start : start + size] for start, size in index]

    assert tiles("a.zarr/0/c/1/0/0") == tiles("b.zarr/c/1/0/0")


def read(path, more=""):
    shell(f"beamflow launch read path={path} {more} ! write filename=out.tif")
    return tifffile.imread("out.tif")


@pytest.mark.parametrize(
    "layout",
    [
        {"dtype": "f4"},
        {"dtype": "u2", "compressors": None, "serializer": BytesCodec(endian="big")},
        {"dtype": "i2", "compressors": [GzipCodec(), Crc32cCodec()], "chunk_key_encoding": {"name": "v2"}},
        {"dtype": "u1", "compressors": BloscCodec(cname="lz4", shuffle="bitshuffle"), "shards": (8, 24, 32)},
        {"dtype": "f8", "compressors": ZstdCodec(), "shards": {"shape": (4, 12, 48), "index_location": "start"}},
        {"dtype": "f2", "zarr_format": 2, "compressors": Blosc()},
        {"dtype": ">i4", "zarr_format": 2, "compressors": Zlib()},
    ],
    ids=lambda layout: layout["dtype"],
)
def test_arrays_that_zarr_wrote(layout):
    values = (100 * FRAMES[:, :29, :41]).astype(layout["dtype"])
    zarr.create_array("a.zarr", shape=values.shape, chunks=(4, 12, 16), **layout)[:] = values
    np.testing.assert_array_equal(read("a.zarr"), values.astype("f4"))
    np.testing.assert_array_equal(read("a.zarr", "image-start=1 image-step=3 y=5 y-step=2"), values[1::3, 5::2])


def test_missing_chunks_are_the_fill_value_and_named():
    array = zarr.create_array("a.zarr", shape=(1, 5, 8, 8), chunks=(1, 1, 4, 8), dtype="f4", fill_value=7)
    array[0, 2] = 1
    shell("beamflow launch read path=a.zarr ! null", says="lacks chunks")
    np.testing.assert_array_equal(read("a.zarr"), array[0])


def test_damage_and_unknown_codecs_are_refused():
    zarr.create_array("a.zarr", data=FRAMES[:2], chunks=(1, 301, 523))
    chunk = Path("a.zarr/c/1/0/0")
    chunk.write_bytes(chunk.read_bytes()[:-20])
    shell("beamflow launch read path=a.zarr ! null", 1, "c/1/0/0: damaged")
    zarr.create_array("b.zarr", data=FRAMES[:2], filters=[TransposeCodec(order=(0, 2, 1))])
    shell("beamflow launch read path=b.zarr ! null", 1, "'transpose' is not supported")
    zarr.create_group("c.zarr")
    shell("beamflow launch read path=c.zarr ! null", 1, "name an array in it")
