import pytest
import torch
from safetensors.torch import load_file, save_file

from rgbdlab import checkpoint
from rgbdlab.config import configure
from rgbdlab.errors import InputError
from rgbdlab.models import build
from rgbdlab.storage import atomically


@pytest.mark.parametrize("profile", ["smoke", "laptop"])
@pytest.mark.parametrize("network", ["diffrgbd", "dtminet"])
def test_round_trip(tmp_path, network, profile):
    model = build(configure(network, profile))
    for parameter in model.parameters():
        parameter.data += 0.01 * parameter.requires_grad
    checkpoint.save(model, tmp_path)
    loaded = checkpoint.load(tmp_path)
    assert loaded.config == model.config
    states = loaded.state_dict(), model.state_dict()
    torch.testing.assert_close(*states, rtol=0, atol=0)


@pytest.mark.parametrize("profile, kept", [("laptop", 0), ("smoke", 1)])
def test_a_frozen_trunk_is_stored_only_if_random(
    tmp_path, profile, kept
):
    checkpoint.save(build(configure("diffrgbd", profile)), tmp_path)
    names = load_file(tmp_path / checkpoint.FILE)
    assert any("trunk" in name for name in names) == kept


def test_other_files_are_refused(tmp_path):
    torch.save({}, tmp_path / "pickle.pt")
    save_file({"x": torch.zeros(1)}, tmp_path / "other.safetensors")
    for name in "pickle.pt", "other.safetensors", "missing", ".":
        with pytest.raises(
            InputError, match="not an rgbdlab checkpoint"
        ):
            checkpoint.load(tmp_path / name)


def test_a_missing_tensor_is_refused(tmp_path):
    model = build(configure("dtminet"))
    state = model.state_dict()
    del state["saliency.1.bias"]
    checkpoint.write(tmp_path / checkpoint.FILE, state, model.config)
    with pytest.raises(InputError, match="saliency.1.bias"):
        checkpoint.load(tmp_path)


def test_a_newer_format_is_refused(tmp_path):
    checkpoint.save(build(configure("dtminet")), tmp_path, format=2)
    with pytest.raises(InputError, match="format 2"):
        checkpoint.load(tmp_path)


def test_a_failed_write_leaves_the_old_file(tmp_path):
    (path := tmp_path / "file").write_text("old")
    with pytest.raises(OSError), atomically(path) as draft:
        draft.write_text("ne")
        raise OSError("No space left on device")
    assert [p.read_text() for p in tmp_path.iterdir()] == ["old"]
