"""Parting insects that touch: a clump is explained by the fewest ovals that are as slender as insects.

Where two bodies meet, the outline has a notch, so cuts start at notches. Cutting goes on to the end, and a cut is kept
only if its pieces fit such ovals clearly better than the whole does. The halves of a beetle are too stubby for that,
so it stays whole. All lengths are relative to the clump's own.
"""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from edge.arrays import Array
from trainer.pests.counting.bodies import Body

NOTCH = 0.4
"""The least depth of a notch, as a share of the clump's thickness times the usual roughness."""
PRICE_OF_SMALLEST = 0.8
PRICE_OF_USUAL = 0.45
"""A cut must lessen the misfit by these multiples of the usual misfit of the smallest piece and of the usual one."""
PLAINLY_ONE = 1.2
"""An oval within this multiple of the usual roughness is one insect."""
PLAINLY_MORE = 1.6
"""What has this multiple of both the usual area and the usual misfit is cut whatever the price."""
ENOUGH_TO_JUDGE = 8
ENOUGH_FOR_SIZE = 20
MOST_CONTACT = 0.36
"""Two ovals touch along less than this share of either's outline. More is a shaving off one of them."""
CUTS_TRIED = 6
MOST_NOTCHES = 40
MOST_CUTS_DEEP = 60


@dataclass(frozen=True)
class Build:
    """What one insect looks like. The defaults allow for anything from a plump beetle on its side to a psyllid."""

    slenderness: tuple[float, float] = (2.0, 3.4)
    roughness: float = 0.16
    """Its misfit to an ellipse, as a share of its area."""
    area: float = math.inf
    """The median, where a catch is large enough to tell."""


def usual_build(trunks: list[Body]) -> Build:
    """From the more oval half of a catch, which lies alone. Specks have little say."""
    speck = np.quantile([trunk.area for trunk in trunks] or [0], 0.8) / 4
    sizeable = [trunk for trunk in trunks if trunk.area > speck]
    if len(sizeable) < ENOUGH_TO_JUDGE:
        return Build()
    roughness = np.array([trunk.roughness for trunk in sizeable])
    usual = min(float(np.median(roughness)), Build.roughness)
    lone = [trunk.slenderness for trunk, rough in zip(sizeable, roughness, strict=True) if rough <= usual]
    if len(lone) < ENOUGH_TO_JUDGE / 2:
        return Build()
    plump, slender = np.quantile(lone, [0.25, 0.9])
    area = float(np.median([trunk.area for trunk in sizeable])) if len(sizeable) >= ENOUGH_FOR_SIZE else math.inf
    return Build(
        (min(float(plump), 1.1 * Build.slenderness[0]), max(float(slender), Build.slenderness[1])),
        max(usual, 0.04),
        area,
    )


def part(body: Body, build: Build, least_area: float, cuts_left: int = MOST_CUTS_DEEP) -> list[Body]:
    misfit = body.misfit(build.slenderness)
    if not cuts_left or misfit < PLAINLY_ONE * build.roughness * body.area:
        return [body]
    least = max(least_area, build.area / 4 if build.area < math.inf else 0)
    options = [body.cut(*cut) for cut in _cuts(body, build.roughness)]
    options = [
        halves for halves in options if min(half.area for half in halves) >= least and not _is_shaving(body, halves)
    ]
    if not options:
        return [body]
    best = min(options, key=lambda halves: sum(half.misfit(build.slenderness) for half in halves))
    pieces = [piece for half in best for piece in part(half, build, least_area, cuts_left - 1)]
    areas = np.array([piece.area for piece in pieces])
    usual = areas @ areas / areas.sum()  # The piece that the average pixel lies in.
    price = (len(pieces) - 1) * build.roughness * (PRICE_OF_SMALLEST * areas.min() + PRICE_OF_USUAL * usual)
    if min(body.area / build.area, misfit / body.area / build.roughness) > PLAINLY_MORE:
        return pieces
    return pieces if misfit - sum(piece.misfit(build.slenderness) for piece in pieces) > price else [body]


def _is_shaving(body: Body, halves: tuple[Body, Body]) -> bool:
    shorter, longer = sorted(len(half.outline) for half in halves)
    return (shorter + longer - len(body.outline)) / 2 > MOST_CONTACT * shorter


def _cuts(body: Body, roughness: float) -> list[tuple[int, int]]:
    """Pairs of places on the outline: from notch to facing notch, and straight across from a notch, shortest first."""
    points = body.points
    notches, inward = _notches(body, max(NOTCH * roughness * 3 * body.area / len(points), 1.0))
    steps = points - points[notches, None]
    aim = (steps * inward.conj()[:, None]).real / np.maximum(np.abs(steps), 1)  # The cosine of the way off course.
    cost = np.where(aim > 0.3, np.abs(steps) / np.maximum(aim, 0.3), np.inf)
    facing = (cost[:, notches] + cost[:, notches].T) / 2
    ranked = [
        (facing[one, other], notches[one], notches[other]) for one, other in np.argwhere(np.triu(facing < np.inf))
    ]
    for notch, across in zip(notches, np.where(aim > 0.95, cost, np.inf), strict=True):
        if across.min() < np.inf:
            ranked.append((2 * across.min(), notch, across.argmin()))
    cuts = []
    for _, start, end in sorted(ranked)[: 4 * CUTS_TRIED]:
        between = (points[start] + share * (points[end] - points[start]) for share in (0.2, 0.5, 0.8))
        if all(cv2.pointPolygonTest(body.outline, (at.real, at.imag), False) >= 0 for at in between):
            cuts.append((int(start), int(end)))
    return cuts[:CUTS_TRIED]


def _notches(body: Body, least_depth: float) -> tuple[Array, Array]:
    """The places where the outline turns inward, and the way that each points, as a complex number."""
    corners = Body(cv2.approxPolyDP(body.outline, least_depth, True)).points
    leaving = np.exp(1j * np.angle(np.diff(corners, append=corners[0])))
    arriving = np.roll(leaving, 1)
    turn = np.angle(leaving * arriving.conj())
    sharpest = np.argsort(-turn)[: min(MOST_NOTCHES, (turn > 0.2).sum())]
    places = (body.points == corners[sharpest, None]).argmax(axis=1)
    return places, np.exp(1j * np.angle(arriving - leaving))[sharpest]
