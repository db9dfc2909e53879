"""Born machines: boson samplers trained on tables."""
