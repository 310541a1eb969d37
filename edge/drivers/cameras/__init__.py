"""Cameras, live and recorded."""
