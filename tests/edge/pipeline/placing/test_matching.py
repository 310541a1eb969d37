import cmath

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge.pipeline.placing.matching import Similarity, every_turn, match
from edge.pipeline.placing.ties import find_again, fresh_spots

SAME = Similarity(1 + 0j, 0j)
SPACING_WIDTHS = 0.12


def orchard(unevenness):
    """Rows of round crowns that differ by this much, ten times as fine as a frame and three frames wide."""
    random, ground = np.random.default_rng(0), np.zeros((1500, 1500), np.float32)
    for y in range(0, 1500, round(500 * SPACING_WIDTHS)):
        for x in range(0, 1500, 120):
            size, brightness = 1 + unevenness * random.uniform(-1, 1, 2)
            cv2.circle(ground, (x, y), round(22 * size), float(brightness), cv2.FILLED)
    return cv2.GaussianBlur(ground, (0, 0), 6)


def frame(ground, similarity):
    """The texture of a frame whose spots go to the middle frame's by the similarity."""
    line, sample = np.indices((50, 50))
    spots = similarity.turn * ((24.5 - line) + 1j * (sample - 24.5)) / 50 + similarity.shift
    plane = cv2.remap(ground, np.float32(750 + 500 * spots.imag), np.float32(750 - 500 * spots.real), cv2.INTER_LINEAR)
    return np.stack([plane - cv2.blur(plane, (11, 11))] * 2)


UNEVEN = orchard(0.3)


@given(st.complex_numbers(max_magnitude=0.4), st.floats(-3, 3), st.complex_numbers(max_magnitude=0.17))
def test_the_true_match_wins_when_the_guess_is_out_by_more_than_a_tree(shift, angle_rad, error):
    truth = Similarity(cmath.rect(1, angle_rad), shift)
    found = match(frame(UNEVEN, truth), frame(UNEVEN, SAME), [Similarity(truth.turn, shift + error)], 0.2)
    assert found.similarity.shift == pytest.approx(shift, abs=0.005)
    assert found.similarity.turn == pytest.approx(truth.turn, abs=0.02)


def test_trees_that_are_all_alike_give_no_match():
    alike, truth = orchard(0.0), Similarity(1 + 0j, 0.2 + 0j)
    noise = np.random.default_rng(1).normal(0, 0.03, (2, 2, 50, 50)).astype(np.float32)
    assert match(frame(alike, truth) + noise[0], frame(alike, SAME) + noise[1], [truth], 0.2) is None


def test_an_unknown_heading_is_found_where_weeds_break_the_pattern():
    truth = Similarity(cmath.rect(1, 2.0), 0.1 - 0.15j)
    weeds = cv2.resize(np.random.default_rng(2).normal(0, 0.2, (40, 40)).astype(np.float32), UNEVEN.shape)
    found = match(frame(UNEVEN + weeds, truth), frame(UNEVEN + weeds, SAME), every_turn(SAME), 0.45)
    assert found.similarity.turn == pytest.approx(truth.turn, abs=0.02)


def test_tie_points_are_found_to_a_fraction_of_a_pixel_from_a_rough_match():
    truth = Similarity(cmath.rect(1, 2.5), 0.2 + 0j)
    texture = frame(UNEVEN, truth)
    spots = fresh_spots(texture, np.zeros(0, complex))
    there, doubts = find_again(texture, spots, frame(UNEVEN, SAME), truth.turn, truth.shift + 0.015j)
    found = ~np.isnan(doubts)
    assert len(spots) == 9 and found.sum() >= 4
    assert there[found] == pytest.approx(truth.turn * spots[found] + truth.shift, abs=0.2 / 50)
