import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sim.traps import Trap, render_trap
from tests.trainer.pests.made import BROWN, count, retaken, row_of, sheet
from trainer.pests.counting.insects import find_insects
from trainer.pests.counting.photo import read_photo, to_working_size


@pytest.mark.parametrize("kind", ["card", "dish"])
def test_an_empty_trap_with_debris_and_uneven_light_gives_0(kind):
    assert [count(render_trap(Trap(0, kind, seed, (1600, 1200))).rgb) for seed in range(3)] == [0, 0, 0]


@pytest.mark.parametrize("kind", ["card", "dish"])
def test_a_crowded_trap_is_counted_and_its_cover_measured(kind):
    photo = render_trap(Trap(150, kind, seed=1))
    catch = find_insects(to_working_size(photo.rgb))
    assert len(catch.insects) == pytest.approx(150, rel=0.07)
    assert sum(body.area for body in catch.insects) / catch.trap_px**2 == pytest.approx(photo.cover, rel=0.2)


@settings(max_examples=15)
@given(length=st.integers(30, 200), degrees=st.integers(0, 179), layout=st.sampled_from(["abreast", "in line", "T"]))
def test_two_that_touch_are_parted_at_any_size_and_turn(length, degrees, layout):
    width = length / 2.5
    offset, turn = {"abreast": (0.93j * width, 0), "in line": (0.95 * length, 0), "T": (0.65 * length, 90)}[layout]
    other = 800 + 600j + offset * np.exp(1j * np.radians(degrees))
    assert (
        count(sheet((800, 600, length, width, degrees), (other.real, other.imag, length, width, degrees + turn))) == 2
    )


def test_a_ring_of_insects_is_parted():
    turns = np.arange(0, 360, 60)
    ring = [(800 + 75 * np.cos(np.radians(at)), 600 + 75 * np.sin(np.radians(at)), 90, 36, at + 90) for at in turns]
    assert count(sheet(*ring)) == 6


def test_round_insects_are_neither_joined_nor_halved():
    lone = [(200 + 100 * place, 300, 44, 38, 20 * place) for place in range(10)]
    assert count(sheet(*lone, (700, 700, 44, 38, 0), (741, 700, 44, 38, 0))) == 12


def test_a_plump_insect_among_slender_ones_is_not_sliced():
    slender = [(200 + 100 * place, 300, 66, 22, 20 * place) for place in range(10)]
    assert count(sheet(*slender, (700, 700, 70, 50, 0))) == 11


def test_a_beetle_with_a_deep_waist_is_one():
    assert count(sheet((800, 600, 80, 50, 0), (865, 600, 52, 46, 0))) == 1


@pytest.mark.parametrize("colour", [(190, 120, 60), (130, 70, 30)])
def test_a_beetle_with_spread_wings_is_one(colour):
    wings = [(815, 600 + side * 48, 80, 38, side * 60, colour) for side in (-1, 1)]
    assert count(sheet(*wings, (800, 600, 150, 60, 0))) == 1


def test_legs_fibres_shadows_and_glare_are_not_insects():
    rgb = cv2.GaussianBlur(sheet((400, 300, 60, 40, 0, (90, 90, 90)), paper=(200, 200, 200)), (0, 0), 16)
    cv2.circle(rgb, (1200, 300), 60, (255, 255, 255), -1)
    cv2.line(rgb, (300, 900), (420, 960), BROWN, 3)
    cv2.ellipse(rgb, ((800, 600), (120, 50), 0), BROWN, -1)
    for hip in (-30, 0, 30):
        cv2.line(rgb, (800 + 2 * hip, 540), (800 - hip, 660), BROWN, 5)
    (body,) = find_insects(rgb).insects
    assert (body.length, body.width) == pytest.approx((120, 50), rel=0.1)


def test_what_lies_beside_the_dish_is_not_counted():
    rgb = sheet((100, 100, 70, 28, 0), (1500, 1000, 70, 28, 50), (800, 600, 70, 28, 0), (1255, 600, 70, 28, 0))
    cv2.circle(rgb, (800, 600), 500, (60, 60, 60), 24)
    assert count(rgb) == 2


def test_a_heavy_grid_does_not_cut_the_trap_into_cells():
    rgb = row_of(8)
    for at in range(70, 1600, 240):
        cv2.polylines(rgb, np.array([[[at, 0], [at, 1200]], [[0, at], [1600, at]]]), False, (20, 20, 20), 9)
    assert count(rgb) == 8


def test_a_heap_is_flagged_and_a_crowd_is_not():
    random = np.random.default_rng(0)
    heap = sheet(*((*random.normal((800, 600), 150), 40, 15, random.uniform(0, 180)) for _ in range(800)))
    assert find_insects(heap).heaped
    assert not find_insects(to_working_size(render_trap(Trap(200, "dish", seed=2)).rgb)).heaped


def test_one_moth_does_not_make_specks_of_many_midges():
    midges = [(150 + 65 * (place % 20), 200 + 80 * (place // 20), 20, 8, 37 * place) for place in range(60)]
    assert count(sheet(*midges, (800, 800, 180, 80, 10))) == 61


def test_size_turn_and_light_change_nothing():
    random = np.random.default_rng(0)
    square = row_of(8)[:, :1200]
    assert [count(retaken(square, random)) for _ in range(6)] == [8] * 6


@pytest.mark.realdata
@pytest.mark.parametrize(("name", "truth"), [("1", 5), ("2", 5), ("1221", 8), ("1277", 7)])
def test_real_beetles_are_counted_within_one(shared, name, truth):
    assert abs(count(read_photo(shared / f"data/pests/photos/{name}.jpeg").rgb) - truth) <= 1
