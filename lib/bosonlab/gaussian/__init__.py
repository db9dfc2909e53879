"""Gaussian expectations: exact values, and estimates by Gaussian boson sampling and Monte Carlo."""

from bosonlab.gaussian.complex_problem import ComplexProblem
from bosonlab.gaussian.moments import OutOfReach
from bosonlab.gaussian.paper import paper_example
from bosonlab.gaussian.program import GBSProgram
from bosonlab.gaussian.studies import advantage_map, sizes_by_order, sizes_by_scale, wine_covariance

__all__ = [
    "ComplexProblem",
    "GBSProgram",
    "OutOfReach",
    "advantage_map",
    "paper_example",
    "sizes_by_order",
    "sizes_by_scale",
    "wine_covariance",
]
