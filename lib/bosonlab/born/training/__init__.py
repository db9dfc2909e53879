"""Training. `fit` runs a `Trainer`, which follows one `Strategy`: a given readout, or a design from the data."""
