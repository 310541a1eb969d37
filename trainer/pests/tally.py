"""Counting a batch of photos, and adding the counts to a block's folder."""

import datetime
import os
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
from msgspec import Struct

from edge.arrays import Image
from edge.errors import InputError
from trainer.pests.counting.bodies import Body
from trainer.pests.counting.insects import SHORTEST, Catch, catch_on
from trainer.pests.counting.photo import SUFFIXES, Photo, read_photo
from trainer.pests.logbook import Logbook

COUNTED, PASSED_OVER, TRAP = (255, 0, 200), (120, 120, 120), (0, 150, 255)
"""Red, green and blue: colours that no trap or insect has."""


class Tally(Struct, frozen=True, kw_only=True):
    """One photo's result, as `--json` prints it."""

    photo: str
    count: int | None = None
    density: float | None = None
    date: datetime.date | None = None
    others: int | None = None
    """With a model: the insects that are not its target."""
    heaped: bool = False
    picture: str | None = None
    error: str | None = None

    def __str__(self) -> str:
        others = "" if self.others is None else f" and {self.others} others"
        line = f"{self.photo}: {self.count} insects{others}, density {self.density:.3g}, {self.date or 'no date'}"
        return f"{line}. They are heaped, so the count may be too low: spread them out." if self.heaped else line


@dataclass(frozen=True)
class Counting:
    seasonal_factor: float
    """The study gives no formula, so density here is this times the share of the trap that insects cover."""
    shortest: float = SHORTEST
    date: datetime.date | None = None
    """In place of the photos' own."""
    pick: Callable[[Photo, Catch], list[Body]] | None = None
    """Chooses the target pest from a catch."""

    def __post_init__(self) -> None:
        if not 0 < self.seasonal_factor <= 1000:
            raise InputError("--seasonal-factor", "it is not above 0 and at most 1000", "the study's is 0.25")
        if not 0.003 <= self.shortest <= 0.3:
            raise InputError("--shortest", "it is not from 0.3 to 30", "for smaller insects, photograph from closer")


def photos_in(paths: Sequence[Path]) -> list[Path]:
    """A folder stands for the photos in it."""
    photos = []
    for path in paths:
        found = sorted(each for each in path.iterdir() if _is_photo(each)) if path.is_dir() else [path]
        if not found:
            raise InputError(path, "it holds no photos", "name the photos, or the folder that they are in")
        photos += found
    return list({photo.resolve(): photo for photo in photos}.values())


def count_photos(
    paths: Sequence[Path], how: Counting, logbook: Logbook | None, advance: Callable[[int, int], None]
) -> list[Tally]:
    """A photo that fails has its `error`, and the rest go on."""
    tallies = []
    try:
        for path, name in zip(paths, _names(paths), strict=True):
            try:
                tallies.append(_count(path, name, how, logbook))
            except InputError as error:
                tallies.append(Tally(photo=str(path), error=str(error)))
            advance(len(tallies), len(paths))
    finally:
        if logbook:
            logbook.save()
    return tallies


def outlined(rgb: Image, catch: Catch, counted: list[Body]) -> Image:
    picture = rgb.copy()
    cv2.drawContours(picture, cv2.findContours(catch.floor, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0], -1, TRAP, 2)
    cv2.polylines(picture, [body.outline for body in catch.insects], True, PASSED_OVER, 1)
    cv2.polylines(picture, [body.outline for body in counted], True, COUNTED, 1 + (len(counted) < 50), cv2.LINE_AA)
    cv2.putText(picture, str(len(counted)), (20, 70), cv2.FONT_HERSHEY_SIMPLEX, 2, COUNTED, 3, cv2.LINE_AA)
    return picture


def _count(path: Path, name: str, how: Counting, logbook: Logbook | None) -> Tally:
    photo = read_photo(path)
    catch = catch_on(photo, path, how.shortest)
    counted = how.pick(photo, catch) if how.pick else catch.insects
    density = float(f"{how.seasonal_factor * sum(body.area for body in counted) / catch.trap_px**2:.4g}")
    date = how.date or photo.date
    picture = (
        str(logbook.add(name, date, len(counted), density, outlined(photo.rgb, catch, counted))) if logbook else None
    )
    others = len(catch.insects) - len(counted) if how.pick else None
    return Tally(
        photo=str(path),
        count=len(counted),
        density=density,
        date=date,
        others=others,
        heaped=catch.heaped,
        picture=picture,
    )


def _is_photo(path: Path) -> bool:
    return path.suffix.lower() in SUFFIXES and not path.name.startswith(".")


def _names(paths: Sequence[Path]) -> list[str]:
    """File names; with their folders, where two photos share one."""
    uses = Counter(path.name for path in paths)
    shared = [path.resolve() for path in paths if uses[path.name] > 1]
    root = os.path.commonpath(shared) if shared else ""
    return [path.resolve().relative_to(root).as_posix() if uses[path.name] > 1 else path.name for path in paths]
