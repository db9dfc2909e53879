"""The colours of every figure, and of the dashboard."""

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

INK = "#7A828C"  # text and guide lines: legible on white and on near-black
DARK = "#1B1F24"  # text on opaque, pale cells
SHADES = ["#0072B214", "#0072B250", "#0072B290", "#0072B2C8", "#0072B2"]  # from nothing to much
SIGNED = [f"{RED}{alpha:02X}" for alpha in range(255, 0, -25)]  # from -1, through clear, to +1
SIGNED += [f"{BLUE}{alpha:02X}" for alpha in range(5, 256, 25)]
