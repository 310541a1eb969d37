from dataclasses import replace

import numpy as np
import pytest

from edge.errors import InputError
from edge.pipeline.patches.gallery import add_examples, look_up
from tests.edge.made_models import make_model
from tests.edge.pipeline.patches.made import at_steps, ruler_model

MODEL = ruler_model()


def add(patches, gallery=None, model=MODEL):
    return add_examples(gallery, model, patches, ["made"] * len(patches))


def ask(gallery, step):
    return look_up(gallery, MODEL, at_steps([step]))[0]


def test_the_five_nearest_outvote_the_very_nearest():
    answer = ask(add(at_steps([40, 13, 10, 12, 7, 14, 20], "abaabba")), 10)
    assert (answer.label, answer.rows.tolist(), answer.distances.tolist()) == ("b", [2, 3, 1, 4, 5], [0, 2, 3, 3, 4])


def test_a_tied_vote_goes_to_the_nearest_then_to_the_first_added():
    assert ask(add(at_steps([12, 13, 11, 14], "aabb")), 10).label == "b"
    assert ask(add(at_steps([8, 12], "ab")), 10).label == "a"
    assert ask(add(at_steps([12, 8], "ba")), 10).label == "b"


def test_a_new_class_of_one_example_is_not_outvoted_by_strangers():
    gallery = add(at_steps([0, 1, 2, 3, 4], "aaaaa"))
    assert (ask(gallery, 50).label, ask(gallery, 50).reason) == ("unknown", "its code is far from every example's")
    assert ask(add(at_steps([52], ["New Pest"]), gallery), 50).label == "new pest"


def test_a_strange_spectrum_or_a_blank_is_unknown_whatever_its_code():
    queries = at_steps([0, 0, 0])
    queries.reflectance[1, ..., :3] = 0.2
    queries.reflectance[2, 1:] = np.nan
    answers = look_up(add(at_steps([0, 1], "aa")), MODEL, queries)
    assert [each.reason for each in answers] == [None, "its spectrum is unlike every example's", "it is mostly blank"]
    assert [each.label for each in answers] == ["a", "unknown", "unknown"]


def test_an_example_added_again_takes_its_new_label_and_no_second_vote():
    gallery = add(at_steps([5], "c"), add(at_steps([5, 9], "ab")))
    assert gallery.labels.tolist() == ["b", "c"]


def test_examples_that_differ_only_outside_the_pictures_bands_are_both_kept():
    first, second = at_steps([5], "a"), at_steps([5], "b")
    second.reflectance[..., 3] += 0.1
    assert add(second, add(first)).labels.tolist() == ["a", "b"]


def test_another_models_codes_are_never_mixed_in():
    gallery, other = add(at_steps([1], "a")), ruler_model(offset=0.001)
    with pytest.raises(InputError, match="is another model"):
        add(at_steps([2], "a"), gallery, other)
    with pytest.raises(InputError, match="is another model"):
        look_up(gallery, other, at_steps([2]))


def test_what_cannot_serve_as_an_example_is_refused():
    sound = at_steps([1, 2], "ab")
    faults = {
        "choose another label": at_steps([1], ["Unknown"]),
        r"patches\[1\] is over 75% blank": replace(sound, reflectance=sound.reflectance * [[[[1]]], [[[0]]]]),
        "longer than 1000": at_steps([1], ["x" * 1001]),
        "these are 0.1 m": replace(sound, pixel_m=0.1),
        "2×2 pixels, and the model's 4×4": replace(sound, reflectance=sound.reflectance[:, :2, :2]),
    }
    for cause, patches in faults.items():
        with pytest.raises(InputError, match=cause):
            add(patches)
    with pytest.raises(InputError, match="not of patches"):
        add(sound, model=make_model())
