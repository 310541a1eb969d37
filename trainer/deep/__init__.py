"""Patch models: a CNN that classifies, and a hash network that finds look-alikes. The only code that needs torch."""
