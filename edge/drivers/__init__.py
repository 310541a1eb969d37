"""Cameras and telemetry sources, live and recorded."""
