"""A laboratory for boson sampling: photonic Born machines and Gaussian expectations.

Every public name loads its module on first use, so importing the package is instant.
"""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

_SUBPACKAGES = ["born", "examples", "gaussian", "hardware", "optics", "plots", "tables"]
_NAMES = {
    "estimate": ["Estimate"],
    "optics.chip": ["Chip"],
    "optics.isometries": ["random_isometry"],
    "optics.noise": ["Noise"],
    "optics.outcomes": ["outcome_distribution"],
    "optics.parities": ["hoeffding_samples", "parity_expectation", "parity_loss"],
    "optics.permanents": ["permanent"],
    "optics.sampler": ["sample_photons"],
    "tables.dataset": ["Dataset"],
    "tables.reader": ["read_table"],
    "born.kernels": ["Kernel"],
    "born.mmd": ["mmd"],
    "born.model": ["Model"],
    "born.readouts": ["Readout"],
    "born.scores.card": ["Score"],
    "born.scores.scoring": ["score"],
    "born.storage": ["load"],
    "born.sweeps": ["compare_lifts", "sweep"],
    "born.tile": ["Tile"],
    "born.towers": ["Tower", "bleed_tower", "interpolation_tower", "parity_tower"],
    "born.training.fitting": ["fit"],
    "born.training.trainer": ["Trainer"],
    "gaussian.paper": ["paper_table"],
    "gaussian.problem": ["GaussianProblem"],
    "gaussian.sampler": ["sample_gbs"],
}
_HOMES = {name: module for module, names in _NAMES.items() for name in names}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name in _SUBPACKAGES:
        value = import_module("bosonlab.tables.examples" if name == "examples" else f"bosonlab.{name}")
    elif name in _HOMES:
        value = getattr(import_module(f"bosonlab.{_HOMES[name]}"), name)
    else:
        raise AttributeError(f"module 'bosonlab' has no attribute {name!r}")
    globals()[name] = value
    return value


def __dir__() -> list[str]:
    return [*__all__, *_SUBPACKAGES]
