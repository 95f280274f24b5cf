"""`beamflow view` over plain HTTP: its values, and what it refuses."""

import configparser
import json
import os
import shutil
import signal
import socket
import subprocess
import time
import urllib.parse
from pathlib import Path

import numpy as np
import pytest
import tifffile
from conftest import ROWS, Viewer, reconstruct, run_command, scans, slices_in

OPTICS = {"energy": 20, "distance": 0.1, "pixel_size": 2e-6}
CONE = {"source_distance": 0.3, "distance": 0.1, "pixel_size": 1e-3, "arc": 360}


@pytest.fixture(scope="module")
def viewer(scan, tmp_path_factory):
    with Viewer(scan, "--output", tmp_path_factory.mktemp("written") / "out") as running:
        yield running


def wait_for_volume(viewer):
    while (job := viewer.ask("progress"))["state"] == "running":
        time.sleep(0.05)
    return job


# In one viewer, so that what it keeps from one is there to spoil the next.
@pytest.mark.parametrize(
    "options",
    [
        {"axis": 46.5},
        {},
        {"axis": 45.25, "filter": "hann", "mask": True},
        {"axis": 46.5, "rings": "auto"},
        {"axis": 47, "rings": "auto", "zingers": True, "method": "direct"},
        {"axis": 46.5, "rings": "mean", "region": "10,20,41,30"},
        {"axis": 46.5, "tilt": 2},
        {"axis": 45, "tilt": 2, "rings": "auto"},
        {"tilt": 4},
        {"axis": 46, "align": True},
        {"axis": 46.5, **OPTICS},
        {"axis": 46.5, "delta_beta": 50, **OPTICS},
        {"axis": 46.5, "bin": 2, "views": "0:120:2", "columns": "2:94", "air": "2:8"},
        {"axis": 46.5, "auto": True},
        {"axis": 46, "method": "tv", "strength": 30, "iterations": 4, "rings": "mean"},
        {"axis": 46.5, "method": "cgls", "bin": 2, "views": "0:120:2", "columns": "2:94", "air": "2:8"},
        {"axis": 30, "arc": 360, "half_acquisition": True},
        {"axis": 28.5, "arc": 360, "half_acquisition": True},
        {"axis": 46.5, **CONE},
        {"axis": 45, "mask": True, "rings": "mean", **CONE},
        {"axis": 46.5, "laminography": 30, "arc": 360},
    ],
    ids=lambda options: ",".join(options),
)
def test_slices_are_those_of_the_shown_command(viewer, tmp_path, options):
    shown = {row: viewer.ask("slice", at=row, **options) for row in (3, 8, 9 if "bin" in options else ROWS - 1)}
    volume = run_command(viewer.ask("command", **options)["command"], tmp_path)
    for row, values in shown.items():
        assert values.any()
        np.testing.assert_array_equal(values, volume[row // options.get("bin", 1)])


def test_sinogram_and_projection_are_the_attenuation(viewer, scan):
    views, flats, darks = (
        np.array([tifffile.imread(path) for path in sorted((scan / part).iterdir())], float)
        for part in ("radios", "flats", "darks")
    )
    expected = -np.log((np.delete(views, 17, 0) - darks.mean(0)) / (flats.mean(0) - darks.mean(0)))
    np.testing.assert_allclose(viewer.ask("sinogram", at=9, axis=46.5), expected[:, 9], atol=1e-5)
    np.testing.assert_allclose(viewer.ask("projection", at=40, axis=46.5, rings="auto"), expected[39], atol=1e-5)
    with pytest.raises(ValueError, match="view 17 is not among"):
        viewer.ask("projection", at=17, axis=46.5)


def test_part_of_a_picture(viewer):
    options = {"at": 2, "axis": 46.5, "region": "10,20,41,30"}
    whole = viewer.ask("slice", **options)
    part = viewer.ask("slice", crop="0,24,25,1000", shrink=2, **options)
    assert part.shape == (13, 8)
    np.testing.assert_allclose(part[:, :7], whole[4:, :14].reshape(13, 2, 7, 2).mean((1, 3)), atol=1e-8)
    np.testing.assert_allclose(part[:, 7], whole[4:, 14].reshape(13, 2).mean(1), atol=1e-8)


def test_check_is_that_of_the_report(viewer, scan, tmp_path):
    check = viewer.ask("check", bits=8)
    reconstruct(scan, "--bits", 8, "--output", tmp_path)
    report = json.loads((tmp_path / "report.json").read_text())
    assert check["skipped_views"] == [17] and abs(check["axis"] - scans.AXIS) < 0.1
    assert [warning["message"] for warning in check["warnings"]] == report["warnings"]
    assert (check["axis"], check["advice"]) == (report["axis"], report["advice"])
    assert (check["minimum"], check["maximum"]) == (report["volume"]["minimum"], report["volume"]["maximum"])
    assert check["angles"] == list(np.delete(scans.ANGLES, 17))


def test_rows_are_kept(scan, tmp_path):
    copy = shutil.copytree(scan, tmp_path / "scan")
    with Viewer(copy) as viewer:
        viewer.ask("slice", at=1, axis=46.5)
        shutil.rmtree(copy)
        shown = viewer.ask("slice", at=6, axis=44, filter="hann", rings="auto")
        with pytest.raises(ValueError, match="radios|flats|darks"):
            viewer.ask("slice", at=9, axis=44)
    reconstruct(scan, "--axis", 44, "--filter", "hann", "--rings", "auto", "--output", tmp_path / "out")
    np.testing.assert_array_equal(shown, slices_in(tmp_path / "out")[6])


def test_sinograms_with_set_and_odd_names(tmp_path):
    name = os.fsdecode(b"-it's $(touch x) \xe9.tif")
    tifffile.imwrite(tmp_path / name, scans.integrals().transpose(1, 0, 2).astype("f4"), photometric="minisblack")
    with Viewer("--sinograms", name, "--no-log", "--set", "reconstruct.scale=3", cwd=tmp_path) as viewer:
        options = viewer.ask("start")["options"] | {"axis": 46.5}
        shown, command = viewer.ask("slice", at=1, **options), viewer.ask("command", **options)["command"]
        np.testing.assert_allclose(viewer.ask("projection", at=5, **options), scans.integrals()[5], atol=1e-6)
        for name in "save", "reconstruct":
            with pytest.raises(ValueError, match="start it with --output"):
                viewer.ask(name, "POST", **options)
    assert len(list(tmp_path.iterdir())) == 1
    np.testing.assert_array_equal(shown, run_command(command, tmp_path / "out", cwd=tmp_path)[1])
    assert abs(shown[44:52, 24:32].mean() / 0.031 - 1) < 0.02


def test_settings_go_out_and_come_back(scan, tmp_path):
    """Through a file in another folder, with paths that were relative."""
    own = [f"{scan.name}", f"--flats={scan.name}/flats", "--set=reconstruct.scale=2", "--set=rings.size=9"]
    options = {"axis": "46.25", "rings": "mean", "mask": "true"}
    with Viewer(*own, "--output", tmp_path / "out", cwd=scan.parent) as viewer:
        shown, path = viewer.ask("slice", at=4, **options), viewer.ask("save", "POST", **options)["path"]
    reconstruct(scan, "--settings", path, "--output", tmp_path / "again")
    np.testing.assert_array_equal(shown, slices_in(tmp_path / "again")[4])
    with Viewer(scan, "--settings", path, "--axis=47") as viewer:
        assert viewer.ask("start")["options"] == options | {"axis": "47"}
        command = viewer.ask("command", rings="mean")["command"]
        assert "--flats /" in command and "--settings" not in command and "--mask" not in command


def test_volume_and_settings(viewer):
    options = {"axis": 46.25, "filter": "hann", "zingers": True, "region": "8,4,60,70"}
    path = Path(viewer.ask("save", "POST", **options)["path"])
    with pytest.raises(ValueError, match="--filter"):
        viewer.ask("save", "POST", filter="none-such")
    saved = configparser.ConfigParser()
    saved.read(path)
    assert dict(saved["reconstruct"]) == {"axis": "46.25", "filter": "hann", "zingers": "true", "region": "8,4,60,70"}

    viewer.ask("reconstruct", "POST", **options)
    job = wait_for_volume(viewer)
    assert (job["state"], len(job["warnings"])) == ("finished", 1)
    np.testing.assert_array_equal(viewer.ask("slice", at=7, **options), slices_in(path.parent)[7])
    np.testing.assert_array_equal(viewer.ask("cut", z=7), slices_in(path.parent)[7])

    viewer.ask("reconstruct", "POST", axis=400)
    assert "outside the detector" in wait_for_volume(viewer)["message"]


@pytest.fixture(scope="module")
def region(scan, tmp_path_factory):
    """Some options, and their volume in floats."""
    options, folder = [scan, "--axis=46.5", "--skip-views=17", "--region=4,10,80,60"], tmp_path_factory.mktemp("floats")
    reconstruct(*options, "--output", folder)
    return options, np.array(list(slices_in(folder).values()))


@pytest.mark.parametrize(
    "options",
    [["--rows=2:9"], ["--bits=8"], *(["--bits=16", f"--format={name}"] for name in ("hdf5", "zarr", "tiff-stack"))],
    ids=" ".join,
)
def test_cuts_of_a_finished_volume(region, tmp_path, options):
    common, volume = region
    folder = tmp_path / "a [1]* %d"
    if options == ["--rows=2:9"]:
        reconstruct(*common, "--rows=0:2", "--output", folder)
        volume = volume[2:9]
    reconstruct(*common, *options, "--output", folder)
    with Viewer(folder, "--devices=none-such") as viewer:
        facts = viewer.ask("volume")
        level = 0 if facts["bits"] == 32 else 1.01 * (facts["maximum"] - facts["minimum"]) / (2 ** facts["bits"] - 1)
        for at, cut in {"z": volume[5], "y": volume[:, 5], "x": volume[:, :, 5]}.items():
            np.testing.assert_allclose(viewer.ask("cut", **{at: 5}), cut, rtol=0, atol=level)
        np.testing.assert_allclose(viewer.ask("cut", x=79, every=3), volume[::3, :, 79], rtol=0, atol=level)
        for wrong in {"x": 80}, {"y": 60}, {"z": len(volume)}, {"x": 1, "y": 1}, {}, {"x": 1, "every": 0}:
            with pytest.raises(ValueError, match="within the volume of 80 x 60"):
                viewer.ask("cut", **wrong)
        assert viewer.request("slice").status == viewer.request("reconstruct", "POST").status == 404


def test_round_powers_of_ten_stay_numbers(scan, tmp_path):
    with Viewer(scan, "--output", tmp_path) as viewer:
        assert viewer.ask("check", axis=46.5, method="tv", strength=1e-8)["strength"] == 1e-8
        reconstruct(scan, "--axis=46.5", "--pixel-size=1e-8", "--output", tmp_path)
        assert viewer.ask("volume")["voxel_size"] == 1e-8


def test_damaged_volume(scan, tmp_path):
    reconstruct(scan, "--axis=46.5", "--output", tmp_path)
    with Viewer(tmp_path) as viewer:
        report = (tmp_path / "report.json").read_text()
        (tmp_path / "report.json").write_text(report.replace('"width" : 96', '"width" : 40'))
        with pytest.raises(ValueError, match="do not have the size"):
            viewer.ask("cut", y=3)
        (tmp_path / "slice_00004.tif").unlink()
        with pytest.raises(ValueError, match="10 files for the 11 slices"):
            viewer.ask("cut", z=6)
    (tmp_path / "report.json").unlink()
    done = subprocess.run(["beamflow", "view", tmp_path], capture_output=True, text=True, timeout=60)
    assert done.returncode == 2 and "no finished volume" in done.stderr


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("axis=4,5", "write a decimal point"),
        ("axis=500", "outside the detector"),
        ("axis=46&axis=47", "given once"),
        ("axis=46%00", "as text"),
        ("axis=%ff", "as text"),
        ("axis", "as text"),
        ("axis=", "empty value"),
        ("skip-views=" + "1," * 1100, "at most 2048 bytes"),
        ("mask=perhaps", "true or false"),
        ("axis=46&at=11", "rows from 0 to 10"),
        ("at=-1", "whole number"),
        ("axis=46&shrink=0", "1 or more"),
        ("axis=46&crop=96,0,5,5", "outside the picture"),
        ("axis=46&region=90,0,20,20", "within the slice"),
        ("axis=46&delta-beta=100", "give --energy"),
        ("rings=../x", "must be one of"),
    ],
    ids=lambda text: text[:24],
)
def test_wrong_value_has_its_message(viewer, query, message):
    response = viewer.request(f"slice?{query}")
    assert response.status == 400 and message in response.body.decode()
    assert viewer.ask("slice", axis=46.5).shape == (96, 96)


def test_request_gives_no_path_and_no_kernel(viewer):
    words = subprocess.check_output(["beamflow", "view", "--help"], text=True).split()
    options = dict(word[2:].split("=", 1) for word in words if word.startswith("--") and "=" in word)
    barred = {name for name, argument in options.items() if argument in ("PATH", "FILE", "DIR")} | {"scan", "set"}
    assert {"output", "flats", "angles"} <= barred
    for name in barred:
        for route, method in ("slice", "GET"), ("reconstruct", "POST"), ("save", "POST"):
            with pytest.raises(ValueError, match="a page cannot set"):
                viewer.ask(route, method, **{name: "x"})


def test_only_its_own_page_is_served(viewer):
    def status(path="start", method="GET", body=None, **headers):
        return viewer.request(path, method, headers, body).status

    token = viewer.path.strip("/")
    assert len(token) == 32
    assert status() == status(Host="localhost:9000", Origin="http://localhost:9000") == 200
    for path in "/", "/start", f"/{token}", f"/{token[:-1]}/", f"/{token[:-1]}x/start", f"/{token}0/start":
        assert status(path) == 403
    for host in "example.invalid", "localhost.example.invalid", "127.0.0.1.example.invalid:80", "":
        assert status(Host=host) == 403
    for origin in "http://example.invalid", "null", f"http://127.0.0.1:{viewer.port + 1}":
        assert status(Origin=origin) == status("cancel", "POST", Origin=origin) == 403
    assert status("../../etc/passwd") == status("reconstruct") == status("save") == status("app.js", "PUT") == 404
    assert status("cancel", "POST", b"x") == 413
    assert status("start?" + "a" * 20000) == 414
    assert "default-src 'self'" in viewer.request("").headers["Content-Security-Policy"]
    listening = [line.split()[1] for line in Path("/proc/net/tcp").read_text().splitlines() if line.split()[3] == "0A"]
    assert [place for place in listening if place.endswith(f":{viewer.port:04X}")] == [f"0100007F:{viewer.port:04X}"]


def test_connections_are_bounded(scan):
    with Viewer(scan) as viewer:
        held = [viewer.send("start") for _ in range(32)]
        assert all(connection.getresponse().read() for connection in held)
        with pytest.raises(ConnectionError):
            viewer.request("start")


def test_newer_request_cancels_and_so_does_the_button(scan, tmp_path):
    endless = {"axis": 46.5, "method": "sirt", "iterations": 100000}
    with Viewer(scan, "--output", tmp_path) as viewer:
        viewer.ask("slice", **endless | {"iterations": 1})
        older = viewer.send(f"slice?{urllib.parse.urlencode(endless)}")
        viewer.ask("reconstruct", "POST", **endless)
        while viewer.ask("progress")["total"] != ROWS:
            time.sleep(0.05)
        with pytest.raises(ValueError, match="cancel that first"):
            viewer.ask("reconstruct", "POST")
        assert viewer.ask("slice", axis=46.5).any()
        assert older.getresponse().status == 409
        viewer.ask("cancel", "POST")
        assert wait_for_volume(viewer)["state"] == "cancelled"
        viewer.ask("reconstruct", "POST", **endless)
    assert viewer.process.returncode == 130 and not (tmp_path / "report.json").exists()


def test_ends_on_a_signal_and_names_what_is_wrong(scan, tmp_path):
    with Viewer(scan) as viewer, Viewer(scan) as other:
        assert viewer.path != other.path
        for arguments, status, message in (
            ([scan, "--port", str(viewer.port)], 1, "give another --port"),
            ([scan, "--port", "70000"], 2, "--port"),
            ([tmp_path / "nothing"], 1, "no such folder"),
            ([scan, "--filter", "soft"], 2, "--filter"),
            ([scan, "--try-axis", "1:2:1"], 2, "without --try-axis"),
            ([], 2, "give a scan"),
        ):
            done = subprocess.run(["beamflow", "view", *arguments], capture_output=True, text=True, timeout=60)
            assert done.returncode == status and message in done.stderr
        with socket.create_connection(("127.0.0.1", viewer.port)):
            viewer.process.send_signal(signal.SIGINT)
            assert viewer.process.wait(30) == 0
