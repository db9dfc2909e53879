"""Readouts: fixed maps from the photons' outcomes to bits. Each kind has a file."""

from bosonlab.born.readouts.base import LIFTS, Readout

__all__ = ["LIFTS", "Readout"]
