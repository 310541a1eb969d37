import json

import numpy as np
import pytest

from tests.trainer.steps.plain_spa import plain_spa
from trainer.steps.spa import SuccessiveProjections, select_bands


@pytest.mark.parametrize("seed", range(3))
def test_it_agrees_with_the_definition(seed):
    random = np.random.default_rng(seed)
    X = random.normal(size=(90, 25)).cumsum(axis=1)
    y, held_out = X[:, [4]] - X[:, [17]] + random.normal(size=(90, 1)), np.arange(90) >= 60
    chains, best, rmse = plain_spa(X, y, held_out, 2, 8)
    selection = select_bands(X, y, held_out, 2, 8)
    assert selection.chains.tolist() == chains
    assert set(selection.best_chain) == set(best)
    assert selection.best_rmse == pytest.approx(rmse)


def test_it_keeps_only_the_bands_that_tell_the_classes():
    X = np.random.default_rng(0).normal(size=(600, 8))
    X[:, 6], X[:, 7] = X[:, 0], 1  # A copy and a dead band must not upset it.
    assert SuccessiveProjections().fit(X, X[:, 2] > X[:, 5]).get_support(indices=True).tolist() == [2, 5]


@pytest.mark.realdata
def test_it_gives_the_published_programs_chains_and_bands(shared):
    expected = json.loads((shared / "data/spa/expected.json").read_text())
    table = np.loadtxt(shared / "data/spa/peach_spectra_brix.csv", delimiter=",", skiprows=1)
    selection = select_bands(table[:, 1:], table[:, :1], np.isin(np.arange(50), expected["validation_rows"]), 2, 28)
    for start, chain in expected["chains_by_start"].items():
        assert selection.chains[int(start), : len(chain)].tolist() == chain
    assert selection.best_chain.tolist() == expected["best_chain"]
    assert selection.best_rmse == pytest.approx(expected["best_chain_validation_rmse"])
    assert selection.bands.tolist() == expected["smallest_set_passing_f_test"]
