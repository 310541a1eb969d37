"""Telemetry sources: a live MAVLink link, and a recorded log."""
