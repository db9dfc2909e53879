"""Whether a tile can run on a chip, and how many shots a sample then takes.

A *shot* is a pulse in which at least one detector fires, and is what providers bill.
A *sample* is a shot that the tile keeps: all k photons arrive, in k different modes if it drops collisions.
"""

import math
from dataclasses import replace

from bosonlab.born.model import Model
from bosonlab.born.tile import Tile
from bosonlab.optics.chip import Chip
from bosonlab.optics.noise import Noise
from bosonlab.optics.outcomes import colliding_pairs

REFIT = "Train for this device with bl.fit(data, device=device)."


def require_fit(model: Model, chip: Chip) -> None:
    """Refuse a model that is too large for `chip`, or whose output its detectors would change."""
    for number, tile in enumerate(model.tiles):
        name = f"Tile {number} of the model" if len(model.tiles) > 1 else "The model"
        if tile.modes > chip.modes or not chip.min_photons <= tile.photons <= chip.photons:
            raise ValueError(
                f"{name} has {tile.modes:,} modes and {tile.photons} photon{'s' * (tile.photons > 1)}, "
                "but the device takes up to "
                f"{chip.modes} modes and {chip.min_photons} to {chip.photons} photons. {REFIT}"
            )
        if tile.keeps == "all" and tile.noise.transmittance < 1:
            raise ValueError(
                f"{name} was trained to use shots with lost photons, but a device returns only those in "
                f"which every photon arrives, which would change its output. {REFIT}"
            )
        if tile.keeps == "all" and chip.detectors == "click" and colliding_pairs(tile.isometry) > 1e-9:
            raise ValueError(
                f"{name} uses shots in which photons share a mode. Click detectors cannot tell those from "
                f"shots with a lost photon, and dropping them would change its output. {REFIT}"
            )


def lossless(tile: Tile, chip: Chip) -> Tile:
    """Return `tile` with the chip's distinguishability. Loss makes samples rare but does not change them."""
    noise = Noise(indistinguishability=chip.noise.indistinguishability)
    return tile if tile.noise == noise else replace(tile, noise=noise)


def firing_share(photons: int, transmittance: float) -> float:
    """Return the share of pulses that are shots, 1 − (1 − η)^k."""
    return 1.0 if transmittance == 1 else -math.expm1(photons * math.log1p(-transmittance))


def kept_share(tile: Tile, chip: Chip) -> float:
    """Return the share of shots that are samples, for a tile that is already `lossless`."""
    transmittance = chip.noise.transmittance
    arriving = transmittance**tile.photons / firing_share(tile.photons, transmittance)
    return min(arriving * float(tile.acceptance.value), 1.0)
