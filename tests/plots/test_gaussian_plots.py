import pandas as pd
import pytest

import bosonlab as bl


def layer(figure, label):
    return next(part for part in figure if part.label == label)


def test_the_crossover_lies_on_both_log_curves():
    rows = [(1, "gbs-i", 100), (3, "gbs-i", 100), (1, "mc", 10), (3, "mc", 1e5)]
    sizes = pd.DataFrame(rows, columns=["K", "method", "samples"]).assign(kind="exact")
    assert layer(bl.plots.sample_sizes(sizes), "crossover").array().ravel() == pytest.approx([1.5, 100])


@pytest.mark.parametrize(("text", "end"), [("x1^2 - 5", 1), ("x1^2 - 1", 0)])
def test_a_race_ends_on_its_target(text, end):
    problem = bl.GaussianProblem(text, [[1]])
    figure = bl.plots.race(
        [problem.convergence("gbs-p", 10**8, rng=seed) for seed in range(3)], problem.exact()
    )
    assert layer(figure, "gbs-p").dimension_values(1)[-1] == pytest.approx(end, abs=0.01)


@pytest.mark.parametrize("modes", [1, 30])
def test_programs_of_any_size_can_be_drawn(modes):
    program = bl.GaussianProblem("x1", pd.DataFrame(1.0, range(modes), range(modes)), [1] * modes).program()
    assert bl.plots.picture(bl.plots.gbs_program(program)).png.startswith(b"\x89PNG")
