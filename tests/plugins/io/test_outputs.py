"""Nothing that was written is lost or mixed, and other programs find the scale in it."""

import fcntl
import json
import os
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path

import h5py
import numpy as np
import pytest
import tifffile
from conftest import shell

FRAMES = np.random.default_rng(0).random((6, 5, 7), "f4")
READ = "beamflow launch read path=in.tif"
IMAGEJ = Path("/usr/share/java/ij.jar")


@pytest.fixture(autouse=True)
def frames(own_folder):
    tifffile.imwrite("in.tif", FRAMES)


@pytest.fixture(scope="session")
def reconstruct(tmp_path_factory):
    scan = tmp_path_factory.mktemp("phantom") / "scan"
    shell(f"beamflow phantom {scan} --width 32 --rows 8 --views 48 --axis 15.5")
    return f"beamflow reconstruct {scan} --axis 15.5 --output out"


def load(name):
    if name.endswith(".raw"):
        return np.fromfile(name, "f4").reshape(-1, *FRAMES.shape[1:])
    if name.endswith(".tif"):
        return tifffile.imread(name)
    with h5py.File(name.split(":")[0]) as file:
        return file[name.split(":")[1]][:]


def contents(folder="."):
    return {path: path.is_file() and (path.stat().st_ino, path.read_bytes()) for path in Path(folder).rglob("*")}


def slices():
    return np.array([tifffile.imread(path) for path in sorted(Path("out").glob("slice_*.tif"))])


@pytest.mark.parametrize("name", ["a.tif", "a.raw", "a.h5:/d"])
def test_append(name):
    write = f"! write filename={name} append=true"
    shell(f"{READ} number=1 {write} && {READ} {write} && for i in 2 1; do {READ} number=4 {write} --share $i/2; done")
    np.testing.assert_array_equal(load(name), FRAMES[[0, *range(6), *range(4)]])
    before = contents()
    shell(f"{READ} height=4 {write}", 1, "cannot append")
    shell(f"{READ} number=4 {write} --resume")
    assert contents() == before


def test_append_keeps_other_datasets_and_one_grey_range():
    shell(f"for d in one two one; do {READ} ! write filename=a.h5:/$d append=true; done")
    np.testing.assert_array_equal(load("a.h5:/one"), np.concatenate([FRAMES, FRAMES]))
    np.testing.assert_array_equal(load("a.h5:/two"), FRAMES)
    for name in ("b.tif", "b.h5:/d"):
        write = f"{READ} ! write filename={name} append=true bits=8 minimum=0"
        shell(f"{write} maximum=1 && {write} maximum=1")
        shell(f"{write} maximum=2", 1, "cannot append")
        assert np.abs(load(name) - 255 * np.concatenate([FRAMES, FRAMES])).max() <= 1
    shell("beamflow launch dummy-data width=7 height=5 ! write filename=in.tif append=true", 1, "cannot append")
    shell(f"for i in 1 2; do {READ} number=1 ! write filename=a.png append=true; done", 1, "cannot append")


def test_dumps_and_traces_replace_no_input():
    shell(f"{READ} ! null --dump g.json && {READ} ! null --dump g.json && head -c 16 in.tif > raw.json")
    before = contents()
    shell(f"{READ} ! null --dump in.tif", 2, "may be an input")
    shell(f"{READ} ! null --trace=in.tif", 2, "may be an input")
    shell("beamflow run g.json --trace=./g.json", 2, "is an input")
    shell("beamflow ufo-runjson g.json --trace=g.json", 1, "is an input")
    raw = "path=raw.json type=raw raw-width=4 raw-height=4 raw-bitdepth=8"
    shell(f"beamflow launch read {raw} ! null --trace=raw.json", 2, "is an input")
    assert contents() == before
    shell("beamflow run g.json --trace=t && beamflow run g.json --trace=t")


@pytest.mark.parametrize("name", [b"caf\xe9", b"\xff\xc3", "\ufdd0e9".encode(), "é".encode()])
def test_a_pipeline_file_keeps_the_bytes_of_any_name(name):
    folder = os.fsdecode(name)
    shell(f"{READ} ! write filename={folder}/a.tif --dump g.json && beamflow run g.json --trace=trace.json")
    for file in ("g.json", "trace.json"):
        assert json.loads(Path(file).read_bytes().decode("utf-8"))
    np.testing.assert_array_equal(load(f"{folder}/a.tif"), FRAMES)


@contextmanager
def running(write):
    """A run that has written frames 0 and 1, and waits for more."""
    command = f"exec beamflow launch -q stdin width=2 height=2 bitdepth=8 ! write {write} bytes-per-file=0"
    with subprocess.Popen(["bash", "-c", command], stdin=subprocess.PIPE) as process:
        process.stdin.write(bytes(8))
        process.stdin.flush()
        while not os.path.exists("out/11.tif"):
            assert process.poll() is None
            os.sched_yield()
        yield
    assert process.returncode == 0


def test_series_that_overlap_are_not_written_at_once():
    write = f"{READ} ! write filename=out/%i.tif bytes-per-file=0"
    with running("filename=out/%i.tif counter-start=10"):
        names = sorted(os.listdir("out"))
        shell(f"{write} counter-start=6", 1, "out/10.tif: another run")
        shell(f"{write} counter-start=11 --share 1/2", 1, "out/11.tif: another run")
        shell(f"{write} counter-start=5 counter-step=3", 1, "out/11.tif: another run")
        assert sorted(os.listdir("out")) == names
        shell(f"{write} counter-start=4")
    assert sorted(os.listdir("out")) == sorted(f"{i}.tif" for i in range(4, 12))


def test_locks_are_those_of_fcntl():
    shell(f"{READ} ! write filename=a.tif --share 1/2")
    with open("a.tif.partial/1-of-2.record", "a") as record:
        fcntl.lockf(record, fcntl.LOCK_EX)
        shell(f"{READ} ! write filename=a.tif", 1, "another run")
        shell(f"{READ} ! write filename=a.tif --share 2/3 --resume", 1, "another run")


@pytest.mark.parametrize("share", ["2/2", "1/1"])
def test_resume_waits_for_a_process_that_is_ending(share):
    write = f"{READ} ! write filename=a.tif"
    shell(f"{write} --share 2/2")
    with open("a.tif.partial/2-of-2.record", "a") as record:
        fcntl.lockf(record, fcntl.LOCK_EX)
        process = subprocess.Popen(["bash", "-c", f"{write} --share {share} --resume"])
        with pytest.raises(subprocess.TimeoutExpired):
            process.wait(1)
    assert process.wait() == 0
    if share == "2/2":
        shell(f"{write} --share 1/2")
    np.testing.assert_array_equal(load("a.tif"), FRAMES)


def test_shares_of_unlike_number_need_resume():
    write = f"{READ} ! write filename=a.tif"
    shell(f"{write} --share 1/2")
    before = contents()
    shell(f"{write} --share 2/3", 2, "split into 2 shares, not 3")
    assert contents() == before
    shell(f"for i in 1 2 3; do {write} --share $i/3 --resume; done")
    np.testing.assert_array_equal(load("a.tif"), FRAMES)


@pytest.mark.parametrize("attributes", [True, False])
def test_resume_takes_no_foreign_or_short_file(attributes):
    write = "! write filename=%i.tif bytes-per-file=0"
    shell(f"{READ} {write} --share 1/2 && {READ} image-start=5 {write} counter-start=1")
    noted = os.stat(".0.tif.partial/1-of-2.record").st_mtime_ns
    os.truncate("2.tif", 600)
    os.utime("2.tif", ns=(noted, noted))
    os.utime("1.tif", ns=(noted + 1, noted + 1))
    for name in () if attributes else ("0.tif", "1.tif", "2.tif"):
        for attribute in os.listxattr(name):
            os.removexattr(name, attribute)
    sound = os.stat("0.tif").st_ino
    shell(f"{READ} {write} --resume")
    np.testing.assert_array_equal([load(f"{i}.tif") for i in range(6)], FRAMES)
    assert os.stat("0.tif").st_ino == sound


def test_resume_makes_again_what_a_stack_has_lost():
    write = f"{READ} ! write filename=a.tif"
    shell(f"{write} --share 1/2 && truncate -s -4 a.tif.partial/1-of-2.0")
    shell(f"{write} --share 2/2", says="still lacks 3 frames")
    for _ in range(2):
        shell(f"{write} --resume")
        np.testing.assert_array_equal(load("a.tif"), FRAMES)
        shell("truncate -s -4 a.tif")


@pytest.mark.parametrize("form", ["tiff", "hdf5", "tiff-stack"])
def test_refused_and_idle_runs_leave_the_folder_alone(reconstruct, form):
    command = f"{reconstruct} --format {form}"
    shell(command)
    before = contents("out")
    shell(f"{command} --memory 200", 1, "raise --memory")
    if form != "hdf5":
        shell(f"{command} --filter hann --resume", 2, "cannot resume")
    shell(f"{command} --resume")
    assert contents("out") == before
    shell(f"{command} --filter hann --share 1/2")
    assert not Path("out/report.json").exists()


def test_the_median_of_many_flats_keeps_to_the_budget():
    os.mkdir("scan")
    for name, count, value in (("proj", 16, 9000), ("flat", 100, 12000)):
        tifffile.imwrite(f"scan/{name}.tif", np.full((count, 512, 64), value, "u2"))
    command = "beamflow reconstruct scan --axis 31.5 --rows 0:8 --part-size 4 --flat-average median --output out"
    shell(f"{command} --device-memory 8M", 1, "raise --device-memory")
    shell(f"{command} --device-memory 16M")
    assert 100 * 512 * 64 * 4 < json.loads(Path("out/report.json").read_text())["devices"][0]["peak_memory"] <= 16 << 20


def test_a_run_without_room_keeps_earlier_work():
    shell(f"{READ} ! write filename=a.tif --share 1/2")
    before = contents()
    shell("beamflow launch dummy-data width=4096 height=4096 number=1000000000 ! write filename=a.tif", 1, "are free")
    assert contents() == before


def test_slices_of_another_recipe(reconstruct):
    assert "another" not in shell(f"{reconstruct} --rows 0:3 && {reconstruct} --rows 3:8 --overwrite")
    assert len(slices()) == 8
    shell(f"{reconstruct} --rows 0:3 --filter hann", says="5 slices of another or unknown recipe, from slice_00003.tif")
    assert "stale-slices" in json.loads(Path("out/report.json").read_text())["warning_codes"]
    Path("out/slice_notes.tif").write_text("mine")
    shell(f"{reconstruct} --bin 2 --overwrite", says="Removed 4 slices")
    Path("out/slice_notes.tif").unlink()
    assert slices().shape == (4, 16, 16)


SPY = r"""
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>
#include <unistd.h>
static int synced(int file) {
    char link[64], path[4096] = "";
    sprintf(link, "/proc/self/fd/%d", file);
    return readlink(link, path, sizeof path - 1) < 0 || dprintf(2, "sync %s\n", path) < 0;
}
int fsync(int file) { return synced(file); }
int fdatasync(int file) { return synced(file); }
int rename(const char *from, const char *to) {
    dprintf(2, "rename %s\n", to);
    return ((int (*)(const char *, const char *))dlsym(RTLD_NEXT, "rename"))(from, to);
}
"""


def test_sync_puts_samples_on_disk_before_their_name_and_record():
    Path("spy.c").write_text(SPY)
    shell("cc -shared -fPIC spy.c -o spy.so -ldl")
    command = f'LD_PRELOAD="$LD_PRELOAD $PWD/spy.so" {READ} number=2 ! write filename=out/a.raw -q --threads 1'
    calls = (
        shell(f"{command} --sync").replace(os.getcwd() + "/", "").replace("out/a.raw.partial/1-of-1", "").split("\n")
    )
    frames, end = ["sync .0", "sync .record"] * 2, ["sync .0", "rename out/a.raw", "sync out", "sync .record", ""]
    assert calls[-9:] == frames + end and "sync out/a.raw.partial" in calls[:-9]
    assert "sync" not in shell(command)


@pytest.mark.parametrize("big", [False, True])
def test_tiff_has_the_scale(big):
    labels = "annotate voxel-size=1e-6,2e-6,3e-6 unit=1/cm"
    shell(f"{READ} ! {labels} ! write filename=a.tif tiff-bigtiff={str(big).lower()}")
    with tifffile.TiffFile("a.tif") as file:
        np.testing.assert_array_equal(file.asarray(), FRAMES)
        assert [file.imagej_metadata[key] for key in ("unit", "spacing", "vunit")] == ["cm", 3e-4, "1/cm"]
        for page in file.pages:
            pixels = [np.divide(*page.tags[axis + "Resolution"].value) for axis in "XY"]
            assert pixels == [1e4, 5e3] and page.tags["ResolutionUnit"].value == tifffile.RESUNIT.CENTIMETER


@pytest.mark.skipif(not (IMAGEJ.exists() and shutil.which("javac")), reason="there is no ImageJ")
def test_imagej_shows_the_scale_and_the_values(reconstruct):
    levels = "minimum=0 maximum=2 bits"
    shell(f"{READ} ! annotate voxel-size=2e-6,4e-6,8e-6 unit=1/cm ! write filename=grey.tif {levels}=16")
    shell(f"{READ} ! stack number=3 ! write filename=rgb.tif {levels}=16")
    shell(f"for f in tiff tiff-stack; do {reconstruct} --pixel-size 6.5e-6 --format $f; done")
    program = f"env -u LD_PRELOAD java -Djava.awt.headless=true -cp {IMAGEJ} {Path(__file__).with_name('Scale.java')}"
    lines = shell(f"{program} grey.tif rgb.tif out/volume.tif out/slice_00007.tif").splitlines()
    grey, rgb, volume, one = (line.split() for line in lines)
    assert (grey[0], grey[4:6]) == ("6", ["cm", "1/cm"])
    np.testing.assert_allclose([float(word) for word in grey[1:4]], [2e-4, 4e-4, 8e-4], rtol=1e-6)
    assert float(grey[6]) == pytest.approx(FRAMES[-1, -1, -1], abs=2 / 65535)
    assert rgb[0] == "6" and float(rgb[6]) == pytest.approx(FRAMES[-1, -1, -1] / 2 * 65535, abs=1)
    assert (volume[0], one[0]) == ("8", "1")
    for words in volume, one:
        np.testing.assert_allclose([float(word) for word in words[1:4]], 6.5e-4, rtol=1e-6)
        assert words[4] == "cm" and np.float32(words[6]) == slices()[-1, -1, -1]


def test_volumes_have_the_scale_and_a_recipe_that_runs(reconstruct):
    command = f"{reconstruct} --pixel-size 5e-6 --bin 2 --rows 2:8"
    shell(f"{command} && {command} --format hdf5")
    replaced = os.stat("out/volume.h5").st_ino
    shell(f"{command} --format hdf5 && for i in 2 1; do {command} --format tiff-stack --share $i/2; done")
    assert os.stat("out/volume.h5").st_ino != replaced
    with h5py.File("out/volume.h5") as file:
        entry = file[file.attrs["default"]]
        data = entry[entry.attrs["default"]]
        volume = data[data.attrs["signal"]]
        assert (entry.attrs["NX_class"], data.attrs["NX_class"]) == ("NXentry", "NXdata") and volume == file["volume"]
        assert list(volume.attrs["voxel_size"]) == [1e-5] * 3 and volume.attrs["units"] == "1/cm"
        np.testing.assert_allclose(volume.attrs["element_size_um"], 10)
        Path("recipe.json").write_text(volume.attrs["provenance"])
    shell("beamflow run recipe.json --set slices.filename=again.h5:/d")
    assert slices().shape == (3, 16, 16) and slices().any()
    for name in ("out/volume.h5:/volume", "out/volume.tif", "again.h5:/d"):
        np.testing.assert_array_equal(load(name), slices())


def test_work_with_other_labels_is_not_resumed():
    command = f"{READ} ! annotate voxel-size=%s ! write filename=a.tif"
    shell(f"{command % 1e-6} --share 1/2")
    shell(f"{command % 2e-6} --resume", 2, "the pipeline has changed")


CARD = r"""
#define _GNU_SOURCE
#include <dlfcn.h>
#include <glob.h>
#include <string.h>
int glob(const char *pattern, int flags, int (*on_error)(const char *, int), glob_t *found) {
    __typeof__(&glob) real = dlsym(RTLD_NEXT, "glob");
    return real(strstr(pattern, "nvidia") ? "/dev/null" : pattern, flags, on_error, found);
}
"""


def test_ranks_warn_of_a_gpu_that_they_do_not_see(monkeypatch):
    monkeypatch.delenv("BEAMFLOW_DEVICES", raising=False)
    if not (shutil.which("mpirun") and Path(shutil.which("beamflow")).with_name("mpi.la").exists()):
        pytest.skip("built without MPI")
    if any(device["type"] != "cpu" for device in json.loads(shell("beamflow devices --json"))):
        pytest.skip("there is a real GPU")
    Path("card.c").write_text(CARD)
    shell("cc -shared -fPIC card.c -o card.so -ldl")
    local = "--mca btl self,tcp --mca btl_tcp_if_include lo --mca oob_tcp_if_include lo"
    ranks = f'mpirun --allow-run-as-root --oversubscribe {local} -n 2 -x LD_PRELOAD="$LD_PRELOAD $PWD/card.so"'
    assert shell(f"{ranks} {READ} ! write filename=a.tif").count("sees only a CPU") == 1
    assert "sees only" not in shell(f"{ranks} {READ} ! write filename=a.tif --devices cpu")
