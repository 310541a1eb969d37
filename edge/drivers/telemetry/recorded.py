"""Telemetry from a log."""

from pathlib import Path

from edge.formats.telemetry_log import read_log
from edge.records.telemetry import Sample


class RecordedTelemetry:
    """Hands over the whole log at the first poll."""

    def __init__(self, path: Path) -> None:
        self._samples = read_log(path)

    def poll(self) -> list[Sample]:
        samples, self._samples = self._samples, []
        return samples

    def close(self) -> None:
        """The file was closed once it was read."""
