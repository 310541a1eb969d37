"""What has just gone wrong, as any thread finds it, for health to report."""

import time

SHOWN_FOR_S = 10.0
"""Long enough to reach a crew whose link is just reconnecting, even if it happened only once."""


class Notices:
    def __init__(self) -> None:
        self._posted: dict[str, tuple[float, str]] = {}

    def post(self, topic: str, detail: str) -> None:
        """It replaces the topic's last one, and lapses unless it is posted again."""
        self._posted[topic] = time.monotonic(), detail

    def current(self) -> dict[str, str]:
        since_s = time.monotonic() - SHOWN_FOR_S
        return {topic: detail for topic, (posted_s, detail) in self._posted.copy().items() if posted_s > since_s}
