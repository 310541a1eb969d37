"""Cutting labelled spectra or patches out of cubes, or out of a flight's results."""
