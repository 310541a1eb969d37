"""From the labels that people typed to classes, and what each class means for an alert."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from difflib import get_close_matches

import numpy as np

from edge.arrays import Ints, Mask
from edge.errors import InputError
from edge.formats.cells import plain

MAX_CLASSES = 50
"""More distinct labels than this are names or measurements, not classes."""

ONE_LETTER_OFF = 0.85
"""difflib's likeness of seven letters to the same with one changed is 6/7."""


@dataclass(frozen=True)
class Roles:
    classes: tuple[str, ...]
    """In lower case and alphabetical order."""
    healthy: str | None
    alert_classes: tuple[str, ...]

    @property
    def alerts(self) -> Mask:
        """(classes,) True for each class that raises an alert."""
        return np.array([name in self.alert_classes for name in self.classes])

    def encode(self, labels: Iterable[str]) -> Ints:
        """(n,) each label's place in `classes`."""
        places = {name: place for place, name in enumerate(self.classes)}
        return np.array([places[plain(str(label))] for label in labels])


def choose_roles(
    labels: Iterable[str], healthy: str | None, ignore: Sequence[str], no_alerts: bool, source: object
) -> Roles:
    """Every class raises an alert but the healthy one and those ignored, which are still learnt."""
    classes = tuple(sorted({plain(str(label)) for label in set(labels)}))
    if len(classes) < 2:
        raise InputError(source, f"its labels hold one class only ({listed(classes)})", "add examples of another")
    if len(classes) > MAX_CLASSES:
        cause = f"it has {len(classes)} different labels ({listed(classes)}), and the limit is {MAX_CLASSES}"
        raise InputError(source, cause, "name the column of classes with --label")
    for name in (*ignore, *([healthy] if healthy else [])):
        if plain(name) not in classes:
            raise InputError(source, f"no label is {name!r}", f"choose among {listed(classes, MAX_CLASSES)}")
    sound = plain(healthy or "healthy")
    if no_alerts:
        return Roles(classes, sound if sound in classes else None, ())
    if sound not in classes:
        cause = f"no class is called healthy (the labels are {listed(classes, MAX_CLASSES)})"
        raise InputError(source, cause, "name the healthy one with --healthy, or pass --no-alerts")
    alerting = tuple(name for name in classes if name not in {sound, *map(plain, ignore)})
    if not alerting:
        raise InputError(source, "every class is healthy or ignored", "ignore fewer, or pass --no-alerts")
    as_long = [name for name in alerting if abs(len(name) - len("healthy")) < 2]  # "unhealthy" is no slip.
    for slip in get_close_matches("healthy", as_long, cutoff=ONE_LETTER_OFF):
        cause = f"the label {slip!r} looks like healthy mistyped, and would raise alerts"
        raise InputError(source, cause, "correct it, or name it with --ignore")
    return Roles(classes, sound, alerting)


def listed(items: Sequence[object], most: int = 8) -> str:
    """A few items for a message, with any control characters spelt out."""
    shown = [text if text.isprintable() else repr(text) for text in (str(item)[:60] for item in items[:most])]
    return ", ".join(shown) + (f" and {len(items) - most} more" if len(items) > most else "")
