"""The one orchard that the link's thread and the page's requests share, and how they wait for each other's changes."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ground.survey.intake import open_results
from ground.survey.orchard import Orchard
from ground.survey.store import Store


class Desk:
    def __init__(self, store: Store) -> None:
        self._orchard = Orchard(store)
        self._turn = threading.Condition()
        self.revision = 0

    @contextmanager
    def reading(self, seen: int | None = None, patience_s: float = 0.0) -> Iterator[Orchard]:
        """Given the revision last `seen`, first waits a while for another."""
        with self._turn:
            self._turn.wait_for(lambda: self.revision != seen, patience_s)
            yield self._orchard

    @contextmanager
    def editing(self) -> Iterator[Orchard]:
        with self._turn:
            store = self._orchard.store
            try:
                yield self._orchard
                store.commit()
            except sqlite3.Error:  # A full disk, most likely. Show only what the store really holds.
                store.roll_back()
                self._orchard = Orchard(store)
                raise
            finally:
                self.revision += 1
                self._turn.notify_all()

    def open_results(self, folder: Path) -> None:
        with self.editing() as orchard:
            open_results(orchard, folder)
