"""Polynomials from text. The text is parsed, never evaluated, and its expansion is bounded."""

import math
import re
from dataclasses import dataclass
from fractions import Fraction
from typing import NoReturn

import numpy as np

MAX_CHARACTERS = 500_000
MAX_DEPTH = 50
MAX_DEGREE = 1000
MAX_TERMS = 100_000
MAX_BITS = 40_000  # of a coefficient's numerator or denominator
MAX_WORK = 3_000_000  # in products of two short terms

_TOKEN = re.compile(r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?|[A-Za-z_][A-Za-z_0-9]*|[⁰¹²³⁴-⁹]+|\*\*|\S")
_SPELLINGS = {"**": "^", "−": "-", "×": "*", "·": "*", "[": "(", "]": ")"}
_LETTERS = {"x": "x1", "y": "x2", "z": "x3"}
_RAISED = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹", "0123456789")


@dataclass(frozen=True)
class _Sum:
    """Σ numerator·x^I / denominator. A key packs I with 16 bits a variable, so keys add as terms multiply."""

    terms: dict[int, int]
    denominator: int = 1
    degree: int = 0

    @property
    def bits(self) -> int:
        return max(map(int.bit_length, [self.denominator, *self.terms.values()]))


def parse(text: str, variables: int) -> tuple[np.ndarray, list[Fraction]]:
    """Return the exponents (terms, variables) and coefficients of a polynomial in x1, x2, ….

    >>> exponents, coefficients = parse("(x1 - x2)^2 / 4", 2)
    >>> sorted(zip(exponents.tolist(), map(float, coefficients)))
    [([0, 2], 0.25), ([1, 1], -0.5), ([2, 0], 0.25)]
    """
    if len(text) > MAX_CHARACTERS:
        raise ValueError(f"polynomial has {len(text):,} characters; the limit is {MAX_CHARACTERS:,}.")
    parser = _Parser(text, variables)
    result = parser.sum(0)
    if parser.token:
        parser.expected("an operator such as + or *")
    parser.spend(len(result.terms), result.bits, result.bits)
    packed = b"".join(key.to_bytes(2 * variables, "little") for key in result.terms)
    exponents = np.frombuffer(packed, "<i2").reshape(-1, variables)
    return exponents, [Fraction(numerator, result.denominator) for numerator in result.terms.values()]


def _too_large(what: str, limit: int) -> NoReturn:
    raise ValueError(f"polynomial is too large: it passes the limit of {limit:,} {what}. Simplify it.")


class _Parser:
    """Recursive descent: sum → product → power → atom."""

    def __init__(self, text: str, variables: int) -> None:
        self.variables, self.work = variables, 0.0
        self.tokens = [("", len(text))]  # the next token is last
        for match in reversed(list(_TOKEN.finditer(text))):
            self.tokens.append((_SPELLINGS.get(match[0], match[0].translate(_RAISED)), match.start()))
            if match[0] != match[0].translate(_RAISED):
                self.tokens.append(("^", match.start()))

    @property
    def token(self) -> str:
        return self.tokens[-1][0]

    def take(self, *options: str) -> str:
        return self.tokens.pop()[0] if self.token in options else ""

    def expected(self, what: str) -> NoReturn:
        found = repr(self.token[:20]) if self.token else "the end"
        raise ValueError(
            f"polynomial needs {what} at character {self.tokens[-1][1] + 1}, but found {found}. "
            "Write it like 3*x1^2*x2 - (x1 + 0.5)^4."
        )

    def spend(self, products: int, left_bits: int, right_bits: int) -> None:
        self.work += products * ((1 + left_bits / 1000) * (1 + right_bits / 1000) + self.variables / 50)
        if max(left_bits, right_bits) > MAX_BITS:
            _too_large("bits in a coefficient", MAX_BITS)
        if self.work > MAX_WORK:
            _too_large("products of terms in its expansion", MAX_WORK)

    def sum(self, depth: int) -> _Sum:
        parts = [self.product(depth)]
        while self.token in ("+", "-"):
            parts.append(self.product(depth))
        return self.add(parts)

    def product(self, depth: int) -> _Sum:
        result = self.power(depth)
        while operator := self.take("*", "/"):
            factor = self.power(depth)
            result = self.multiply(result, factor if operator == "*" else self.invert(factor))
        return result

    def power(self, depth: int) -> _Sum:
        if depth > MAX_DEPTH:
            _too_large("nested brackets or powers", MAX_DEPTH)
        negative = False
        while sign := self.take("+", "-"):
            negative ^= sign == "-"
        result = self.atom(depth)
        if self.take("^"):
            exponent = self.power(depth + 1)
            count, rest = divmod(exponent.terms.get(0, 0), exponent.denominator)
            if rest or any(exponent.terms):
                raise ValueError("polynomial may only have whole numbers as powers, such as x1^3.")
            result = self.raised(self.invert(result) if count < 0 else result, abs(count))
        return self.multiply(result, _Sum({0: -1})) if negative else result

    def atom(self, depth: int) -> _Sum:
        if self.take("("):
            result = self.sum(depth + 1)
            if not self.take(")"):
                self.expected("an operator or a closing bracket")
            return result
        if re.match(r"\.?[0-9]", self.token):
            return self.number(self.tokens.pop()[0])
        name = re.fullmatch(r"x_?([1-9][0-9]{0,8})", _LETTERS.get(self.token, self.token))
        if not name:
            self.expected(f"a number, a bracket or a variable from x1 to x{self.variables}")
        if int(name[1]) > self.variables:
            raise ValueError(
                f"polynomial uses {self.token}, but cov has size {self.variables}×{self.variables}. "
                "Give cov a row and a column for each variable."
            )
        self.tokens.pop()
        return _Sum({1 << 16 * (int(name[1]) - 1): 1}, degree=1)

    def number(self, token: str) -> _Sum:
        digits, _, power = token.lower().partition("e")
        if len(digits) > 1000 or len(power) > 6 or abs(int(power or 0)) > 5000:
            raise ValueError("polynomial has a number past the limit of 1,000 digits or of 1e±5000.")
        value = Fraction(token)
        self.spend(1, value.numerator.bit_length(), value.denominator.bit_length())
        return _Sum({0: value.numerator} if value else {}, value.denominator)

    def invert(self, part: _Sum) -> _Sum:
        if list(part.terms) != [0]:
            raise ValueError("polynomial may divide only by a number other than 0, never by a variable.")
        return _Sum({0: part.denominator if part.terms[0] > 0 else -part.denominator}, abs(part.terms[0]))

    def add(self, parts: list[_Sum]) -> _Sum:
        denominator, terms = 1, dict[int, int]()
        for part in parts:
            self.spend(1, denominator.bit_length(), part.denominator.bit_length())
            denominator = math.lcm(denominator, part.denominator)
        for part in parts:
            factor = denominator // part.denominator
            self.spend(len(part.terms), part.bits, factor.bit_length())
            for key, numerator in part.terms.items():
                terms[key] = terms.get(key, 0) + numerator * factor
        return self.collect(terms, denominator, max(part.degree for part in parts))

    def multiply(self, left: _Sum, right: _Sum) -> _Sum:
        self.spend(len(left.terms) * len(right.terms) + 10, left.bits, right.bits)
        terms: dict[int, int] = {}
        for key, numerator in left.terms.items():
            for other, factor in right.terms.items():
                terms[key + other] = terms.get(key + other, 0) + numerator * factor
            if len(terms) > MAX_TERMS:
                _too_large("terms", MAX_TERMS)
        return self.collect(terms, left.denominator * right.denominator, left.degree + right.degree)

    def raised(self, base: _Sum, count: int) -> _Sum:
        """Expand (head + rest)^count by the binomial theorem."""
        if base.degree * count > MAX_DEGREE:
            _too_large("in degree", MAX_DEGREE)
        if (base.bits - 1) * count > MAX_BITS or count > MAX_BITS:
            _too_large("bits in a coefficient", MAX_BITS)
        (key, head), *others = base.terms.items() or [(0, 0)]
        parts, power = [], _Sum({0: 1})
        for used in range(count + 1 if others else 1):
            power = self.multiply(power, _Sum(dict(others))) if used else power
            heads = _Sum({key * (count - used): math.comb(count, used) * head ** (count - used)})
            parts.append(self.multiply(heads, power))
        return self.collect(self.add(parts).terms, base.denominator**count, base.degree * count)

    def collect(self, terms: dict[int, int], denominator: int, degree: int) -> _Sum:
        if degree > MAX_DEGREE:
            _too_large("in degree", MAX_DEGREE)
        if len(terms) > MAX_TERMS:
            _too_large("terms", MAX_TERMS)
        return _Sum({key: numerator for key, numerator in terms.items() if numerator}, denominator, degree)
