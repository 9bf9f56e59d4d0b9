import numpy as np
import pytest
import torch
from PIL import Image

from rgbdlab import checkpoint
from rgbdlab.engine import Engine, twin
from rgbdlab.errors import InputError
from rgbdlab.inference import Predictor, to_map


@pytest.fixture(scope="module", params=["diffrgbd", "dtminet"])
def predictor(request, trained):
    return Predictor(trained / request.param, precision="float32")


@pytest.fixture
def folder(tmp_path, write_set):
    return write_set(tmp_path, range(4))


def gap(a, b):
    return np.abs(np.asarray(a).astype(int) - np.asarray(b)).max()


def test_a_map_is_the_same_alone_and_in_a_folder(predictor, folder):
    predictor.write(folder / "RGB", folder / "depth", folder / "out")
    maps = [Image.open(folder / f"out/{n}.png") for n in range(4)]
    assert {(m.mode, m.size) for m in maps} == {("L", (96, 80))}
    assert gap(maps[0], maps[2]) > 20
    paths = folder / "RGB/2.png", folder / "depth/2.png"
    images = [Image.open(path) for path in paths]
    for inputs in paths, images, map(np.asarray, images):
        assert gap(predictor(*inputs), maps[2]) <= 1


def test_polarity_is_found_and_can_be_overridden(predictor, folder):
    rgb = folder / "RGB/1.png"
    depth = np.asarray(Image.open(folder / "depth/1.png"))
    plain = predictor(rgb, depth)
    assert gap(predictor(rgb, 255 - depth), plain) <= 1
    assert gap(predictor(rgb, depth, near="dark"), plain) > 5
    with pytest.raises(InputError, match="bright, dark"):
        predictor(rgb, depth, near="white")


def test_a_bad_file_does_not_stop_the_others(predictor, folder):
    (folder / "RGB/1.png").write_text("broken")
    with pytest.raises(InputError, match="RGB.1.png"):
        predictor.write(
            folder / "RGB", folder / "depth", folder / "out"
        )
    written = sorted(p.name for p in (folder / "out").iterdir())
    assert written == ["0.png", "2.png", "3.png"]
    alone = predictor(folder / "RGB/3.png", folder / "depth/3.png")
    assert gap(alone, Image.open(folder / "out/3.png")) <= 1


@pytest.mark.parametrize(
    "paths",
    [
        ("RGB", "depth", "RGB"),
        ("RGB", "depth", "GT/../depth"),
        ("RGB/0.png", "depth/0.png", "depth/0.png"),
    ],
)
def test_inputs_are_never_overwritten(predictor, folder, paths):
    with pytest.raises(InputError, match="is an input"):
        predictor.write(*(folder / path for path in paths))


def test_a_faint_map_stays_faint():
    assert to_map(np.float32([[0, 0.04]]), (1, 2)).tolist() == [[0, 10]]


def test_casting_for_inference_leaves_the_original_alone(trained):
    network = checkpoint.load(trained / "dtminet", precision="bfloat16")
    copy = Engine(twin(network)).network
    assert copy.saliency[1].weight.dtype == torch.bfloat16
    assert network.saliency[1].weight.dtype == torch.float32


@pytest.mark.parametrize("network", ["diffrgbd", "dtminet"])
def test_bfloat16_follows_float32(trained, folder, network):
    full, half = (
        Predictor(trained / network, precision=precision)(
            folder / "RGB/0.png", folder / "depth/0.png"
        )
        for precision in ("float32", "bfloat16")
    )
    assert 0 < np.abs(full.astype(int) - half).mean() < 2
