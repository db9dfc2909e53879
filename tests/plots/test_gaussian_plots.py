import holoviews as hv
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
    figure = bl.plots.race([problem.convergence("gbs-p", 10**8, rng=seed) for seed in range(3)], problem.exact())
    assert layer(figure, "gbs-p").dimension_values(1)[-1] == pytest.approx(end, abs=0.01)


@pytest.mark.parametrize("modes", [1, 30])
def test_programs_of_any_size_can_be_drawn(modes):
    program = bl.GaussianProblem("x1", pd.DataFrame(1.0, range(modes), range(modes)), [1] * modes).program()
    assert bl.plots.picture(bl.plots.gbs_program(program)).png.startswith(b"\x89PNG")


def test_axes_follow_a_figure_that_is_updated_in_place():
    def figures(variance, shots, epsilon):
        problem = bl.GaussianProblem("x1^2*x2^2", [[variance, 0], [0, 1]])
        sizes = bl.gaussian.sizes_by_scale(problem, epsilon=epsilon)
        return bl.plots.sample_sizes(sizes), bl.plots.race([problem.convergence("gbs-p", shots)], 1, epsilon)

    def axes(drawn):
        return [getattr(axis, end) for axis in (drawn.x_range, drawn.y_range) for end in ("start", "end")]

    for first, second in zip(figures(1, 100, 0.1), figures(1000, 10**6, 0.5), strict=True):
        pipe = hv.streams.Pipe(data=first)
        live = hv.renderer("bokeh").get_plot(hv.DynamicMap(lambda data: data, streams=[pipe]))
        pipe.send(second)
        assert axes(live.state) == pytest.approx(axes(hv.render(second, backend="bokeh")))
