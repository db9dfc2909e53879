import holoviews as hv
import numpy as np
import pytest

import bosonlab as bl
from hardware_models import bare, outcome_chances


@pytest.mark.parametrize("modes", [1, 2, 7, 60])
def test_the_light_drawn_at_the_end_of_a_mesh_is_the_circuits_output(modes):
    (tile,) = bare(modes, min(modes, 2)).tiles
    figure = bl.plots.mesh(tile)
    if modes > 48:
        drawn = figure.dimension_values(2, flat=False)[:, -1]
    else:
        pieces = figure.Segments.I.dframe()
        drawn = pieces[pieces["x1"] == pieces["x1"].max()]["light"]
    assert np.allclose(drawn, np.linalg.norm(tile.isometry, axis=1))
    hv.render(figure, backend="bokeh")


def test_a_gbs_program_is_drawn_with_its_squeezed_light():
    program = bl.GaussianProblem("x1^2*x2^2", [[0.5, 0.2], [0.2, 0.3]]).program()
    light = bl.plots.mesh(program).Segments.I.dframe()
    assert np.allclose(light[light["x1"] == light["x1"].max()]["light"] ** 2, program.mode_photons)


def test_outcomes_that_the_device_never_gave_are_drawn_too():
    model = bare(4, 2)
    result = bl.hardware.import_counts(model, {"1100": 500}, rng=0)
    figure = bl.plots.device_outcomes(result)
    chances = np.array(list(outcome_chances(model.tiles[0]).values()))
    _, floor, _, heights = figure.Rectangles.Ideal.array().T
    assert np.allclose(np.sort(heights), np.sort(chances / chances.sum()).clip(floor))
    plans = [bl.hardware.plan(bare(6, photons)) for photons in (1, 2, 3)]
    for drawn in (figure, bl.plots.device_bits(result), bl.plots.costs(plans), bl.plots.mesh(model.tiles[0])):
        hv.render(drawn, backend="bokeh")
        assert bl.plots.picture(drawn).png.startswith(b"\x89PNG")
