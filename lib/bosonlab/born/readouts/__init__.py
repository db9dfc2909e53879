"""Readouts: fixed maps from the photons' outcomes to bits. Each kind has a file."""

from bosonlab.born.readouts.base import Readout

__all__ = ["Readout"]
