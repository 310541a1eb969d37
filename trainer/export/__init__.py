"""From a fitted pipeline to a model file."""
