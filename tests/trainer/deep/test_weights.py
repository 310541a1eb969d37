import datetime

import pytest
import safetensors.torch
import torch

from edge.errors import InputError
from sim.patches import texture_patches
from tests.trainer.deep.made import examples_of
from trainer.deep.fit import Recipe, fit
from trainer.deep.hashing import BACKBONES
from trainer.deep.weights import read_weights

BACKBONE = BACKBONES["small"]()
STATE = {name: torch.full_like(value, 3) for name, value in BACKBONE.state_dict().items()}
FIRST = "stem.0.weight"


def test_resnet18_has_the_names_and_size_of_torchvisions_video_network():
    with torch.device("meta"):
        network = BACKBONES["resnet18"]()
    assert sum(each.numel() for each in network.parameters()) == 33_371_472 - (512 + 1) * 400  # Less its classifier.
    state = network.state_dict()
    assert state[FIRST].shape == (64, 3, 3, 7, 7)
    assert {"layer1.1.conv2.1.running_var", "layer4.0.downsample.0.weight"} <= set(state)


def test_weights_load_from_safetensors_and_from_a_checkpoint_and_are_trained_on(tmp_path):
    safetensors.torch.save_file(STATE | {"fc.bias": torch.ones(400)}, tmp_path / "w.safetensors")
    torch.save({"epoch": 9, "model": {f"module.{name}": value for name, value in STATE.items()}}, tmp_path / "w.pth")
    weights = read_weights(tmp_path / "w.safetensors", BACKBONE)
    torch.testing.assert_close(read_weights(tmp_path / "w.pth", BACKBONE), weights)
    trained = fit(examples_of(texture_patches(4, size=(4, 4))), Recipe("hash", epochs=1, weights=weights), 0)
    assert trained.network.network.backbone.state_dict()[FIRST].mean() == pytest.approx(3, abs=0.1)


FAULTS = {
    "could run code": STATE | {"made": datetime.date(2026, 1, 1)},
    f"no {FIRST} of shape": STATE | {FIRST: torch.ones(3)},
    "NaN": STATE | {FIRST: STATE[FIRST] * torch.nan},
    "it has no": [1, 2],
}


@pytest.mark.parametrize(("cause", "stored"), FAULTS.items(), ids=list(FAULTS))
def test_anything_but_the_right_tensors_is_refused(tmp_path, cause, stored):
    torch.save(stored, tmp_path / "w.pth")
    with pytest.raises(InputError, match=cause):
        read_weights(tmp_path / "w.pth", BACKBONE)


@pytest.mark.parametrize("name", ["w.pth", "w.safetensors"])
@pytest.mark.parametrize("content", [b"", b"<html>Not found</html>", b"PK\3\4" + bytes(99), b"\x80\2J\1"])
def test_a_failed_download_is_refused(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match="damaged"):
        read_weights(tmp_path / name, BACKBONE)
