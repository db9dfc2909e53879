"""Photons in linear interferometers: permanents, parities, sampling, noise and chips."""
