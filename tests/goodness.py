"""A chi-square test, shared by every test of a sampler."""

from collections import Counter

import numpy as np
from scipy import stats


def p_value(rows, probabilities):
    """Chance of counts this far from `probabilities` (tuple -> probability). An impossible row gives 0."""
    counts = Counter(map(tuple, np.asarray(rows).tolist()))
    if any(probabilities.get(row, 0) < 1e-14 for row in counts):
        return 0.0
    expected = len(rows) * np.array(list(probabilities.values()))
    seen = np.array([counts[row] for row in probabilities])
    rare = expected < 5
    expected = np.append(expected[~rare], expected[rare].sum())
    seen = np.append(seen[~rare], seen[rare].sum())
    used = expected > 1e-9
    return stats.chi2.sf(((seen - expected)[used] ** 2 / expected[used]).sum(), used.sum() - 1)
