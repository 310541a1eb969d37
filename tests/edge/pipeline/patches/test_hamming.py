import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge.pipeline.patches.hamming import nearest, pack


@given(
    count=st.sampled_from([0, 1, 4, 511, 512, 513, 3000]),
    bits=st.sampled_from([3, 32, 64, 100, 256]),
    wanted=st.integers(1, 9),
    seed=st.integers(0, 1000),
)
def test_the_search_equals_a_stable_sort_of_counted_bits(count, bits, wanted, seed):
    values = np.random.default_rng(seed).normal(size=(count + 1, bits))
    counted = np.sum((values[1:] > 0) != (values[0] > 0), axis=1)
    expected = np.argsort(counted, kind="stable")[:wanted]
    rows, distances = nearest(pack(values)[1:], pack(values)[0], wanted)
    assert (rows.tolist(), distances.tolist()) == (expected.tolist(), counted[expected].tolist())


def test_an_opposite_code_is_still_found():
    rows, distances = nearest(pack(np.ones((1, 64))), pack(-np.ones((1, 64)))[0])
    assert (rows.tolist(), distances.tolist()) == ([0], [64])


def test_codes_of_another_length_are_not_compared():
    with pytest.raises(ValueError, match="cannot be compared"):
        nearest(pack(np.ones((4, 128))), pack(np.ones((1, 64)))[0])
