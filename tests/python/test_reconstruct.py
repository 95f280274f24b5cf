import json
import logging
import re
import subprocess

import numpy as np
import pytest
import tifffile

import beamflow

WIDTH, ROWS, AXIS, DENSITY = 64, 4, 30.5, 0.02
ANGLES = np.linspace(0, 180, 60, endpoint=False)
# A disc of radius 10, 8 pixels right of the axis, with a density that grows by row.
CHORDS = 2 * np.sqrt(np.maximum(100 - (np.arange(WIDTH) - AXIS - 8 * np.cos(np.radians(ANGLES))[:, None]) ** 2, 0))
ATTENUATION = CHORDS[:, None, :] * DENSITY * np.arange(1, ROWS + 1)[:, None]
PROJECTIONS = np.round(100 + 40000 * np.exp(-ATTENUATION)).astype(np.uint16)
FLATS, DARKS = np.full((3, ROWS, WIDTH), 40100, np.uint16), np.full((ROWS, WIDTH), 100, np.uint16)


@pytest.fixture(scope="module")
def volume():
    return beamflow.reconstruct(PROJECTIONS, FLATS, DARKS, angles=ANGLES, axis=AXIS)


@pytest.fixture
def scan(tmp_path):
    for name, frames in [("projections", PROJECTIONS), ("flats", FLATS), ("darks", DARKS)]:
        (tmp_path / "scan" / name).mkdir(parents=True)
        tifffile.imwrite(tmp_path / "scan" / name / "all.tif", frames, photometric="minisblack")
    np.savetxt(tmp_path / "scan/angles.txt", ANGLES)
    return tmp_path / "scan"


def slices_in(folder):
    return [tifffile.imread(path) for path in sorted(folder.glob("slice_*.tif"))]


def test_density_of_a_disc(volume):
    assert (volume.shape, volume.dtype) == ((ROWS, WIDTH, WIDTH), np.float32)
    np.testing.assert_allclose(volume[:, 28:36, 36:44].mean((1, 2)), DENSITY * np.arange(1, ROWS + 1), rtol=0.01)
    assert abs(volume[0, 28:36, 14:22].mean()) < 0.02 * DENSITY


def test_same_bits_as_the_launcher(volume, scan, tmp_path):
    subprocess.run(["beamflow", "reconstruct", scan, f"--axis={AXIS}", "--output", tmp_path / "out"], check=True)
    np.testing.assert_array_equal(slices_in(tmp_path / "out"), volume)
    np.testing.assert_array_equal(beamflow.reconstruct(scan, axis=AXIS), volume)


@pytest.mark.parametrize("rows", ["1:3", (1, 3), slice(1, 3), range(1, 3)])
def test_rows(volume, rows):
    part = beamflow.reconstruct(iter(PROJECTIONS), list(FLATS), DARKS, angles=ANGLES, axis=AXIS, rows=rows)
    np.testing.assert_array_equal(part, volume[1:3])


def test_axis_is_found():
    found = beamflow.reconstruct(PROJECTIONS, FLATS, DARKS)
    assert found[0, 28:36, 36:44].mean() == pytest.approx(DENSITY, rel=0.01)
    assert abs(found[0, 28:36, 14:22].mean()) < 0.02 * DENSITY


def test_later_flats(volume):
    result = beamflow.reconstruct(PROJECTIONS, FLATS, DARKS, flats_after=FLATS, axis=AXIS)
    np.testing.assert_allclose(result, volume, atol=1e-6)


def test_sinograms(volume):
    result = beamflow.reconstruct(sinograms=ATTENUATION.transpose(1, 0, 2), no_log=True, axis=AXIS, endpoint=False)
    np.testing.assert_allclose(result, volume, atol=1e-4)


def test_arrays_to_files(volume, tmp_path, caplog):
    with caplog.at_level(logging.INFO, "beamflow"):
        beamflow.reconstruct(PROJECTIONS, FLATS, DARKS, angles=ANGLES, axis=AXIS, output=tmp_path)
    np.testing.assert_array_equal(slices_in(tmp_path), volume)
    assert json.loads((tmp_path / "report.json").read_text())["axis"] == AXIS
    assert "projections" in caplog.text


def test_shares_and_resuming(volume, scan, tmp_path):
    options = {"axis": AXIS, "output": tmp_path / "out"}
    beamflow.reconstruct(scan, part=(1, 2), **options)
    np.testing.assert_array_equal(slices_in(tmp_path / "out"), volume[:2])
    beamflow.reconstruct(scan, resume=True, **options)
    np.testing.assert_array_equal(slices_in(tmp_path / "out"), volume)
    with pytest.raises(beamflow.PipelineError, match="without arrays"):
        beamflow.reconstruct(PROJECTIONS, FLATS, DARKS, resume=True, **options)


def test_dump(volume, scan, tmp_path):
    beamflow.reconstruct(scan, axis=AXIS, output=tmp_path / "out", dump=tmp_path / "graph.json")
    assert not (tmp_path / "out").exists()
    beamflow.Graph.load(tmp_path / "graph.json").run()
    np.testing.assert_array_equal(slices_in(tmp_path / "out"), volume)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"angles": ANGLES[1:]}, "59 angles"),
        ({"angles": ANGLES * np.nan}, "finite"),
        ({"angles": np.radians(ANGLES)}, "radians"),
        ({"metod": 1}, "'method'"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(beamflow.Error, match=message):
        beamflow.reconstruct(PROJECTIONS, FLATS, DARKS, axis=AXIS, **options)


@pytest.mark.parametrize(
    ("parts", "message"),
    [((PROJECTIONS, FLATS[:0]), "flats are empty"), ((iter([]),), "empty"), ((PROJECTIONS[:, 0],), "sinogram")],
)
def test_unfit_arrays(parts, message):
    with pytest.raises(beamflow.InputError, match=message):
        beamflow.reconstruct(*parts, axis=AXIS)


def test_every_option_of_the_launcher_is_a_keyword():
    printed = subprocess.check_output(["beamflow", "reconstruct", "--help"], text=True)
    known = {*beamflow.RunOptions.__annotations__, "help", "quiet", "dump"}
    known |= set(re.findall(r"^ +(\w+)=", beamflow.reconstruct.__doc__, re.MULTILINE))
    assert {name.replace("-", "_") for name in re.findall(r"^  (?:-., )?--([\w-]+)", printed, re.MULTILINE)} <= known


def test_report_is_returned(scan, tmp_path):
    _, report = beamflow.reconstruct(scan, axis=AXIS, output=tmp_path / "out", return_report=True)
    assert report == json.loads((tmp_path / "out/report.json").read_text())
    with pytest.raises(beamflow.PipelineError, match="make no report"):
        beamflow.reconstruct(scan, output=tmp_path / "trials", try_axis=(29, 31, 1), return_report=True)

    volume, in_memory = beamflow.reconstruct(PROJECTIONS, FLATS, DARKS, angles=ANGLES, bits=8, return_report=True)
    assert in_memory["axis"] == pytest.approx(AXIS, abs=0.1)
    assert (in_memory.keys(), in_memory["graph"], len(volume)) == (report.keys(), None, in_memory["volume"]["slices"])


def test_nodes_and_tensors_as_parts(volume):
    class Tensor:
        def __dlpack__(self, **options):
            return PROJECTIONS.__dlpack__(**options)

    for projections in (Tensor(), beamflow.source(PROJECTIONS)):
        np.testing.assert_array_equal(beamflow.reconstruct(projections, FLATS, DARKS, angles=ANGLES, axis=AXIS), volume)


@pytest.mark.parametrize(
    ("key", "value", "texts"),
    [
        ("set", "a.b=1", [b"a.b=1"]),
        ("set", ["a.b=1", "c.d=x y"], [b"a.b=1", b"c.d=x y"]),
        ("set", {"a.b": True, "c.d": (1, 2.5), "e.f": "x"}, [b"a.b=true", b"c.d=1,2.5", b"e.f=x"]),
        ("skip_views", [3, range(5, 8), slice(9, 11), (20, 22)], [b"3,5:8,9:11,20:22"]),
        ("skip_views", np.array([3, 7]), [b"3,7"]),
        ("skip_views", slice(3, 7), [b"3:7"]),
        ("skip_views", 0, [b"0"]),
        ("skip_views", [], []),
    ],
)
def test_options_that_take_several_values(monkeypatch, key, value, texts):
    monkeypatch.setitem(beamflow._reconstruct._OPTIONS, key, None)
    assert beamflow._reconstruct._option_texts(key, value) == texts
