"""From a matrix to a chip: a full unitary, and the settings of a rectangular mesh of beam splitters."""

import cmath
import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from bosonlab._threads import serial_blas
from bosonlab.optics.isometries import adjoint, as_isometry, nearest_isometry

if TYPE_CHECKING:
    import pandas as pd

MAX_MODES = 2048

# (j, θ, α) is [[cos θ, −e^(−iα) sin θ], [e^(iα) sin θ, cos θ]] on modes j and j + 1.
_Rotation = tuple[int, float, float]


@dataclass(frozen=True, eq=False, repr=False)
class Mesh:
    """Columns of beam splitters between neighbouring modes, then a phase on every output.

    Splitter i stands in `column[i]` and acts on modes `mode[i]` and `mode[i] + 1` as

        [[e^(iφ) cos θ, −sin θ],
         [e^(iφ) sin θ,  cos θ]]

    which is a phase φ on the first mode, then a coupler that sends sin²θ of the light across.
    """

    column: np.ndarray
    mode: np.ndarray
    theta: np.ndarray
    phi: np.ndarray
    output_phases: np.ndarray

    @property
    def modes(self) -> int:
        return len(self.output_phases)

    @property
    def depth(self) -> int:
        return int(self.column.max(initial=-1)) + 1

    def propagate(self, light: np.ndarray, column: int) -> np.ndarray:
        """Return the amplitudes `light` (modes, photons) after they have crossed one column."""
        here = slice(*np.searchsorted(self.column, [column, column + 1]))
        mode, theta = self.mode[here], self.theta[here, None]
        upper, lower = np.exp(1j * self.phi[here, None]) * light[mode], light[mode + 1]
        light = light.astype(complex)
        light[mode] = np.cos(theta) * upper - np.sin(theta) * lower
        light[mode + 1] = np.sin(theta) * upper + np.cos(theta) * lower
        return light

    def unitary(self) -> np.ndarray:
        """Multiply the settings back into U[out, in]."""
        light = np.eye(self.modes)
        for column in range(self.depth):
            light = self.propagate(light, column)
        return np.exp(1j * self.output_phases)[:, None] * light

    def table(self) -> "pd.DataFrame":
        """Return every setting, in radians, in the order that light meets them."""
        import pandas as pd

        splitters = {"column": self.column, "mode": self.mode, "theta": self.theta, "phi": self.phi}
        phases = {"column": self.depth, "mode": range(self.modes), "theta": np.nan, "phi": self.output_phases}
        parts: dict[str, dict] = {"beam splitter": splitters, "output phase": phases}
        return pd.concat([pd.DataFrame({"element": e, **p}) for e, p in parts.items()], ignore_index=True)

    def __repr__(self) -> str:
        return f"Mesh of {self.modes} modes: {len(self.mode):,} beam splitters in {self.depth} columns"


def complete_unitary(V: ArrayLike) -> np.ndarray:
    """Return a unitary whose first columns are the isometry V. No photon enters the others."""
    V = as_isometry(V)
    modes, photons = V.shape
    if modes > MAX_MODES:
        raise ValueError(
            f"A full unitary is built for at most {MAX_MODES:,} modes, but this circuit has {modes:,}. "
            "Use its isometry, which says all that the photons do."
        )
    with serial_blas():
        if np.abs(adjoint(V) @ V - np.eye(photons)).max() > 1e-13:  # typed in, or in single precision
            V = nearest_isometry(V)
        spare = np.linalg.qr(V, mode="complete").Q[:, photons:]
    return np.ascontiguousarray(np.hstack([V, spare]), complex)


def rectangular_mesh(V: ArrayLike) -> Mesh:
    """Decompose a unitary or an isometry into the mesh of Clements et al. (2016), in O(m³).

    >>> rectangular_mesh(np.fft.fft(np.eye(4)) / 2)
    Mesh of 4 modes: 6 beam splitters in 4 columns
    """
    with serial_blas():
        early, diagonal, late = _eliminate(complete_unitary(V))
    phases, depths, settings = [0.0] * len(diagonal), [0] * len(diagonal), []

    def place(rotations: list[_Rotation]) -> None:
        """Write each rotation as a splitter of the mesh, carrying the left-over phases to the output."""
        for j, theta, alpha in rotations:
            column = max(depths[j], depths[j + 1])
            settings.append((column, j, theta, (phases[j] - phases[j + 1] + alpha) % math.tau))
            depths[j] = depths[j + 1] = column + 1
            phases[j] = (phases[j + 1] - alpha) % math.tau

    place(early)
    phases[:] = (phases + np.angle(diagonal)).tolist()
    place(late)
    column, mode, theta, phi = np.array(settings).reshape(-1, 4).T
    order = np.lexsort((mode, column))
    column, mode = column[order].astype(int), mode[order].astype(int)
    return Mesh(column, mode, theta[order], phi[order], np.mod(phases, math.tau))


def _eliminate(U: np.ndarray) -> tuple[list[_Rotation], np.ndarray, list[_Rotation]]:
    """Zero U below its diagonal. Return what light meets in turn: rotations, a diagonal, rotations."""
    from scipy.linalg.lapack import zrot

    m, flat = len(U), U.ravel()
    early, late = [], []

    def rotate(keep: int, clear: int, first: int, second: int, stride: int) -> tuple[float, float]:
        """Mix the two lines that start at `first` and `second`, moving entry `clear` into entry `keep`."""
        x, y = flat.item(keep), flat.item(clear)
        theta, alpha = math.atan2(abs(y), abs(x)), cmath.phase(y) - cmath.phase(x) if y else 0.0
        sine = cmath.rect(math.sin(theta), -alpha)
        zrot(flat, flat, math.cos(theta), sine, m, first, stride, second, stride, True, True)
        return theta, alpha

    for band in range(1, m):
        for step in range(band):
            if band % 2:  # mix two columns: a splitter on the input side
                row, j = m - 1 - step, band - 1 - step
                theta, alpha = rotate(row * m + j + 1, row * m + j, j + 1, j, m)
                early.append((j, theta, alpha))
            else:  # mix two rows: a splitter on the output side
                j = m - 1 - band + step
                late.append((j, *rotate(j * m + step, (j + 1) * m + step, j * m, (j + 1) * m, 1)))
    return early, U.diagonal(), late[::-1]
