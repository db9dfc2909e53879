"""Towers: readouts of growing capacity, from a hard boson sampler up to a universal model."""

from bosonlab.born.towers.builders import bleed_tower, interpolation_tower, parity_tower
from bosonlab.born.towers.tower import Tower

__all__ = ["Tower", "bleed_tower", "interpolation_tower", "parity_tower"]
