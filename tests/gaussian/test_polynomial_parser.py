import tracemalloc
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import bosonlab as bl

seeded = settings(derandomize=True, deadline=None, max_examples=150, database=None)
POINT = {"x1": Fraction(2, 3), "x2": Fraction(-5, 7), "x3": Fraction(3)}


def terms(text, variables=3):
    return bl.GaussianProblem(text, np.eye(variables)).terms()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("x1^2*x2 + 3", {(2, 1, 0): 1, (0, 0, 0): 3}),
        ("-x1**2", {(2, 0, 0): -1}),
        ("2^3^2 - - x3", {(0, 0, 0): 512, (0, 0, 1): 1}),
        ("1.5e-3*x2/3 + .5 + 2.E1", {(0, 1, 0): Fraction(1, 2000), (0, 0, 0): Fraction(41, 2)}),
        ("(x1 + x2)*(x1 - x2)", {(2, 0, 0): 1, (0, 2, 0): -1}),
        ("x³ × y − 10^-2*z", {(3, 1, 0): 1, (0, 0, 1): Fraction(-1, 100)}),
        ("x1/-2\n + 1e-400", {(1, 0, 0): Fraction(-1, 2), (0, 0, 0): Fraction(1, 10**400)}),
        ("(x1 - x1)^0 + 0^5", {(0, 0, 0): 1}),
        ("0.1 + 0.2 - 0.3", {}),
    ],
)
def test_spellings(text, expected):
    assert terms(text) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "found the end"),
        ("x1 +", "character 5"),
        ("2x1", "operator"),
        ("(x1", "closing bracket"),
        ("x0", "x1 to x3"),
        ("x4", "size 3×3"),
        ("sin(x1)", "'sin'"),
        ("__import__('os')", "'__import__'"),
        ("x1^0.5", "whole numbers"),
        ("2^x1", "whole numbers"),
        ("x1^-1", "divide only"),
        ("1/(x1 - x1)", "divide only"),
        ("nan", "'nan'"),
    ],
)
def test_mistakes_are_named(text, message):
    with pytest.raises(ValueError, match=message):
        terms(text)


@pytest.mark.parametrize(
    "text",
    [
        "(" + "+".join(f"x{j}" for j in range(1, 51)) + ")^200",
        "(" * 10_000 + "x1" + ")" * 10_000,
        "2" + "^2" * 10_000,
        "9^9^9^9",
        "x1^1001",
        "x1^600*x2^600",
        "1e999999999",
        "9" * 5000,
        "(1e4000*x1 + 1)^900",
        "x1+" * 200_000,
    ],
    ids=lambda text: text[:12],
)
def test_huge_input_is_refused_in_little_memory(text):
    tracemalloc.start()
    try:
        with pytest.raises(ValueError, match="limit"):
            terms(text, 50)
        assert tracemalloc.get_traced_memory()[1] < 80e6
    finally:
        tracemalloc.stop()


def test_long_sums_are_within_the_limits():
    assert len(terms(" + ".join(f"0.37*x{i}*x{j}" for i in range(1, 51) for j in range(1, 51)), 50)) == 1275


def combined(parts):
    """Expressions as pairs of text and exact value at POINT."""
    pairs = st.tuples(parts, parts)
    return st.one_of(
        pairs.map(lambda p: (f"{p[0][0]} + {p[1][0]}", p[0][1] + p[1][1])),
        pairs.map(lambda p: (f"{p[0][0]} - ({p[1][0]})", p[0][1] - p[1][1])),
        pairs.map(lambda p: (f"({p[0][0]})*({p[1][0]})/4", p[0][1] * p[1][1] / 4)),
        st.tuples(parts, st.integers(0, 3)).map(lambda p: (f"-({p[0][0]})^{p[1]}", -(p[0][1] ** p[1]))),
    )


numbers = st.sampled_from(["0", "1", "7", "0.25", "3e2", "1.1"]).map(lambda text: (text, Fraction(text)))


@seeded
@given(st.recursive(st.sampled_from(list(POINT.items())) | numbers, combined, max_leaves=6))
def test_expansion_keeps_the_value(expression):
    text, value = expression
    x1, x2, x3 = POINT.values()
    assert sum(a * x1**i * x2**j * x3**k for (i, j, k), a in terms(text).items()) == value


@seeded
@given(st.text(max_size=20) | st.lists(st.sampled_from([*"x12.e+-*/^() 09²", "x1", "**", "٣"])).map("".join))
def test_any_text_gives_a_polynomial_or_our_own_error(text):
    try:
        assert all(isinstance(a, Fraction) and a for a in terms(text).values())
    except ValueError as error:
        assert str(error).startswith("polynomial ")


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ({(1,): 1}, "tuple of 3"),
        ({(1, -1, 0): 1}, "integers ≥ 0"),
        ({(1, 0.5, 0): 1}, "integers ≥ 0"),
        ({(70000, 0, 0): 1}, "at most 1000"),
        ({(1, 1, 0): float("nan")}, "finite real"),
        ({(1, 1, 0): 1j}, "finite real"),
        ([1, 2], "a mapping"),
    ],
)
def test_bad_mappings_are_named(source, message):
    with pytest.raises(ValueError, match=message):
        terms(source)
