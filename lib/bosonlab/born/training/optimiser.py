"""Adam on isometries."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from bosonlab.optics.isometries import adjoint, gram, nearest_isometry, times

_MOMENTUM, _MEMORY = 0.9, 0.99


class Adam:
    """Project each gradient, step with one second moment per matrix, and retract by the polar factor.

    Matrices of one shape move together as a stack. A step at rate r moves each column by about r.
    """

    def __init__(self, isometries: Sequence[np.ndarray]) -> None:
        groups = defaultdict(list)
        for index, V in enumerate(isometries):
            groups[V.shape].append(index)
        self.groups = list(groups.values())
        self.stacks = [np.stack([isometries[index] for index in group]) for group in self.groups]
        self.means = [np.zeros_like(stack) for stack in self.stacks]
        self.squares = [np.zeros(len(stack)) for stack in self.stacks]
        self.isometries, self.steps = list(isometries), 0

    def step(self, gradients: Sequence[np.ndarray], rate: float) -> None:
        self.steps += 1
        isometries = list(self.isometries)
        for at, group in enumerate(self.groups):
            V, mean, squares = self.stacks[at], self.means[at], self.squares[at]
            G = np.stack([gradients[index] for index in group], dtype=V.dtype)
            overlap = gram(V, G)
            G -= times(V, (overlap + adjoint(overlap)) / 2)
            flat = G.view(G.real.dtype).reshape(len(G), -1)
            squares *= _MEMORY
            squares += np.vecdot(flat, flat) * (1 - _MEMORY) / V.shape[2]
            mean *= _MOMENTUM
            mean += G
            lengths = np.sqrt(squares / (1 - _MEMORY**self.steps)) + 1e-12
            scales = -rate * (1 - _MOMENTUM) / (1 - _MOMENTUM**self.steps) / lengths
            np.multiply(mean, scales.astype(flat.dtype)[:, None, None], out=G)
            G += V
            self.stacks[at] = nearest_isometry(G)
            for index, matrix in zip(group, self.stacks[at], strict=True):
                isometries[index] = matrix
        self.isometries = isometries
