"""One sortie, as the station holds it."""

import hashlib
import heapq
from dataclasses import dataclass, field

from edge.records.survey import Footprint
from ground.survey.records import FlightRecord, Sighting, Verdict

SPOT_CHECKS = 10  # Ten minutes' work a sortie, and healthy examples enough to train on.


@dataclass(eq=False)
class Flight:
    record: FlightRecord
    sightings: dict[int, Sighting] = field(default_factory=dict)
    """By the aircraft's id, as are the verdicts and the spot checks."""
    verdicts: dict[int, list[Verdict]] = field(default_factory=dict)
    spot_checks: set[int] = field(default_factory=set)
    footprints: dict[str, Footprint] = field(default_factory=dict)
    searched_with: int = 0
    """How many trees it had when its place among the blocks was last looked for."""

    @property
    def key(self) -> str:
        return self.record.key

    def mapped(self) -> list[Sighting]:
        return [seen for seen in self.sightings.values() if seen.record.status != "retracted"]

    def saw_whole_block(self) -> bool:
        """The aircraft calls numbers final only when it has seen the block's edges."""
        return self.record.over and any(seen.record.numbering == "final" for seen in self.mapped())

    def is_cut_short(self) -> bool:
        """The finished summary follows the last tree over the link."""
        return self.record.over and not (self.record.summary and self.record.summary.finished)

    def on_block(self, lat: float, lon: float) -> tuple[float, float]:
        if not self.record.placing:
            return lat, lon
        lat, lon = self.record.placing.move(lat, lon)
        return round(lat, 8), round(lon, 8)  # To a millimetre.

    def draw_spot_checks(self) -> None:
        """Unflagged trees, drawn by lot so that they measure misses fairly, and the same at every drawing."""
        healthy = (id_ for id_, seen in self.sightings.items() if seen.record.status == "healthy")
        lots = ((hashlib.sha256(f"{self.key} {id_}".encode()).digest(), id_) for id_ in healthy)
        self.spot_checks = {id_ for _, id_ in heapq.nsmallest(SPOT_CHECKS, lots)} if self.record.over else set()
