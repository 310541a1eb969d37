import math

import pytest
import torch

from trainer.deep.losses import LOSSES

TRUTH = torch.tensor([0, 0, 1])
CODES = torch.ones(3, 32)
CODES[1, :4] = CODES[2, 16:] = -1
"""The like pair is 4 bits apart, and the unlike pairs 16 and 20."""


def test_the_cauchy_loss_follows_its_formula():
    expected = math.log(4 / 20) + math.log1p(20 / 4) + (math.log1p(20 / 16) + math.log1p(20 / 20)) / 2
    assert LOSSES["dch"](32, 2)(CODES, TRUTH).item() == pytest.approx(expected, abs=1e-4)


def test_the_contrastive_loss_follows_its_formula():
    # At half size, squared distances are those in bits, and the margin is 64.
    expected = (4 + (64 - 16) + (64 - 20)) / 3 / 2 + 0.1 * 0.5
    assert LOSSES["dsh"](32, 2)(CODES / 2, TRUTH).item() == pytest.approx(expected)


def test_central_similarity_keeps_fifty_classes_half_their_bits_apart():
    loss = LOSSES["csq"](32, 50)
    assert (loss.centres @ loss.centres.T - 32 * torch.eye(50)).max() == 0
    assert loss(loss.centres[TRUTH] / 2, TRUTH).item() == pytest.approx(-math.log(0.75) + 1e-4 * 0.25)


@pytest.mark.parametrize("name", LOSSES)
@pytest.mark.parametrize("truth", [[0, 0, 0], [0, 1, 2]])
def test_equal_saturated_codes_give_a_finite_gradient(name, truth):
    activations = torch.full((3, 32), 50.0, requires_grad=True)
    LOSSES[name](32, 3)(activations.tanh(), torch.tensor(truth)).backward()
    assert activations.grad.isfinite().all()
