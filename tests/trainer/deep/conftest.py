import pytest

from sim.patches import texture_patches
from tests.trainer.deep.made import examples_of
from trainer.deep.fit import Recipe, fit


@pytest.fixture(scope="package")
def textures():
    return examples_of(texture_patches(40))


@pytest.fixture(scope="package")
def trained(textures):
    """Both kinds, by name."""
    return {"cnn": fit(textures, Recipe(), 0), "hash": fit(textures, Recipe("hash", epochs=15), 0)}
