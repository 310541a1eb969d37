"""Flights made straight from records, with each tree's true number known."""

import secrets
from dataclasses import dataclass

import cv2
import numpy as np
from msgspec.structs import replace

from edge.formats.results import write_results
from edge.link.publisher import Publisher
from edge.pipeline.ground_grid import Grid
from edge.records.flight import Preview
from edge.records.survey import Evidence, Footprint, Mosaic, Summary, Tree
from ground.survey.edits import give_verdict
from ground.survey.intake import Intake
from ground.survey.records import Verdict

GRID = Grid(-33.9, 18.9)
ALONG = np.exp(1j * np.radians(15))
NM = np.arange(450, 950, 4.0)
START_S = 1_790_000_000.0
MONTH_S = 30 * 86_400
FRAME_M = 17.0


def degrees(place):
    return GRID.to_degrees(float(place.real), float(place.imag))


def leaf(sick, rng):
    red_edge = 0.05 + 0.4 / (1 + np.exp((718 - 14 * sick - NM) / 10))
    green = (0.05 + 0.05 * sick) * np.exp(-(((NM - 550 - 20 * sick) / (30 + 25 * sick)) ** 2))
    return ((red_edge + green) * rng.normal(1, 0.04)).astype(np.float32)


class Grove:
    """Rows run about east, 4 m apart, with trees 2 m apart. `uniform` takes away all that tells trees apart."""

    def __init__(self, rows=6, trees=20, seed=0, *, uniform=False, gaps=0.04):
        rng = np.random.default_rng(seed)
        self.rows, self.trees = rows, trees
        self.numbers = [(row, tree) for row in range(1, rows + 1) for tree in range(1, trees + 1)]
        self.place, self.crown_m2, self.sick = {}, {}, set()
        for row, tree in self.numbers:
            step = 0 if uniform else complex(*rng.normal(0, 0.08, 2))
            self.place[row, tree] = ALONG * complex(2 * (tree - 1), 4 * (row - 1)) + step
            gap = not uniform and 1 < tree < trees and rng.random() < gaps
            self.crown_m2[row, tree] = 0.0 if gap else 2.4 if uniform else float(2.4 * rng.lognormal(0, 0.2))
            if not gap and rng.random() < 0.12:
                self.sick.add((row, tree))

    def fly(self, seed=0, *, bias=0j, turn_deg=0.0, rows=None, trees=None, time_s=START_S, error_m=3.0, edges=True):
        """A sortie over `rows` and `trees` (first, last). Without `edges`, its footprints tell nothing."""
        rng = np.random.default_rng(1000 + seed)
        whole = edges and rows is None and trees is None
        (low, high), (first, last) = rows or (1, self.rows), trees or (1, self.trees)
        seen = [(row, tree) for row, tree in self.numbers if low <= row <= high and first <= tree <= last]
        centre = np.mean([self.place[number] for number in seen])

        def mapped(place):
            return degrees(centre + (place - centre) * np.exp(1j * np.radians(turn_deg)) + bias)

        records, truth = [], {}
        for id_, number in zip(rng.permutation(len(seen)).tolist(), seen, strict=True):
            lat, lon = mapped(self.place[number] + complex(*rng.normal(0, 0.08, 2)))
            sick, crown_m2 = number in self.sick, self.crown_m2[number] * float(rng.lognormal(0, 0.1))
            truth[id_] = number
            records.append(Tree(
                id=id_, lat=lat, lon=lon, status="suspect" if sick else "healthy" if crown_m2 else "missing",
                row=number[0] - low + 1, tree=number[1] - first + 1, numbering="final" if whole else "provisional",
                probability=0.9 if sick else 0.1, affected_fraction=0.5 * sick, crown_m2=crown_m2,
                views=5, error_m=error_m,
            ))  # fmt: skip
        # A sortie that stops short of an edge has its frames end where its trees do.
        across = 4 * (low - 1) + (0 if low == 1 else 5), 4 * (high - 1) - (0 if high == self.rows else 5)
        along = 2 * (first - 1) + (0 if first == 1 else 5), 2 * (last - 1) - (0 if last == self.trees else 5)
        footprints = []
        for lane, y in enumerate(np.linspace(*across, (high - low) // 2 + 2) if edges else ()):
            for x in np.linspace(*along, (last - first) // 2 + 2)[:: -1 if lane % 2 else 1]:
                middle = ALONG * complex(x, y)
                corners = tuple(mapped(middle + ALONG * FRAME_M / 2 * k) for k in (1 + 1j, 1 - 1j, -1 - 1j, -1 + 1j))
                lat, lon = mapped(middle)
                footprints.append(Footprint(
                    frame=str(len(footprints)), time_s=time_s + len(footprints), lat=lat, lon=lon, height_m=50.0,
                    heading_deg=75.0 + 180 * (lane % 2), corners=corners,
                ))  # fmt: skip
        return Sortie(f"{rng.integers(2**62):032x}", records, footprints, truth, time_s)


@dataclass
class Sortie:
    key: str
    trees: list
    footprints: list
    truth: dict
    time_s: float
    summary = Summary(method="Judged by the red edge.", finished=True)

    def id_of(self, number):
        return next(id_ for id_, true in self.truth.items() if true == number)

    def evidence(self):
        rng, found = np.random.default_rng(0), []
        for tree in (tree for tree in self.trees if tree.status != "missing"):
            sick = tree.status == "suspect"
            spectrum = leaf(sick, rng)
            patch = (spectrum * rng.normal(1, 0.02, (9, 9, len(NM)))).astype(np.float32)
            picture = cv2.circle(
                np.full((48, 48, 3), (90, 120, 140), np.uint8), (24, 24), 16, (40, 130, 50 + 80 * sick), -1
            )
            found.append(Evidence(tree.id, NM, spectrum, patch, 0.35, cv2.imencode(".jpg", picture)[1].tobytes()))
        return found

    def mosaic(self):
        """Blue ground, with a red spot on each suspect."""
        lat, lon = np.array([(tree.lat, tree.lon) for tree in self.trees]).T
        south, west, north, east = lat.min() - 5e-5, lon.min() - 5e-5, lat.max() + 5e-5, lon.max() + 5e-5
        image = np.full((300, 400, 4), (200, 0, 0, 255), np.uint8)
        for tree in (tree for tree in self.trees if tree.status == "suspect"):
            spot = int(400 * (tree.lon - west) / (east - west)), int(300 * (north - tree.lat) / (north - south))
            cv2.circle(image, spot, 4, (0, 0, 200, 255), -1)
        return Mosaic(image, float(south), float(west), float(north), float(east))

    def write(self, folder):
        with Publisher() as publisher:
            publisher.begin(folder, folder.name)
            publisher.publish([*self.footprints, *self.trees, self.summary])
        write_results(folder, self.trees, self.evidence(), self.summary, self.mosaic(), None)
        return folder

    def arrive(self, orchard, *, previews=False, end=True, name=None):
        """As if over the link."""
        intake = Intake(orchard, orchard.flight(self.key, name or self.key, self.time_s))
        intake.take([replace(self.summary, finished=end), *self.footprints, *self.trees])
        intake.take(map(Preview.of, self.evidence() if previews else ()))
        if end:
            intake.end()
        return intake.flight


def tree_at(block, number):
    return next(tree for tree in block.trees.values() if tree.number == number)


def judge(orchard, tree, finding, cause="", note="", age_s=0.0):
    verdict = Verdict(
        key=secrets.token_hex(8), flight=tree.flight, sighting=tree.sighting, finding=finding, cause=cause, note=note,
        number=tree.number,
    )  # fmt: skip
    give_verdict(orchard, verdict, age_s)
    return verdict
