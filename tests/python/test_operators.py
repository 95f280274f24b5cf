"""`Projector` against line integrals, the dot product and SciPy's solvers."""

import balls
import numpy as np
import pytest
from scipy.sparse import linalg

import beamflow

ANGLES = np.arange(0, 360, 9.0) + 3
BEAMS = {
    "parallel": {"axis": 20.3},
    "cone": {"source_to_detector": 150, "center_row": 17.2, "counterclockwise": True},
    "laminography": {"tilt": 30},
}


@pytest.mark.parametrize("beam", BEAMS.values(), ids=BEAMS)
def test_forward_gives_line_integrals_and_has_its_adjoint(beam):
    sample = balls.scaled(14)
    volume = balls.volume(sample, 39, 37, 36, points=3, centre=beam.get("center_row"))
    projector = beamflow.Projector(volume.shape, ANGLES, columns=44, **beam)
    projected = projector.forward(volume)
    assert projected.shape == projector.projection_shape == (40, 36, 44)
    assert balls.relative_error(projected, balls.projections(sample, ANGLES, 44, 36, points=3, **beam)) < 0.03

    matrix, other = linalg.aslinearoperator(projector), np.random.default_rng(0).random(projected.size)
    assert np.vdot(matrix.T @ other, volume.astype(float)) == pytest.approx(other @ (matrix @ volume.ravel()), rel=1e-5)


@pytest.mark.parametrize("solver", [linalg.lsqr, linalg.lsmr])
@pytest.mark.parametrize("beam", [{}, {"source_to_detector": 60, "fan": True}])
def test_solvers_find_a_slice(solver, beam):
    y, x = np.mgrid[:14, :16]
    truth = np.exp(-((x - 9) ** 2 + (y - 6) ** 2) / 12)
    projector = beamflow.Projector(truth.shape, ANGLES, columns=26, **beam)
    sinogram = projector.forward(truth)
    assert sinogram.shape == (40, 26)
    found = solver(projector, sinogram.ravel(), atol=2e-5, btol=2e-5)[0]
    assert balls.relative_error(found.reshape(truth.shape), truth) < 0.01


def test_wrong_shapes_and_geometry_are_refused_at_once():
    with pytest.raises(beamflow.InputError, match=r"shape \(40, 3, 8\), not \(3, 40, 8\)"):
        beamflow.Projector((3, 8, 8), ANGLES).adjoint(np.ones((3, 40, 8)))
    for shape, angles, more in ((8,), ANGLES, {}), ((8, 8), [], {}), ((8, 8), ANGLES, {"tilt": 95}):
        with pytest.raises(beamflow.PipelineError):
            beamflow.Projector(shape, angles, **more)


def test_runs_go_on_after_idle_memory_is_freed():
    projector, image = beamflow.Projector((8, 8), ANGLES), np.eye(8)
    before = projector.forward(image)
    assert beamflow.free_idle() >= before.nbytes
    assert beamflow.free_idle() == 0
    np.testing.assert_array_equal(projector.forward(image), before)
