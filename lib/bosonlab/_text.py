"""Figures in words."""

_UNITS = {"years": 3.156e7, "days": 86400, "hours": 3600, "minutes": 60, "seconds": 1}


def duration(seconds: float) -> str:
    """Write a time in the unit that suits it.

    >>> duration(0.0123), duration(90), duration(1e4)
    ('12 ms', '90 seconds', '2.78 hours')
    """
    for unit, length in _UNITS.items():
        if seconds >= 2 * length:
            return f"{seconds / length:.3g} {unit}"
    return f"{float(f'{1000 * seconds:.2g}'):g} ms"
