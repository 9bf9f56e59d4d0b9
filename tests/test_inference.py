import numpy as np
import pytest
import torch
from PIL import Image

from rgbdlab import checkpoint
from rgbdlab.engine import Engine, twin
from rgbdlab.errors import InputError
from rgbdlab.inference import Predictor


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


def test_extra_outputs_match_from_python_and_files(predictor, folder):
    modes = {"cutout": "RGBA", "overlay": "RGB", "uncertainty": "L"}
    more = {kind: folder / kind for kind in modes}
    predictor.write(
        folder / "RGB", folder / "depth", folder / "map", **more
    )
    inputs = folder / "RGB/2.png", folder / "depth/2.png"
    for kind, mode in modes.items():
        written = Image.open(folder / kind / "2.png")
        assert (written.mode, written.size) == (mode, (96, 80))
        drawn = predictor.draw(kind, *inputs)
        assert np.abs(np.int16(drawn) - written).mean() < 0.1
    alpha = Image.open(folder / "cutout/2.png").getchannel("A")
    assert gap(alpha, Image.open(folder / "map/2.png")) == 0
    assert np.max(Image.open(folder / "uncertainty/2.png")) > 10


def test_uncertainty_is_twice_the_samples_deviation(trained, folder):
    inputs = [
        np.asarray(Image.open(folder / role / "0.png"))
        for role in ("RGB", "depth")
    ]
    inputs = [np.concatenate([a[:16], a]) for a in inputs]  # 96×96
    run, maps = trained / "diffrgbd", []
    for seed, way in enumerate([1, -1] * 3):
        sampler = Predictor(run, seed=seed, sampling_steps=2)
        maps.append(sampler(*(a[:, ::way] for a in inputs))[:, ::way])
    ours = Predictor(run, sampling_steps=2).draw("uncertainty", *inputs)
    assert gap(ours, 2 * np.std(maps, axis=0)) <= 2


def test_outputs_cannot_share_a_path(predictor, folder):
    out = folder / "out"
    with pytest.raises(InputError, match="a path of its own"):
        predictor.write(
            folder / "RGB", folder / "depth", out, cutout=out
        )
    with pytest.raises(InputError, match="is an input"):
        predictor.write(
            folder / "RGB", None, out, overlay=folder / "RGB"
        )


def test_missing_depth_is_estimated(trained, folder):
    predictor = Predictor(trained / "dtminet")
    predictor.estimator = lambda photo: photo[..., 1]
    predictor.write(folder / "RGB", None, folder / "out")
    photo = np.asarray(Image.open(folder / "RGB/1.png"))
    expected = predictor(photo, photo[..., 1], near="bright")
    assert gap(Image.open(folder / "out/1.png"), expected) <= 1
    assert gap(predictor(photo), expected) == 0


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
