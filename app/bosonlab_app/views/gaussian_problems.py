"""The problems that the Sample sizes view offers, and a problem as a visitor types or uploads it."""

import json
import re
from dataclasses import dataclass
from functools import cache

import bosonlab as bl
from bosonlab_app import limits
from bosonlab_app.sources import call

MAX_TERMS, MAX_MEGABYTES = 5000, 0.2
PAPER = {"6.1": 1, "6.2": 2, "6.3": 3, "6.4": 4}
EXAMPLES = {
    "GBS wins: paper's Example 6.1": "6.1",
    "Radial wins: paper's Example 6.3": "6.3",
    "Plain Monte Carlo wins": "quadratic",
    "Real data: 178 wines": "wine",
    "Growing N: paper's Example 6.2": "6.2",
    "Growing N: paper's Example 6.4": "6.4",
    "Your own problem": "own",
}


@dataclass(frozen=True)
class Typed:
    """The text of a problem. Numbers are parted by commas or spaces, and rows by lines, semicolons or brackets."""

    polynomial: str = "x1^2*x2^2 + 3"
    cov: str = "2, 1\n1, 2"
    mean: str = ""
    squared: bool = False

    @classmethod
    def from_file(cls, content: bytes) -> "Typed":
        shape = 'The file must be JSON like {"polynomial": "x1^2*x2^2", "cov": [[2, 1], [1, 2]]}'
        try:
            given = {"mean": None, "squared": False} | json.loads(content)
            cov = "\n".join(", ".join(map(json.dumps, row)) for row in given["cov"])
            typed = cls(given["polynomial"], cov, ", ".join(map(json.dumps, given["mean"] or [])), given["squared"])
        except (ValueError, TypeError, KeyError, RecursionError) as error:
            raise ValueError(f"{shape}.") from error
        if len(given) > 4 or not isinstance(typed.polynomial, str) or not isinstance(typed.squared, bool):
            raise ValueError(f'{shape}. Its only other fields are "mean" and "squared" (true or false).')
        if max(map(len, (typed.polynomial, typed.cov, typed.mean))) > limits.TEXT:
            raise ValueError(f"Each part of a problem may have at most {limits.TEXT:,} characters.")
        return typed

    def to_file(self) -> bytes:
        return json.dumps({"polynomial": self.polynomial} | self._numbers()).encode()

    def read(self) -> tuple["bl.GaussianProblem", str]:
        """Return the problem, and the line of Python that makes it."""
        problem = bl.GaussianProblem(self.polynomial, **self._numbers())
        if len(problem.terms()) > MAX_TERMS:
            raise ValueError(f"The dashboard's limit is {MAX_TERMS:,} terms. The library takes more.")
        return problem, f"problem = {call('bl.GaussianProblem', repr(self.polynomial), **self._numbers())}"

    def _numbers(self) -> dict[str, object]:
        mean = [number for row in _rows("Mean", self.mean) for number in row]
        return {"cov": _rows("Covariance", self.cov), "mean": mean or None, "squared": self.squared}


def _rows(name: str, text: str) -> list[list[float]]:
    lines = (re.findall(r"[^\s,\[]+", line) for line in re.split(r"[\n;\]]", text.replace("−", "-")))
    try:
        return [[float(word) for word in line] for line in lines if line]
    except ValueError as error:
        raise ValueError(f"{name} must hold only numbers, parted by commas or spaces ({str(error)[:80]}).") from error


def statement(number: int, squared: bool) -> str:
    """Return, as HTML, the formula of the paper's Example 6.`number`, or for 0 that of a typed problem."""
    power = "²" * (number <= 2 if number else squared)
    formula = f"<i>μ</i> = ∑<sub><i>I</i></sub> <i>a<sub>I</sub></i> E[<i>x<sup>I</sup></i>]{power}"
    terms = "terms of every even degree, in strongly correlated variables" if number else "the polynomial's terms"
    return f'<p class="formula">{formula}</p><p class="caption">A sum over {terms}.</p>'


@cache
def preset(example: str) -> Typed | None:
    """Return the text of an example that is not from the paper."""
    if example == "wine":
        cov = bl.gaussian.wine_covariance().to_csv(header=False, index=False, float_format="%.4g", lineterminator="\n")
        return Typed("x1^2 * x3^2 * x5^2", cov.strip().replace(",", " "), "")
    return Typed("x1^2 + x1*x2 + 3*x2", mean="1, 0.5") if example == "quadratic" else None
