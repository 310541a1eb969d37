import numpy as np
import pytest

from edge.formats.tables import read_table
from edge.pipeline.scoring import out_of_range, training_range
from tests.edge.made_models import CAMERA_NM, LEAF, SOIL, YELLOWED, make_model


def crowns(seed, bands):
    random = np.random.default_rng(seed)
    sickness = random.random((500, 1))
    spectra = ((1 - sickness) * LEAF + sickness * YELLOWED) * random.uniform(0.8, 1.2, (500, 1))
    return (spectra + random.normal(0, 0.004, spectra.shape))[:, bands]


@pytest.mark.parametrize("bands", [[62, 78], list(range(10, 110))], ids=["two bands", "all bands"])
def test_other_light_is_familiar_and_other_things_are_not(bands):
    card = make_model([], CAMERA_NM[bands], training_range=training_range(crowns(0, bands))).card
    for light in (0.4, 1, 2.5):
        assert not out_of_range(card, light * crowns(1, bands)).any()
    leaf = LEAF[bands]
    strange = np.array([SOIL[bands], np.full_like(leaf, 0.9), 10 * leaf, leaf / 10, 0 * leaf, np.nan * leaf])
    assert out_of_range(card, strange).all()


@pytest.mark.realdata
def test_a_model_of_one_orchard_knows_other_citrus_and_not_soil(shared):
    wanted_nm = CAMERA_NM[10:110]

    def spectra(name):
        table = read_table(shared / name)
        columns = [at for at, heading in enumerate(table.header) if heading.replace(".", "").isdigit()]
        listed_nm = [float(table.header[at]) for at in columns]
        rows = np.array([np.interp(wanted_nm, listed_nm, row) for row in table.numbers(columns)])
        return rows / 10_000 if np.median(rows) > 100 else rows

    card = make_model([], wanted_nm, training_range=training_range(spectra("flights/field/training.csv"))).card
    assert out_of_range(card, spectra("flights/clean/training.csv")).mean() < 0.01
    assert out_of_range(card, spectra("data/spectra/citrus_leaves.csv")).mean() < 0.05
    assert out_of_range(card, spectra("data/spectra/soil.csv")).all()
