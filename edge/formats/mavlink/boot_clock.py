"""When a message was true, from when it arrived and the sender's time since boot."""

from collections import deque

WINDOW_S = 20.0
"""Long enough to hold a prompt message, and short enough that crystals 100 ppm apart drift 2 ms."""
MAX_DELAY_S = 5.0
"""Real radio logs reach 2 s. A message that seems later than this shows that one of the clocks has jumped."""
REBOOT_STEP_S = 5.0
"""Boot time steps back 1.2 s in real logs with no reboot."""
LEAST_STEP_S = 1e-4
"""Keeps apart, and in order, the messages that arrive in one read."""


class BootClock:
    """Delay is never negative, so the least of (arrival − boot time) lately is the offset between the two clocks.

    It looks only backwards, so a replay gives what the flight gave. The link's least delay stays in, as a constant.
    """

    def __init__(self) -> None:
        self.reboots = 0
        self._boot_s = 0.0
        self._least: deque[tuple[float, float]] = deque()  # (boot_s, offset_s), both rising
        self._latest: dict[int, tuple[int, float]] = {}  # (boot_ms, time_s) of each kind of message

    def time_s(self, kind: int, boot_ms: int, arrival_s: float) -> float:
        """On the clock of `arrival_s`, and later than the last of this `kind` unless that clock itself steps back."""
        earlier_ms, earlier_s = self._latest.get(kind, (0, 0.0))
        if boot_ms == earlier_ms:  # A boot time that stands still, as RosettaDrone's does at 0, says nothing.
            time_s = arrival_s
        else:
            boot_s, least = boot_ms / 1000, self._least
            offset_s = arrival_s - boot_s
            if boot_ms < earlier_ms or (least and offset_s > least[0][1] + MAX_DELAY_S):
                self.reboots += boot_s < self._boot_s - REBOOT_STEP_S
                least.clear()
            while least and least[-1][1] >= offset_s:
                least.pop()
            least.append((boot_s, offset_s))
            while least[0][0] < boot_s - WINDOW_S:
                least.popleft()
            self._boot_s = boot_s
            time_s = boot_s + least[0][1]
        if earlier_s - MAX_DELAY_S < time_s < earlier_s + LEAST_STEP_S:
            time_s = earlier_s + LEAST_STEP_S
        self._latest[kind] = boot_ms, time_s
        return time_s
