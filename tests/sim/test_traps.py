import numpy as np
import pytest

from sim.traps import Trap, render_trap


@pytest.mark.parametrize("kind", ["card", "dish"])
def test_a_seed_gives_one_photo_with_a_dark_body_in_every_box(kind):
    trap = Trap(25, kind, seed=4, size_px=(800, 600), insect_length=0.05)
    photo = render_trap(trap)
    assert np.array_equal(photo.rgb, render_trap(trap).rgb)
    assert len(photo.boxes) == len(photo.species) == 25
    bright = photo.rgb.max(axis=2)
    for left, top, right, bottom in photo.boxes:
        assert np.quantile(bright[top:bottom, left:right], 0.2) < 0.7 * np.quantile(bright, 0.9)


def test_insects_that_cannot_fit_are_refused():
    with pytest.raises(ValueError, match="do not fit"):
        render_trap(Trap(10, size_px=(200, 150), insect_length=0.9))
