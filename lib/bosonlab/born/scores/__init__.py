"""Scores: a model on held-out rows, beside its classical rivals."""
