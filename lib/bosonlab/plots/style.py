"""One visual language for notebooks and dashboard."""

# Okabe and Ito's palette, which colour-blind readers can tell apart on light and dark grounds.
BLUE, ORANGE, GREEN, PINK, SKY, RED, YELLOW, GREY = PALETTE = (
    "#0072B2",
    "#E69F00",
    "#009E73",
    "#CC79A7",
    "#56B4E9",
    "#D55E00",
    "#C9B800",
    "#8C8C8C",
)

# A method has the same colour in every figure.
COLOURS = {
    "model": BLUE,
    "classical twin": ORANGE,
    "Chow–Liu": GREEN,
    "RBM": PINK,
    "independent bits": RED,
    "training rows": GREY,
    "data": GREY,
    "device": SKY,
    "parity": BLUE,
    "deterministic": SKY,
    "stochastic": PINK,
    "guided": YELLOW,
    "gbs-i": BLUE,
    "gbs-p": BLUE,
    "mc": RED,
    "radial": GREEN,
    "qmc": PINK,
}
