"""The iterative methods on small phantoms. .ci/shared/iterative has the full sizes and the measured scans."""

import json
import os
import subprocess

import balls
import discs
import numpy as np
import pytest
import scans
import tifffile

import beamflow
from beamflow import filters

SIZE = 48
SAMPLE = [(0.05, -0.03, 0.75, 1), (0.3, 0.2, 0.2, 1), (-0.3, -0.2, 0.25, -1), (-0.1, 0.45, 0.12, 0.5)]
TRUTH = discs.image(SAMPLE, SIZE)
ANGLES = np.arange(20) * 9.0
SINOGRAM = discs.sinogram(SAMPLE, ANGLES, SIZE)


def scan_of(counts, photons):
    """From counts as (view, row, column)."""
    return counts, np.full((1, *counts.shape[1:]), photons, np.float32), np.zeros((1, *counts.shape[1:]), np.float32)


def reconstruct(sinogram=SINOGRAM, angles=ANGLES, photons=1e4, **options):
    counts = discs.counts(sinogram, photons)[:, None]
    return scans.run(*scan_of(counts, photons), angles=angles, **({"axis": (sinogram.shape[1] - 1) / 2} | options))


@pytest.fixture(scope="module")
def matrix():
    """The projector of a small grid, within its circle."""
    inside = np.hypot(*np.mgrid[:12, :12] - 5.5) <= 6
    columns = filters.forward_project(np.eye(144)[inside.ravel()].reshape(-1, 12, 12), angles=ANGLES).to_array()
    return inside, columns.reshape(len(columns), -1).T.astype(float)


def test_sirt_follows_its_formula(matrix):
    inside, a = matrix
    b, x = discs.sinogram(SAMPLE, ANGLES, 12), np.zeros(a.shape[1])
    for _ in range(6):
        x = np.clip(x + a.T @ ((b.ravel() - a @ x) / np.maximum(a.sum(1), 1)) / a.sum(0), 0, 0.2)
    got = filters.solve(b, angles=ANGLES, method="sirt", iterations=6, high=0.2).to_array()[0]
    assert balls.relative_error(got[inside], x) < 5e-3
    assert not got[~inside].any()


def test_cgls_gives_the_best_fit_in_its_krylov_space(matrix):
    inside, a = matrix
    b = discs.sinogram(SAMPLE, ANGLES, 12)
    basis = [a.T @ b.ravel()]
    while len(basis) < 4:
        basis.append(a.T @ (a @ basis[-1]))
    space = np.linalg.qr(np.transpose(basis))[0]
    expected = space @ np.linalg.lstsq(a @ space, b.ravel(), rcond=None)[0]
    got = filters.solve(b, angles=ANGLES, method="cgls", iterations=4).to_array()[0]
    assert balls.relative_error(got[inside], expected) < 5e-3


def test_tv_finds_the_minimum_of_its_weighted_objective(matrix):
    inside, a = matrix
    random = np.random.default_rng(0)
    weights = random.choice([0, 30, 300, 1000], (len(ANGLES), 12), p=[0.1, 0.3, 0.3, 0.3]).astype(np.float32)
    b = discs.sinogram(SAMPLE, ANGLES, 12) + random.normal(size=weights.shape) / np.sqrt(np.maximum(weights, 0.01))
    index = np.cumsum(inside).reshape(12, 12) - 1
    gradient = np.zeros((2, a.shape[1], a.shape[1]))
    for axis, (down, across) in enumerate([(0, 1), (1, 0)]):
        for y, x in np.argwhere(inside[: 12 - down, : 12 - across] & inside[down:, across:]):
            gradient[axis, index[y, x], [index[y, x], index[y + down, x + across]]] = -1, 1

    # Iteratively reweighted least squares, in float64.
    normal, x = a.T * weights.ravel() @ a, np.zeros(a.shape[1])
    for _ in range(300):
        lengths = np.sqrt(((gradient @ x) ** 2).sum(0) + 1e-12) if x.any() else 1
        x = np.linalg.solve(normal + 40 * sum(g.T / lengths @ g for g in gradient), a.T @ (weights * b).ravel())
    got = filters.solve(b, weights, angles=ANGLES, strength=40, low=-10, iterations=400).to_array()[0]
    assert balls.relative_error(got[inside], x) < 0.01


@pytest.mark.parametrize(("method", "gain"), [("tv", 0.45), ("sirt", 0.8), ("cgls", 0.95)])
def test_with_no_setting_few_views_beat_back_projection(method, gain):
    result = reconstruct(method=method)
    filtered = min(discs.error(reconstruct(filter=name).volume[0], TRUTH) for name in ("ramp", "hann"))
    assert discs.error(result.volume[0], TRUTH) < gain * filtered
    assert result.codes == []
    solver = result.report["solver"]
    search, chosen = solver["search"], solver["strength"] / 1.25 if method == "tv" else solver["iterations"]
    assert search["scores"][search["tried"].index(chosen)] < 1.01 * min(search["scores"])
    assert len(solver["convergence"]["change"]) == solver["iterations"]


def test_the_report_plots_and_its_pipeline_repeats_the_slices(tmp_path):
    folder = scans.save_folder(tmp_path / "scan")
    seen = []
    options = {"axis": scans.AXIS, "views": "0:120:6", "bin": 2, "method": "tv", "iterations": 12, "bounds": "0:1e20"}
    beamflow.reconstruct(folder, output=tmp_path / "out", progress=lambda now: seen.append(now.iteration), **options)
    assert seen[-1] == 12
    page = (tmp_path / "out/report.html").read_text()
    assert "Choice of strength" in page
    assert "Convergence" in page
    first = tifffile.imread(tmp_path / "out/slice_00001.tif")
    assert json.loads((tmp_path / "out/report.json").read_text())["solver"]["iterations"] == 12
    beamflow.Graph.load(tmp_path / "out/pipeline.json").run()
    assert np.array_equal(tifffile.imread(tmp_path / "out/slice_00001.tif"), first)


def test_dead_pixels_are_left_out_and_not_interpolated():
    angles = np.arange(60) * 3.0
    counts, flat, dark = scan_of(discs.counts(discs.sinogram(SAMPLE, angles, SIZE), 1e5)[:, None], 1e5)
    flat[..., 26:32] = counts[..., 26:32] = 0
    options = {"angles": angles, "axis": 23.5, "method": "tv", "strength": 1500}
    interpolated = filters.repair(np.where(flat[0] > 0, -np.log(np.maximum(counts[:, 0], 1) / 1e5), np.nan))
    weights = 1e5 * np.exp(-interpolated.to_array())
    blind = filters.solve(interpolated, weights, angles=angles, strength=1500).to_array()[0]
    assert discs.error(scans.run(counts, flat, dark, **options).volume[0], TRUTH) < 0.6 * discs.error(blind, TRUTH)


def test_a_sample_wider_than_the_detector_gets_a_wider_grid():
    angles, columns = np.arange(60) * 3.0, 28
    sinogram, truth = discs.sinogram(SAMPLE, angles, columns, SIZE), TRUTH[10:38, 10:38] * columns / SIZE
    result = reconstruct(sinogram, angles, method="tv", strength=100)
    assert result.report["solver"]["grid"] >= 0.8 * SIZE
    assert discs.error(result.volume[0], truth) < 0.06


def test_half_acquisition():
    angles = np.arange(48) * 7.5
    result = reconstruct(
        discs.sinogram(SAMPLE, angles, 30, SIZE, 5.5),
        angles,
        axis=5.5,
        half_acquisition=True,
        method="tv",
        strength=100,
    )
    assert discs.error(result.volume[0], TRUTH) < 0.05


def test_bounds_support_region_and_unit():
    options = {"method": "tv", "strength": 100, "iterations": 15, "pixel_size": 1e-4, "support": "1.2,-0.7,19"}
    whole = reconstruct(bounds="0.5:6", **options).volume[0]
    y, x = np.mgrid[:SIZE, :SIZE] - 23.5
    inside = np.hypot(x - 1.2, -y + 0.7) <= 19
    assert not whole[~inside].any()
    assert (whole[inside].min(), whole.max()) == pytest.approx((0.5, 6))
    assert whole[30:36, 28:34].mean() == pytest.approx(100 * 2 / SIZE, rel=0.03)
    assert np.array_equal(reconstruct(bounds="0.5:6", region="3,8,21,30", **options).volume[0], whole[8:38, 3:24])


def test_slabs_join_and_no_budget_changes_their_bits():
    sinograms = discs.sinogram(SAMPLE, ANGLES[::2], 16) * np.linspace(1, 2, 83)[:, None, None]
    node = filters.solve(sinograms, angles=ANGLES[::2], strength=0.01, iterations=5)
    whole, graph = node.to_array(), beamflow.Graph(node)
    settled = filters.solve(sinograms, angles=ANGLES[::2], strength=0.01).to_array()
    assert balls.relative_error(2 * settled[63] - settled[62], settled[64]) < 2e-3
    assert np.array_equal(graph.to_array(device_memory="500K", memory="200K", batch_size=3), whole)
    assert graph.report["scratch_bytes"] > 0
    assert graph.report["devices"][0]["peak_memory"] <= 500 << 10
    assert np.array_equal(filters.select(node, first=70, number=2).to_array(), whole[70:72])


@pytest.fixture(scope="module")
def tall_scan(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tall")
    scans.save_series(folder / "radios/p_%04d.tif", scans.views(ANGLES, rows=90))
    scans.save_series(folder / "flats/f_%04d.tif", scans.flats(rows=90))
    scans.save_series(folder / "darks/d_%04d.tif", scans.darks(rows=90))
    return folder


def test_shares_make_the_slices_of_a_whole_run(tall_scan, tmp_path):
    options = {"axis": scans.AXIS, "columns": "4:92", "bin": 4, "method": "sirt", "iterations": 20}
    whole = beamflow.reconstruct(tall_scan, **options)
    for share in (2, 2), (1, 2):
        beamflow.reconstruct(tall_scan, output=tmp_path / "out", share=share, **options)
    assert np.array_equal([tifffile.imread(path) for path in sorted(tmp_path.glob("out/slice_*"))], whole)


def test_slabs_of_tv_spread_over_devices_and_resume(tmp_path):
    sinograms = discs.sinogram(SAMPLE, ANGLES, 16) * np.linspace(1, 2, 150)[:, None, None]
    tifffile.imwrite(tmp_path / "s.tif", np.float32(sinograms), photometric="minisblack")
    options = ["--sinograms=s.tif", "--no-log", "--axis=7.5", "--method=tv", "--strength=0.01", "--iterations=10"]

    def slices(folder, *more, **environment):
        command = ["beamflow", "reconstruct", *options, "--quiet", "--output", folder, *more]
        subprocess.run(command, cwd=tmp_path, env=os.environ | environment, check=True)
        return [path.read_bytes() for path in sorted(tmp_path.glob(f"{folder}/slice_*"))]

    whole = slices("one", "--devices=0")
    assert len(whole) == 150 and slices("two", POCL_DEVICES="pthread pthread") == whole
    devices = json.loads((tmp_path / "two/report.json").read_text())["devices"]
    assert len(devices) == 2 and all(device["batches"] for device in devices)

    kept = (tmp_path / "one/slice_00003.tif").stat().st_mtime_ns
    for name in "slice_00070.tif", "slice_00149.tif", "report.json":
        (tmp_path / "one" / name).unlink()
    assert slices("one", "--devices=0", "--resume") == whole
    assert (tmp_path / "one/slice_00003.tif").stat().st_mtime_ns == kept


@pytest.mark.filterwarnings("ignore:.*iterations too few")
def test_a_scan_beyond_the_budget_stages_only_its_attenuation_and_weights(tall_scan, tmp_path):
    options = {"axis": scans.AXIS, "method": "tv", "strength": 100, "iterations": 2}
    beamflow.reconstruct(tall_scan, output=tmp_path / "out", dump=tmp_path / "graph.json", **options)
    budget = ["--device-memory=6M", "--memory=300K", tmp_path / "graph.json"]
    plan = subprocess.check_output(["beamflow", "check", *budget], text=True)
    assert [line.split()[0] for line in plan.splitlines() if "[stage]" in line] == ["repair", "weights"]
    subprocess.run(["beamflow", "run", *budget], check=True)
    staged = [tifffile.imread(path) for path in sorted(tmp_path.glob("out/slice_*"))]
    assert np.array_equal(staged, beamflow.reconstruct(tall_scan, **options))


BEAMS = {
    "cone": ({"source_to_detector": 70}, {"source_distance": 0.05, "distance": 0.02, "pixel_size": 1e-3}),
    "laminography": ({"tilt": 30}, {"laminography": 30}),
}


@pytest.mark.parametrize(("beam", "options"), BEAMS.values(), ids=BEAMS)
def test_tv_beats_back_projection_in_a_volume(beam, options):
    sample, angles = balls.scaled(11, 0.05), np.arange(16) * 22.5
    counts = discs.counts(balls.projections(sample, angles, 32, 28, **beam), 1e4)
    truth = balls.volume(sample, 32, 32, 28) * (14 if "pixel_size" in options else 1)
    errors = [
        balls.relative_error(
            scans.run(*scan_of(counts, 1e4), angles=angles, axis=15.5, **options, **method).volume, truth
        )
        for method in ({"method": "tv", "iterations": 40}, {"filter": "hann"})
    ]
    assert errors[0] < min(0.12, 0.4 * errors[1])


def test_a_cone_beam_that_lacks_views_is_named():
    with pytest.warns(beamflow.BeamflowWarning, match="cover 90.0 degrees"):
        filters.volume_solve(np.zeros((9, 3, 8)), source_to_detector=70, arc=90, method="cgls").to_array()


@pytest.mark.filterwarnings("ignore:.*iterations too few")
@pytest.mark.parametrize("method", ["tv", "sirt", "cgls"])
def test_no_budget_changes_the_bits_of_a_volume(method):
    projections = balls.projections(balls.scaled(11, 0.05), np.arange(32) * 11.25, 32, 28, source_to_detector=70)
    node = filters.volume_solve(
        projections, source_to_detector=70, method=method, iterations=3, strength=0.1 * (method == "tv")
    )
    graph = beamflow.Graph(node)
    assert np.array_equal(graph.to_array(device_memory="400K", memory="200K"), node.to_array())
    assert graph.report["scratch_bytes"] > 0


@pytest.mark.parametrize("method", [{}, {"method": "cgls", "iterations": 12}], ids=["fdk", "cgls"])
def test_each_sinogram_is_a_fan_of_its_own(method, tmp_path):
    angles = np.arange(90) * 4.0
    sample = [(x, y, 0, r, v) for x, y, _, r, v in balls.scaled(18, 0.04)]
    sinogram = balls.projections(sample, angles, SIZE, 1, source_to_detector=80, fan=True)[:, 0]
    tifffile.imwrite(tmp_path / "s.tif", np.float32([sinogram, 0 * sinogram, 2 * sinogram]), photometric="minisblack")
    beam = {"source_distance": 0.04, "distance": 0.04, "pixel_size": 1e-3}
    volume = scans.run(sinograms=tmp_path / "s.tif", no_log=True, arc=360, axis=23.5, **beam, **method).volume / 20
    truth = balls.volume(sample, SIZE, SIZE, 1)[0]
    inside = np.hypot(*np.mgrid[:SIZE, :SIZE] - 23.5) < 22
    assert balls.relative_error(volume[0][inside], truth[inside]) < 0.1
    assert not volume[1].any()
    assert balls.relative_error(volume[2], 2 * volume[0]) < 1e-3


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"bounds": "2:1"}, "LOW < HIGH"),
        ({"bounds": "0,5:1"}, "LOW:HIGH in numbers"),
        ({"bounds": "nan:1"}, "LOW:HIGH in numbers"),
        ({"strength": -1}, "--strength -1 must be from"),
        ({"strength": "strong"}, "not a number"),
        ({"iterations": 0}, "whole number from 1"),
        ({"support": "3,4"}, "RADIUS or X,Y,RADIUS"),
        ({"support": "40,0,5"}, "centre within"),
        ({"method": "sirt", "strength": 1}, "needs --method tv"),
        ({"method": "fourier", "bounds": "0:1"}, "need --method tv, sirt or cgls"),
    ],
)
def test_wrong_options_are_refused(options, cause):
    with pytest.raises(beamflow.PipelineError, match=cause):
        reconstruct(**({"method": "tv"} | options))


@pytest.mark.parametrize("method", ["tv", "sirt"])
def test_a_solver_that_diverges_fails_the_run(method):
    with pytest.raises(beamflow.Error, match="diverges"):
        filters.solve(
            SINOGRAM, angles=ANGLES, method=method, strength=0.01 * (method == "tv"), iterations=30, step=30
        ).to_array()


def test_bounds_that_contradict_the_data_are_named():
    assert reconstruct(method="tv", strength=100, iterations=20, bounds="0:0.02").codes == ["solver-misfit"]
