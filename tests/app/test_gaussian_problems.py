import json

import pytest

from bosonlab_app.views.gaussian_problems import Typed, preset


@pytest.mark.parametrize("cov", ["2, -1\n-1, 2", "2\t−1\r\n−1\t2\r\n", "[[2, -1], [-1, 2]]", "[2 -1; -1 2e0]"])
def test_ways_to_type_a_covariance(cov):
    assert Typed("x1*x2", cov, "[1, 3]").read()[0].exact() == 2


def test_a_problem_survives_its_file_and_its_line_of_code():
    import bosonlab as bl

    problem, line = Typed.from_file(preset("wine").to_file()).read()
    names = {"bl": bl}
    exec(line, names)
    assert names["problem"].exact() == problem.exact() == preset("wine").read()[0].exact()


@pytest.mark.parametrize(
    "content",
    [
        b"\xff\x00",
        b"[" * 100_000,
        b" " * 300_000,
        b'{"polynomial": 3, "cov": [[1]]}',
        b'{"polynomial": "x", "cov": 1}',
        b'{"polynomial": "x", "cov": [[1]], "means": [1]}',
        b'{"polynomial": "x", "cov": [[1]], "squared": "no"}',
        json.dumps({"polynomial": "x+" * 20_000, "cov": [[1]]}).encode(),
    ],
    ids=range(8),
)
def test_bad_files_are_refused(content):
    with pytest.raises(ValueError, match=r"must be JSON|at most"):
        Typed.from_file(content)


def test_too_many_terms_are_refused():
    with pytest.raises(ValueError, match="5,000 terms"):
        Typed("(1 + x + y)^120").read()
