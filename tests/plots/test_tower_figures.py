"""The figures of towers and lifts show the right numbers, and draw with both backends."""

import holoviews as hv
import numpy as np
import pytest

import bosonlab as bl
from bosonlab.born.sweeps import Run, tabulate
from bosonlab.plots.towers import mode_at

LEVEL = bl.bleed_tower(4)[2]
ROWS = np.array([[0, 0, 0, 0], [1, 1, 1, 1], [1, 1, 1, 1], [1, 1, 1, 1]], np.uint8)
RUNS = [
    Run(1, LEVEL, "guided", 0, 0.1, 0.02, 0.001, 0.5, 1.0, "", np.array([3.0, 1.0]), ROWS[:2]),
    Run(1, LEVEL, "stochastic", 0, error="It failed."),
    Run(None, None, "parity", 0, test_mmd2=0.001, samples=ROWS),
]


def layer(figure, label):
    hv.render(figure, backend="bokeh")
    assert bl.plots.picture(figure).png.startswith(b"\x89PNG")
    return next(part for part in figure if part.label == label)


@pytest.mark.parametrize("tower", [bl.bleed_tower(4), bl.interpolation_tower(2000)], ids=repr)
def test_a_tower_is_drawn_at_any_size(tower):
    levels = layer(bl.plots.tower_shape(tower, 0), "levels")
    assert levels.dimension_values(0).tolist() == [level.photons for level in tower]
    assert 2 ** levels.dimension_values(1)[0] == pytest.approx(tower[0].modes)


def test_a_click_on_a_photon_finds_its_mode():
    level = bl.bleed_tower(8)[4]
    photons = layer(bl.plots.readout_diagram(level, [0, 29, 30, 31, 77, 108]), "photon").array()
    assert [mode_at(level, *point) for point in photons] == [0, 29, 30, 31, 77, 108]
    assert mode_at(level, 0, 1) is mode_at(level, 29, -3) is None


def test_the_figures_of_lifts_leave_out_failed_runs():
    assert layer(bl.plots.lift_losses(RUNS), "guided").dimension_values(1).tolist() == [3, 2]
    assert layer(bl.plots.lift_outputs(RUNS, ROWS), "parity").dimension_values(1)[[0, 15]].tolist() == [0.25, 0.75]
    for table in (tabulate(RUNS), tabulate(RUNS).drop(columns="level")):
        assert layer(bl.plots.lift_scores(table), "guided").dimension_values(1).tolist() == [0.02]
