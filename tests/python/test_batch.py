"""beamflow batch: finding scans, going on after bad ones, skipping, resuming, watching and sharing."""

import json
import os
import shutil
import signal
import subprocess
import time
from contextlib import contextmanager
from html.parser import HTMLParser
from pathlib import Path
from urllib.parse import unquote

import h5py
import numpy as np
import pytest
import tifffile
from scans import ANGLES, AXIS, darks, error_of, flats, save_folder, save_nxtomo, save_series, save_values, views

import beamflow

QUICK = [f"--axis={AXIS}", "--method=direct"]


def batch(*words, status=0, through=(), **environment):
    command = [*through, "beamflow", "batch", *map(str, words)]
    done = subprocess.run(command, capture_output=True, text=True, errors="replace", env=os.environ | environment)
    assert done.returncode == status, done.stderr
    return done


def save_exchange(path, projections=None, **more):
    path.parent.mkdir(parents=True, exist_ok=True)
    data = {"data": views() if projections is None else projections, "data_white": flats(), "data_dark": darks()}
    return save_values(path, {f"exchange/{name}": value for name, value in (data | {"theta": ANGLES} | more).items()})


def rows_of(out):
    path = out / "index.json"
    return {row["name"]: row for row in json.loads(path.read_text())["scans"]} if path.exists() else {}


def volume_in(folder):
    return np.array([tifffile.imread(path) for path in sorted(folder.glob("slice_*.tif"))])


def times_in(folder):
    return {path.name: path.stat().st_mtime_ns for path in folder.glob("slice_*.tif")}


def touch(root, *series):
    """Each is a pattern and the number of its files."""
    for pattern, count in series:
        (root / pattern).parent.mkdir(parents=True, exist_ok=True)
        for number in range(count):
            (root / pattern.replace("#", f"{number:04d}")).touch()


def roles(name, projections="radios"):
    return [(f"{name}/{projections}/p_#.tif", 20), (f"{name}/flats/img_#.tif", 20), (f"{name}/darks/d_#.tif", 3)]


def prefixes(name, projections="proj"):
    return [(f"{name}/{projections}_#.tif", 20), (f"{name}/flat_#.tif", 4), (f"{name}/dark_#.tif", 3)]


@pytest.mark.parametrize(
    "series, expected",
    [
        (roles("a/s10") + roles("a/s9") + prefixes("b/c/d"), "a/s9 a/s10 b/c/d"),
        (
            prefixes("tomo_1") + prefixes("tomo_2") + roles("raw/x") + prefixes("dark_chocolate"),
            "dark_chocolate raw/x tomo_1 tomo_2",
        ),
        (
            [*prefixes("a", "white_oak"), ("b/white_oak/i_#.tif", 40), ("b/flats/f_#.tif", 4), ("b/darks/d_#.tif", 4)],
            "a b",
        ),
        ([("e/bone_#.edf", 30), ("e/ref#_0000.edf", 3), ("e/dark.edf", 1)], "e"),
        ([("a/img_#.tif", 20), ("b/projections/img_#.tif", 20), ("c/photo_#.tif", 3)], "a b"),
        ([("day/a/i_#.tif", 20), ("day/b/i_#.tif", 20), ("day/flats/f_#.tif", 20)], "day/a day/b"),
        (
            [
                *roles("s"),
                ("s/recon/r_#.tif", 30),
                ("s/out/slice_#.tif", 30),
                ("s/flats/mean.tif", 1),
                ("s/flats2/f_#.tif", 3),
            ],
            "s",
        ),
        ([*prefixes("s/data"), ("s/angles.txt", 1), *prefixes("t/raw")], "s t"),
        (
            roles("s") + roles(".hidden") + [("old/axis_#.tif", 30), ("old/axis-trials.png", 1), ("old2/volume.h5", 1)],
            "s",
        ),
        (
            [*roles("s"), ("s.h5", 1), ("t.nxs", 1), ("aborted/radios/none", 0), ("aborted/flats/f_#.tif", 3)],
            "aborted s s.h5 t",
        ),
    ],
)
def test_a_dry_run_lists_the_scans_of_any_layout(tmp_path, series, expected):
    touch(tmp_path / "in", *series)
    (tmp_path / "in/loop").symlink_to(tmp_path / "in")
    lines = batch(tmp_path / "in", "--output", tmp_path / "out", "--dry-run").stdout.splitlines()
    assert [line.split(f" -> {tmp_path}/out/")[1] for line in lines] == expected.split()
    assert not (tmp_path / "out").exists()


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.links, self.text = set(), [], ""
        self.feed(path.read_text())

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [unquote(value, errors="surrogateescape") for key, value in attributes if key in ("href", "src")]

    def handle_data(self, data):
        self.text += data


def test_a_night_of_all_layouts_goes_on_after_bad_scans(tmp_path):
    night, odd = tmp_path / "night", '<b>50% "x" #1'
    out = night / "out"
    save_folder(night / "a/folder")
    save_exchange(night / "a" / f"{odd}.h5")
    save_exchange(night / os.fsdecode(b"a/gr\xf6b.h5"))
    (night / "b").mkdir()
    several = save_nxtomo(night / "b/two.nx", (2, darks()), (1, flats()), (0, views(), ANGLES))
    with h5py.File(several, "a") as file:
        file.copy("entry", "other")
    save_nxtomo(night / "b/only_flats.nx", (1, flats()))
    save_values(night / "b/log.h5", {"current": [1, 2]})
    (night / "b/cut.h5").write_bytes(several.read_bytes()[:3000])
    for name in ("x", "y"):
        save_series(night / "c" / name / "i_%d.tif", views())
    save_series(night / "c/flats/f_%d.tif", flats())
    save_series(night / "c/darks/f_%d.tif", darks())
    (save_folder(night / "a/damaged") / "radios/p_0007.tif").write_bytes(b"II*")

    done = batch(night, "--output", out, *QUICK, status=1)
    assert "a/damaged failed" in done.stderr and "p_0007.tif" in done.stderr and "2 of 9 scans failed" in done.stderr
    rows = rows_of(out)
    good = ["a/folder", f"a/{odd}", "a/gr\ufffdb", "b/two/entry", "b/two/other", "c/x", "c/y"]
    verdicts = dict.fromkeys(good, "sound") | dict.fromkeys(["a/damaged", "b/cut"], "failed")
    assert {name: row["verdict"] for name, row in rows.items()} == verdicts
    for name in good:
        assert error_of(volume_in(out / unquote(rows[name]["url"], errors="surrogateescape"))) < 0.04
        assert rows[name]["axis"] == AXIS
    page = Page(out / "index.html")
    assert len(page.links) == 3 * len(good) and all((out / link).is_file() for link in page.links)
    assert odd in page.text and "b" not in page.tags and rows["b/cut"]["message"] in page.text
    assert "0 reconstructed, 7 skipped and 2 failed" in batch(night, "--output", out, *QUICK, status=1).stdout


def test_a_second_call_does_only_what_has_changed_or_is_missing(tmp_path):
    scans, out = tmp_path / "in", tmp_path / "out"
    for name in "abcd":
        save_exchange(scans / f"{name}.h5")
    batch(scans, "--output", out, *QUICK)
    before, whole = {name: times_in(out / name) for name in "abcd"}, volume_in(out / "a")

    with h5py.File(scans / "b.h5", "a") as file:
        file["exchange/data_white"][...] = flats(seed=5)
    (out / "c/slice_00003.tif").unlink()
    (out / "d/report.json").unlink()
    assert "3 reconstructed, 1 skipped" in batch(scans, "--output", out, *QUICK).stdout
    assert times_in(out / "a") == before["a"] and not np.array_equal(volume_in(out / "b"), whole)
    for name in "cd":
        np.testing.assert_array_equal(volume_in(out / name), whole)
        assert (out / name / "report.json").exists()
    if "user.beamflow.run" in os.listxattr(out / "a/slice_00000.tif"):
        assert times_in(out / "c")["slice_00000.tif"] == before["c"]["slice_00000.tif"]
        assert times_in(out / "d") == before["d"]

    batch(scans / "a.h5", "--output", out, *QUICK, "--filter=hann")
    assert not np.array_equal(volume_in(out / "a"), whole) and list(rows_of(out)) == list("abcd")
    other = save_exchange(tmp_path / "other/a.h5").parent
    assert "another scan" in batch(other, "--output", out, *QUICK, status=1).stderr


def test_an_axis_that_jumps_is_marked_and_a_step_is_not(tmp_path):
    axes = [46.5, 46.7, 50.5, 46.4, 46.6, 46.5, 43.5, 43.6, 43.4]
    for number, axis in enumerate(axes):
        save_exchange(tmp_path / f"in/s{number + 5}.h5", views(axis=axis))
    batch(tmp_path / "in", "--output", tmp_path / "out", "--method=direct", POCL_DEVICES="pthread pthread")
    rows = list(rows_of(tmp_path / "out").values())
    assert [row["axis"] for row in rows] == pytest.approx(axes, abs=0.25)
    assert [row["axis_jump"] for row in rows] == [None, None, pytest.approx(4, abs=0.4), *[None] * 6]
    assert Page(tmp_path / "out/index.html").text.count("jumps by +") == 1
    reports = [json.loads((tmp_path / "out" / row["name"] / "report.json").read_text()) for row in rows]
    assert {tuple(device["index"] for device in report["devices"]) for report in reports} == {(0,), (1,)}


def test_a_report_gives_its_options_but_not_its_files(tmp_path):
    first, later = save_folder(tmp_path / "first"), save_folder(tmp_path / "in/later")
    beamflow.reconstruct(
        scan=first, flats=first / "flats", axis=AXIS, method="direct", bin=2, output=tmp_path / "tuned"
    )
    done = batch(later.parent, "--settings", tmp_path / "tuned/report.json", "--output", tmp_path / "out")
    assert "--flats is left out" in done.stdout
    assert json.loads((tmp_path / "out/later/report.json").read_text())["inputs"]["flats"]["path"] == str(
        later / "flats"
    )
    np.testing.assert_array_equal(volume_in(tmp_path / "out/later"), volume_in(tmp_path / "tuned"))


def test_relative_paths_may_lie_within_each_scan(tmp_path):
    for name, angles in {"a": ANGLES, "b": ANGLES + 30}.items():
        save_series(tmp_path / f"in/{name}/one/two/v%d.tif", views(angles))
        save_series(tmp_path / f"in/{name}/empty/v%d.tif", flats())
        np.savetxt(tmp_path / f"in/{name}/motor.log", angles)
    own = ["--projections=one/two/*.tif", "--flats=empty", "--darks=100", "--angles=motor.log"]
    batch(tmp_path / "in", "--output", tmp_path / "out", *QUICK, *own)
    assert max(error_of(volume_in(tmp_path / "out" / name)) for name in "ab") < 0.04


@pytest.mark.parametrize(
    "words, status, cause",
    [
        (["in", "--output=in"], 2, "among the scans"),
        (["in", "--output=out", "--bin=0"], 2, "--bin 0"),
        (["in"], 2, "--output"),
        (["--output=out"], 2, "folders"),
        (["none", "--output=out"], 1, "no such folder"),
        (["site", "--output=out"], 1, "found no scan"),
        (["in", "--output=site"], 1, "not of a batch"),
    ],
)
def test_a_wrong_call_is_refused_before_any_scan(tmp_path, monkeypatch, words, status, cause):
    touch(tmp_path, *roles("in/s"), ("site/index.html", 1))
    monkeypatch.chdir(tmp_path)
    assert cause in batch(*words, status=status).stderr
    assert not list(tmp_path.rglob("index.json")) and not (tmp_path / "out").exists()


@pytest.mark.parametrize("how", ["shares", "mpi"])
def test_processes_divide_the_scans_and_share_the_index(tmp_path, how):
    for number in range(4):
        save_exchange(tmp_path / f"in/{number}.h5")
    (tmp_path / "in/0.h5").write_text("broken")
    words = [tmp_path / "in", "--output", tmp_path / "out", *QUICK]
    if how == "mpi":
        if not shutil.which("mpirun"):
            pytest.skip("there is no MPI")
        batch(
            *words,
            through=["mpirun", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none", "-n", "2"],
            status=1,
        )
    else:
        batch(*words, "--share=2/2")
        assert [row["state"] for row in rows_of(tmp_path / "out").values()] == ["waiting", "finished"] * 2
        batch(*words, "--share=1/2", status=1)
    assert [row["verdict"] for row in rows_of(tmp_path / "out").values()] == ["failed", "sound", "sound", "sound"]
    assert all(error_of(volume_in(tmp_path / "out" / name)) < 0.04 for name in "123")


def wait_for(out, name, state, message=""):
    deadline = time.monotonic() + 120
    while (row := rows_of(out).get(name, {})).get("state") != state or message not in (row["message"] or ""):
        assert time.monotonic() < deadline, row
        time.sleep(0.05)
    return row


@contextmanager
def watching(scans, out, settle, *options):
    scans.mkdir(exist_ok=True)
    command = ["beamflow", "batch", scans, "--output", out, "--watch", f"--settle={settle}", *options]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            yield process
            process.send_signal(signal.SIGINT)
            assert process.wait(30) == 130
        finally:
            process.kill()


def test_watching_takes_a_scan_only_when_it_is_complete(tmp_path):
    scans, out, staged = tmp_path / "in", tmp_path / "out", tmp_path / "staged"
    for name in ("listed", "unlisted"):
        save_folder(staged / name, views()[:80])
    np.savetxt(staged / "listed/angles.txt", ANGLES)
    save_exchange(staged / "open.h5")
    with watching(scans, out, 0.8, *QUICK), (staged / "open.h5").open("ab") as camera:
        for path in list(staged.iterdir()):
            path.rename(scans / path.name)
        wait_for(out, "listed", "waiting", "120 angles")
        wait_for(out, "unlisted", "waiting", "do not fit")
        assert not list(out.rglob("slice_*"))
        camera.close()
        for name in ("listed", "unlisted"):
            save_series(scans / name / "radios/p_%04d.tif", views()[80:], range(80, 120))
        for name in ("listed", "unlisted", "open"):
            assert wait_for(out, name, "finished")["verdict"] == "sound"
            assert error_of(volume_in(out / name)) < 0.04
    assert "refresh" not in (out / "index.html").read_text()


def test_watching_waits_for_the_file_that_a_scan_links_to(tmp_path):
    scans, out = tmp_path / "in", tmp_path / "out"
    with watching(scans, out, 0.3, *QUICK):
        frames = save_values(scans / "frames.h5", {"data": views()})
        with frames.open("ab"):
            save_exchange(scans / "scan.h5", data=h5py.ExternalLink("frames.h5", "data"))
            wait_for(out, "scan", "waiting", "links to")
            time.sleep(1)
            assert not (out / "scan").exists()
        assert wait_for(out, "scan", "finished")["verdict"] == "sound"
    assert list(rows_of(out)) == ["scan"]


def test_an_interrupted_batch_says_so_in_its_index_and_goes_on(tmp_path):
    scans, out = tmp_path / "in", tmp_path / "out"
    save_exchange(scans / "a.h5", views(rows=96), data_white=flats(rows=96), data_dark=darks(rows=96))
    slow = ["--part-size=2", "--batch-size=1"]
    with watching(scans, out, 0.05, *QUICK, *slow):
        wait_for(out, "a", "running")
        while not (made := times_in(out / "a")):
            time.sleep(0.01)
    assert rows_of(out)["a"]["state"] == "waiting" and not (out / "a/report.json").exists()
    batch(scans, "--output", out, *QUICK)
    first = min(made)
    assert times_in(out / "a")[first] == made[first]
    np.testing.assert_array_equal(
        volume_in(out / "a"), beamflow.reconstruct(scans / "a.h5", axis=AXIS, method="direct")
    )


def test_series_and_sweeps_get_rows_too(tmp_path):
    turn = np.arange(240) * 1.5
    save_exchange(tmp_path / "in/a.h5", views(turn), theta=turn)
    for name, option in {"series": "--views-per-volume=120", "sweep": "--try=mask"}.items():
        batch(tmp_path / "in", "--output", tmp_path / name, *QUICK, option, "--jobs=2")
        row = rows_of(tmp_path / name)["a"]
        assert row["verdict"] == "sound" and all(
            (tmp_path / name / row[key]).is_file() for key in ("report", "thumbnail")
        )
    alone = beamflow.reconstruct(tmp_path / "in/a.h5", views="120:", axis=AXIS, method="direct")
    np.testing.assert_array_equal(volume_in(tmp_path / "series/a/volume_00001"), alone)


def test_descriptors_and_threads_do_not_grow_with_good_or_bad_scans(tmp_path):
    scans, out, good = tmp_path / "in", tmp_path / "out", save_exchange(tmp_path / "good.h5")
    bad = [
        save_exchange(tmp_path / "angles.h5", theta=ANGLES[1:]),
        save_exchange(tmp_path / "dark.h5", data_white=0 * flats()),
    ]

    def use_after(batch_number, pid):
        kinds = {f"{batch_number}-{number}": kind for number, kind in enumerate([good, *bad] * 2)}
        for name, kind in kinds.items():
            os.link(shutil.copy(kind, tmp_path / name), scans / f"{name}.h5")
        for name, kind in kinds.items():
            wait_for(out, name, "finished" if kind == good else "failed")
        samples = []
        for _ in range(20):
            samples.append([len(os.listdir(Path("/proc", str(pid), part))) for part in ("fd", "task")])
            time.sleep(0.03)
        return np.min(samples, axis=0)

    with watching(scans, out, 0.05, *QUICK) as process:
        first = use_after(0, process.pid)
        assert (use_after(1, process.pid) <= first).all()
