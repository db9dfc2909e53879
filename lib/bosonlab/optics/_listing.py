"""Kernels that go through all outcomes in order. Neighbouring photons are `gap` or more modes apart: 0 or 1."""

import numpy as np

from bosonlab._threads import Array, kernel


@kernel
def fill_outcomes(modes: int, gap: int, out: Array) -> None:
    """Write the outcomes in lexicographic order."""
    photons = out.shape[1]
    for row in range(len(out)):
        moved = photons - 1 if row else 0
        while row and out[row - 1, moved] == modes - 1 - gap * (photons - 1 - moved):
            moved -= 1
        mode = out[row - 1, moved] + 1 if row else 0
        for photon in range(photons):
            out[row, photon] = out[row - 1, photon] if photon < moved else mode + gap * (photon - moved)


@kernel
def add_photon(column: Array, outcomes: Array, later: Array, smaller: Array, out: Array) -> None:
    """Expand each outcome's permanent along a last `column`, given the `smaller` ones of one photon fewer.

    later[r, j] counts the outcomes of r photons with all in modes above j, so their sum ranks an outcome.
    """
    photons = outcomes.shape[1]
    for row in range(len(outcomes)):
        place, total = len(smaller) - 1, column[0] * 0
        for photon in range(photons):
            place -= later[photons - photon, np.uint64(outcomes[row, photon])]
        for photon in range(photons):
            mode = np.uint64(outcomes[row, photon])
            place += later[photons - photon, mode]
            total += column[mode] * smaller[np.uint64(place)]
            place -= later[photons - photon - 1, mode]
        out[row] = total


@kernel
def divide_by_repeats(outcomes: Array, weights: Array) -> None:
    """Divide each sorted outcome's weight by Π n_j!."""
    for row in range(len(outcomes)):
        run = orders = 1.0
        for photon in range(1, outcomes.shape[1]):
            run = run + 1 if outcomes[row, photon] == outcomes[row, photon - 1] else 1.0
            orders *= run
        weights[row] /= orders
