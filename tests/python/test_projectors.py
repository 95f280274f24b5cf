"""Forward projectors against formulas, and their adjoints against the dot product."""

import balls
import numpy as np
import pytest

import beamflow
from beamflow import filters

BEAMS = {
    "parallel": {},
    "cone": {"source_to_detector": 150, "axis": 30.2, "center_row": 27.7},
    "narrow cone": {"source_to_detector": 320, "center_row": 27.2},
    "wide cone": {"source_to_detector": 60, "counterclockwise": True},
    "fan": {"source_to_detector": 110, "fan": True, "axis": 31.6},
    "laminography": {"tilt": 30, "axis": 30.4},
    "steep laminography": {"tilt": -58, "counterclockwise": True},
    "tilted cone": {"tilt": 25, "source_to_detector": 200, "center_row": 31.2},
}
UNEVEN = np.concatenate([[0, 45, 90, 135], np.random.default_rng(1).uniform(-200, 200, 15)])


def assert_adjoint(forward, adjoint, shape):
    random = np.random.default_rng(2)
    x = random.standard_normal(shape, np.float32)
    projected = forward(x).astype(float)
    # With some of the projection in it, the product is no small difference of large sums.
    y = (random.standard_normal(projected.shape) + 0.1 * projected / projected.std()).astype(np.float32)
    assert np.vdot(x, adjoint(y).astype(float)) == pytest.approx(np.vdot(projected, y), rel=1e-5)


@pytest.mark.parametrize(("width", "height", "columns", "slices"), [(37, 29, 41, 3), (64, 64, 50, 10), (1, 1, 1, 1)])
def test_the_parallel_pair_is_adjoint(width, height, columns, slices):
    place = {"angles": UNEVEN, "axis": 0.43 * (columns - 1), "center_x": 0.4, "center_y": -0.3}
    assert_adjoint(
        lambda x: filters.forward_project(x, columns=columns, **place).to_array(),
        lambda y: filters.adjoint_project(y, width=width, height=height, **place).to_array(),
        (slices, height, width),
    )


@pytest.mark.parametrize("beam", BEAMS.values(), ids=BEAMS)
def test_the_volume_pair_is_adjoint(beam):
    place = {"angles": UNEVEN, "center_x": 1.3, "center_y": -2.1} | beam
    assert_adjoint(
        lambda x: filters.volume_forward_project(x, columns=61, rows=53, **place).to_array(),
        lambda y: filters.volume_adjoint_project(y, width=45, height=39, slices=35, **place).to_array(),
        (35, 39, 45),
    )


def test_parallel_projections_are_within_a_percent():
    sample = balls.scaled(40)
    slices = balls.volume(sample, 101, 95, 2, points=8)
    got = filters.forward_project(slices, angles=UNEVEN, columns=111, axis=52.3).to_array()
    expected = balls.projections(sample, UNEVEN, 111, 2, points=8, axis=52.3).swapaxes(0, 1)
    assert max(map(balls.relative_error, got[0], expected[0])) < 0.01
    assert balls.relative_error(got, expected) < 0.005


@pytest.mark.parametrize("beam", BEAMS.values(), ids=BEAMS)
def test_volume_projections_are_within_a_percent(beam):
    beam = {
        key: 1.5 * value if key in ("source_to_detector", "axis", "center_row") else value
        for key, value in beam.items()
    }
    sample, angles = balls.scaled(40), UNEVEN[:6]
    slices = balls.volume(sample, 87, 85, 93, points=2, centre=beam.get("center_row"))
    got = filters.volume_forward_project(slices, angles=angles, columns=97, **beam).to_array()
    assert balls.relative_error(got, balls.projections(sample, angles, 97, 93, points=2, **beam)) < 0.01


@pytest.mark.parametrize("beam", [BEAMS["cone"], BEAMS["laminography"]], ids=["cone", "laminography"])
@pytest.mark.parametrize("project", [filters.volume_forward_project, filters.volume_adjoint_project])
def test_a_volume_beyond_the_budgets_has_the_same_bits(project, beam):
    node = project(np.random.default_rng(3).random((64, 64, 64), np.float32), number=64, **beam)
    graph = beamflow.Graph(node)
    assert np.array_equal(graph.to_array(device_memory="900K", memory="600K"), node.to_array())
    assert graph.report["devices"][0]["peak_memory"] <= 900 << 10
    assert graph.report["scratch_bytes"] > 0


@pytest.mark.parametrize(
    ("beam", "cause"),
    [
        ({"source_to_detector": 21}, "source lies in or next to the volume"),
        ({"source_to_detector": 100, "fan": True, "tilt": 5}, "no tilt"),
    ],
)
def test_an_impossible_beam_is_refused(beam, cause):
    with pytest.raises(beamflow.PipelineError, match=cause):
        filters.volume_forward_project(np.ones((3, 40, 40)), **beam).to_array()
