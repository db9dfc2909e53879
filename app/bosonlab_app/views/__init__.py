"""The views, in the order of the menu. A key names a module here, which holds the class of that name."""

# Key -> class, title, Material icon, and what the first screen says of it.
VIEWS = {
    "data": ("Data", "Data", "table_chart", "Upload a table and see how it becomes bits."),
    "towers": ("Towers", "Towers", "layers", "Follow photons to bits, level by level."),
    "train": ("Train", "Train", "model_training", "Watch samples form, then read the score card."),
    "lifts": ("Lifts", "Lifts", "upgrade", "Compare ways to train through a readout."),
    "sample_sizes": ("SampleSizes", "Sample sizes", "functions", "Race Gaussian boson sampling against Monte Carlo."),
    "hardware": ("Hardware", "Hardware", "memory", "Fit a model to a chip, price it and run it."),
}
