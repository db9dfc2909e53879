import json
import math
import pickle
from pathlib import Path

import mpmath
import numpy as np
import pytest

import bosonlab as bl
from bosonlab.gaussian import OutOfReach, advantage_map, moments, paper_example, sizes_by_order, sizes_by_scale
from bosonlab.gaussian.paper import log_polylog
from gaussian_truth import chance, moment

# The paper's printed rows; for Tables 1 and 3 also exact Q/μ² from 40-digit arithmetic.
TABLES = json.loads(Path(__file__).with_name("paper_tables.json").read_text())
PRINTED = {"mu": ".6f", "c1": ".6f", "c2": ".6f", "U": ".4e", "L": ".4e", "K": "g", "N": "g"}
COV, MEAN = np.array([[0.4, 0.1], [0.1, 0.3]]), np.array([0.3, 0.5])
TERMS = {(0, 0): 1, (2, 1): 2, (1, 1): -0.5, (0, 3): 0.3}


@pytest.mark.parametrize("number", [1, 2, 3, 4])
def test_the_papers_tables(number):
    for ours, theirs in zip(bl.paper_table(number).to_dict("records"), TABLES[str(number)], strict=True):
        assert ours.keys() == theirs.keys()
        for name, value in theirs.items():
            if name in PRINTED:
                assert format(ours[name], PRINTED[name]) == format(value, PRINTED[name])
            else:
                assert ours[name] == pytest.approx(value, rel=1e-4 if "best" in name else 1e-8)


@pytest.mark.parametrize("number", [1, 3])
def test_infinite_order_is_the_limit(number):
    limit, far = paper_example(number, math.inf).bounds(), paper_example(number, 20_000).bounds()
    assert (limit.c1, limit.U) == pytest.approx((far.c1, far.U))
    assert limit.L == limit.log10["L"] == math.inf and far.log10["L"] > 308
    assert math.exp(log_polylog(2, math.inf, 1)) == pytest.approx(float(mpmath.zeta(2)))


def test_large_examples_have_bounds_but_no_problem():
    assert math.isfinite(paper_example(4, 300).bounds().log10["L"])
    with pytest.raises(ValueError, match="limit"):
        paper_example(2, 22).problem()


def test_sizes_follow_their_definitions():
    values = {index: a * float(moment(index, COV, MEAN)) for index, a in TERMS.items()}
    chances = {index: chance(index, 0.8 * COV, 0.8**0.5 * MEAN) for index in TERMS}
    plain, squared = (bl.GaussianProblem(TERMS, COV, MEAN, squared) for squared in (False, True))

    errors = []
    for sign in 1, -1:
        part = {index: sign * value for index, value in values.items() if sign * value > 0}
        mu = sum(part.values())
        errors.append(math.sqrt(mu * sum(value / chances[index] for index, value in part.items()) - mu**2))
    needed = (sum(errors) / plain.exact()) ** 2 / (0.05 * 0.1**2)
    assert plain.sample_size("gbs-p", 0.1, 0.05, scale=0.8) == math.ceil(needed)

    square = sum((values[index] ** 2 / a) ** 2 / chances[index] for index, a in TERMS.items())
    assert squared.sample_size("gbs-i", scale=0.8).ratio == pytest.approx(square / squared.exact() ** 2)

    for problem, copies in (plain, 1), (squared, 2):
        pairs = [(np.add(i, j), a * b) for i, a in TERMS.items() for j, b in TERMS.items()]
        square = sum(weight * float(moment(index, COV, MEAN)) ** copies for index, weight in pairs)
        assert problem.sample_size("mc").ratio == pytest.approx(square / problem.exact() ** 2)


@pytest.mark.parametrize(("number", "method"), [(1, "gbs-i"), (3, "gbs-p"), (3, "mc"), (1, "radial")])
def test_the_guarantee_holds_and_far_fewer_samples_break_it(number, method):
    problem = paper_example(number, 3).problem()
    size = problem.sample_size(method, epsilon=0.2, delta=0.1)

    def failures(shots):
        values = problem.convergence(method, shots, runs=300, marks=1, rng=0).values
        return (abs(values / problem.exact() - 1) >= 0.2).mean()

    assert failures(size) <= 0.1 < failures(size // 300 + 1)


@pytest.mark.parametrize("squared", [False, True])
def test_auto_is_at_least_as_good_as_any_single_scale(squared):
    problem = bl.GaussianProblem(TERMS, COV * [[100, 10], [10, 1]], MEAN, squared)
    auto, uniform = (problem.sample_size(problem.gbs_method, scale=scale) for scale in ("auto", "uniform"))
    scales = np.linspace(0.02, 0.999, 60) * problem.largest_scale
    assert auto < uniform <= min(problem.sample_size(problem.gbs_method, scale=t) for t in scales)
    for nudge in [1.02, 1], [0.98, 1], [1, 1.02], [1, 0.98]:
        assert auto <= problem.sample_size(problem.gbs_method, scale=problem.program().scale * nudge)


@pytest.mark.parametrize("number", [1, 2, 3, 4])
def test_hafnian_free_bounds_hold(number):
    problem = paper_example(number, 5).problem()
    low, high = problem.bracket()
    assert low < problem.exact() < high
    for scale in 1, "auto":
        bound = problem.sample_size(problem.gbs_method, scale=scale, hafnian_free=True)
        assert bound.kind == "upper bound" and bound > problem.sample_size(problem.gbs_method, scale=scale)
    bound = problem.sample_size("mc", hafnian_free=True)
    assert bound.kind == "lower bound" and bound < problem.sample_size("mc")


@pytest.mark.parametrize("squared", [False, True])
def test_bounds_are_exact_when_all_entries_are_equal(squared):
    problem = bl.GaussianProblem("(x1 + 2*x2 + 1)^4", np.full((2, 2), 0.3), squared=squared)
    for method in problem.gbs_method, "mc":
        assert problem.sample_size(method, hafnian_free=True).ratio == pytest.approx(problem.sample_size(method).ratio)


def test_bounds_stand_in_when_moments_are_out_of_reach(monkeypatch):
    monkeypatch.setattr(moments, "CAPACITIES", (2**12,))
    advice = paper_example(2, 6).problem().recommend()
    assert advice.table["kind"].tolist() == ["upper bound", "lower bound"]
    assert "at most" in advice.verdict and "radial" in advice.left_out
    with pytest.raises(OutOfReach, match="zero mean"):
        bl.GaussianProblem({(2,) * 12: 1}, np.eye(12) + 1, np.ones(12)).sample_size("mc")


def test_the_recommendation_includes_classical_methods():
    wins, loses = paper_example(1, 20).problem().recommend(), paper_example(3, 20).problem().recommend()
    assert (wins.method, loses.method) == ("gbs-i", "radial")
    assert wins.verdict.startswith("GBS wins") and "ideal, lossless" in wins.verdict
    assert loses.verdict.startswith("A classical method wins")
    assert wins.table["operations"].tolist() == pytest.approx(27 + wins.table["samples"] * [3 + 20, 9 + 49, 9 + 49])
    assert bl.GaussianProblem("x1^2", [[1]]).sample_size("radial") == 1


def test_a_size_is_a_number_even_past_floats():
    size = paper_example(1, 5).problem().sample_size("mc")
    assert pickle.loads(pickle.dumps(size)).kind == "exact" and json.dumps(size) == str(size)
    huge = bl.GaussianProblem("x1^1000", [[1]], squared=True).sample_size("mc")
    assert huge == math.inf and 600 < huge.log10 < 610 and "×10⁶⁰" in repr(huge)


@pytest.mark.parametrize(
    ("options", "message"),
    [({"method": "qmc"}, "only be measured"), ({"epsilon": 0}, "epsilon"), ({"delta": 1}, "delta")],
)
def test_bad_requests_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        bl.GaussianProblem("x1^2", [[1]]).sample_size(**{"method": "mc"} | options)


def test_studies_agree_with_single_problems():
    problem = paper_example(1, 20).problem()
    sizes = sizes_by_order(1, [20], scale=1).set_index(["method", "kind"])["samples"]
    assert sizes["gbs-i", "exact"] == problem.sample_size("gbs-i", scale=1)
    assert sizes["mc", "paper's bound"] == pytest.approx(5.5079e7 * 2000, rel=1e-4)
    assert sizes_by_scale(problem).groupby("kind")["samples"].min().tolist() == [
        problem.sample_size("gbs-i", scale=scale) for scale in ("uniform", "auto")
    ]
    gains = advantage_map().set_index(["degree", "correlation"])
    assert gains.loc[2, "mc"].max() < 1 < gains.loc[40, "mc"].min()
