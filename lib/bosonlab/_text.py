"""Figures in words."""

_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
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


def readable(number: float) -> str:
    """Write a number for reading: thousands apart, four digits in a fraction, and a true power of ten.

    >>> readable(25445.0), readable(-0.012346), readable(5.036e23)
    ('25,445', '−0.01235', '5.04×10²³')
    """
    if 1000 <= abs(number) < 1e9:
        return f"{number:,.0f}".replace("-", "−")
    return with_power(f"{number:z.4g}" if 1e-4 <= abs(number) < 1000 else f"{number:z.3g}").replace("-", "−")


def with_power(text: str) -> str:
    """Turn a number such as 5e+07 into 5×10⁷."""
    digits, _, power = text.partition("e")
    return f"{digits}×10{str(int(power)).translate(_RAISED)}" if power else text
