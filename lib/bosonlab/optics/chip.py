"""What training needs to know about a photonic device."""

from dataclasses import dataclass

from bosonlab import _checks
from bosonlab.optics.noise import Noise


@dataclass(frozen=True)
class Chip:
    """A device's limits and noise. A figure that the device does not report is None: unknown, not perfect.

    `detectors` is "click" (light or no light) or "number" (photons are counted). `clock` is in pulses a second.
    """

    modes: int = 24
    photons: int = 12
    detectors: str = "click"
    transmittance: float | None = None
    indistinguishability: float | None = None
    clock: float | None = None
    min_modes: int = 1
    min_photons: int = 1

    def __post_init__(self) -> None:
        for name in ("modes", "photons", "min_modes", "min_photons"):
            object.__setattr__(self, name, _checks.whole(name, getattr(self, name), 1))
        _checks.choice("detectors", self.detectors, ["click", "number"])
        if self.clock is not None:
            _checks.number("clock", self.clock, 0, float("inf"), strict=True)
        if self.noise.transmittance == 0:
            raise ValueError("transmittance must be above 0, or no photon ever arrives.")

    @property
    def noise(self) -> Noise:
        """The noise that is known, for simulation. Check the fields for None before quoting it."""
        figures = (self.transmittance, self.indistinguishability)
        return Noise(*(1.0 if figure is None else figure for figure in figures))
