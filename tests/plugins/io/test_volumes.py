"""Volumes in one file or folder are whole or absent, however they were split, stopped or replaced."""

import json
import os
import signal
import subprocess
from pathlib import Path

import h5py
import numpy as np
import pytest
import tifffile
from conftest import shell

FRAMES = np.random.default_rng(0).random((75, 9, 140), "f4")
READ = "beamflow launch -q read path=in.tif"
OUTPUTS = {
    "hdf5": ("a.h5:/d", ""),
    "split": ("a.h5:/d", "hdf5-split=true"),
    "zarr": ("a.zarr", ""),
    "zstd": ("a.zarr", "zarr-compression=zstd"),
    "zarr-2": ("a.zarr", "ome-zarr-version=0.4 zarr-compression=zstd"),
}


@pytest.fixture(autouse=True)
def frames(own_folder):
    tifffile.imwrite("in.tif", FRAMES)


@pytest.fixture(params=OUTPUTS)
def output(request):
    name, properties = OUTPUTS[request.param]
    return name, f"! write filename={name} {properties}"


def load(name):
    """test_zarr.py has another program read Zarr."""
    if ".zarr" in name:
        shell(f"beamflow launch read path={name} ! write filename=loaded.tif")
        return tifffile.imread("loaded.tif")
    with h5py.File(name.split(":")[0]) as file:
        return file[name.split(":")[1]][:]


def contents():
    return {path: path.read_bytes() for top in Path().glob("a.*") for path in [top, *top.rglob("*")] if path.is_file()}


def test_shares_and_threads_give_the_same_bytes(output):
    name, write = output
    shell(f"{READ} {write} --threads 1")
    np.testing.assert_array_equal(load(name), FRAMES)
    whole = contents()
    for split in "--threads 5 --batch-size 1", "--part-size 7":
        shell(f"rm -r a.* && {READ} {write} {split}")
        assert contents() == whole
    shell(f"rm -r a.* && for i in 3 1; do {READ} {write} --share $i/3; done")
    assert not Path(name.split(":")[0]).exists()
    shell(f"{READ} {write} --share 2/3")
    assert contents() == whole


def test_resume_makes_what_is_missing_or_cut_short(output):
    name, write = output
    shell(f"{READ} {write} --share 1/2")
    largest = max((path for path in Path().glob("a.*.partial/**/*") if path.is_file()), key=os.path.getsize)
    os.truncate(largest, os.path.getsize(largest) - 9)
    shell(f"{READ} {write} --resume")
    np.testing.assert_array_equal(load(name), FRAMES)
    assert not list(Path().glob("*.partial"))


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_run_leaves_the_old_volume_and_is_resumed(output, stop):
    name, write = output
    shell(f"{READ} number=3 {write}")
    command = f"exec {READ} ! sleep time=0.01 {write} --batch-size 1"
    with subprocess.Popen(["bash", "-c", command]) as process:
        while not any("held" in path.read_text() for path in Path().glob("*.partial/*.record")):
            assert process.poll() is None
        process.send_signal(stop)
    np.testing.assert_array_equal(load(name), FRAMES[:3])
    shell(f"{command} --resume")
    np.testing.assert_array_equal(load(name), FRAMES)
    assert len(list(Path().glob("a.*"))) == 1 + ("split" in write)


def test_a_stream_of_unknown_length(output):
    name, write = output
    FRAMES.tofile("in.raw")
    shell(f"beamflow launch stdin width=140 height=9 bitdepth=32 {write} < in.raw")
    np.testing.assert_array_equal(load(name), FRAMES)


def test_an_input_is_never_replaced(output):
    name, write = output
    shell(f"{READ} {write}")
    before = contents()
    shell(f"beamflow launch read path={name} ! flip {write}", 2, "input of this run")
    assert contents() == before


def test_a_split_volume_moves_with_its_folder_and_shows_what_is_lost():
    shell(f"{READ} ! write filename=out/a.h5:/d hdf5-split=true && mv out moved")
    np.testing.assert_array_equal(load("moved/a.h5:/d"), FRAMES)
    shell("beamflow launch read path=moved/a.h5:/d ! write filename=b.tif")
    np.testing.assert_array_equal(tifffile.imread("b.tif"), FRAMES)
    os.remove("moved/a.h5.data/001.h5")
    assert np.isnan(load("moved/a.h5:/d")[1]).all()
    shell("beamflow launch read path=moved/a.h5:/d ! null", 1, "001.h5")


def test_what_others_have_added_is_not_lost():
    shell(f"{READ} ! write filename=a.zarr && mkdir a.zarr/labels && {READ} ! write filename=a.h5:/one")
    shell(f"{READ} ! write filename=a.zarr", 1, "it holds labels")
    shell(f"{READ} ! write filename=a.h5:/two hdf5-split=true", 1, "holds other data")


@pytest.mark.parametrize("form, name", [("zarr", "out/volume.zarr"), ("hdf5-split", "out/volume.h5:/volume")])
def test_reconstruct(form, name):
    command = "beamflow reconstruct scan --axis 15.5 --output out --rows 1:8 --bits 16"
    shell(f"beamflow phantom scan --width 32 --rows 8 --views 48 --axis 15.5 && {command} --format tiff-stack")
    shell(f"for i in 2 1; do {command} --format {form} --share $i/2; done")
    np.testing.assert_array_equal(load(name), tifffile.imread("out/volume.tif"))
    assert json.loads(Path("out/report.json").read_text())["verdict"] == "sound"
    shell(f"{command} --compression zstd", 2, "need --format zarr")


@pytest.mark.parametrize("bits", [8, 16])
def test_levels_that_come_in_pieces_are_whole(output, bits):
    name, write = output
    frames, top = np.random.default_rng(1).uniform(-9, 2**bits + 9, (2, 1031, 1101)).astype("f4"), 2**bits - 1
    tifffile.imwrite("in.tif", frames, photometric="minisblack")
    shell(f"{READ} ! flip ! flip {write} bits={bits} minimum=0 maximum={top}")
    np.testing.assert_array_equal(load(name), np.floor(np.clip(frames, 0, top)))


@pytest.mark.parametrize("version", ["0.5", "0.4"])
@pytest.mark.parametrize("rows, columns", [(1024, 1280), (1031, 1101), (1100, 1031), (9, 120001), (8193, 129)])
def test_a_device_packs_zarr_as_the_host_does(rows, columns, version):
    frames = np.random.default_rng(rows).normal(0, 1e3, (3, rows, columns)).astype("f4")
    tifffile.imwrite("in.tif", frames, photometric="minisblack")
    write = f"! write filename=a.zarr ome-zarr-version={version} --trace=trace.json"
    shell(f"{READ} {write}")
    from_host = contents()
    assert "pack_slice" not in Path("trace.json").read_text()
    shell(f"rm -r a.zarr; {READ} ! flip ! flip {write}")
    assert "pack_slice" in Path("trace.json").read_text()
    assert contents() == from_host
    shell(f"rm -r a.zarr; for i in 2 1; do {READ} ! flip ! flip {write} --share $i/2; done")
    assert contents() == from_host
    np.testing.assert_array_equal(load("a.zarr"), frames)
