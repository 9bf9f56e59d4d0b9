"""The packaged model, on files as people save them."""

import json
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image
from skimage.data import grass, stereo_motorcycle

from rgbdlab import checkpoint
from rgbdlab.data.files import read_mask
from rgbdlab.data.folders import pair, role_folders
from rgbdlab.inference import Predictor
from rgbdlab.metrics import pysod
from rgbdlab.storage import digest

ROOT = Path(__file__).parents[1]
WEIGHTS = checkpoint.locate(checkpoint.PACKAGED)
PHOTO, _, DISPARITY = stereo_motorcycle()


@pytest.fixture(scope="module")
def predictor():
    return Predictor()


@pytest.fixture(scope="module")
def plain(predictor):
    return predictor(PHOTO, DISPARITY)


def test_it_is_small_and_has_every_module_of_the_paper():
    assert WEIGHTS.stat().st_size <= 20e6
    config, _ = checkpoint.read_header(WEIGHTS)
    paper = vars(type(config)())
    switches = [k for k in paper if k.startswith(("tsrm", "tcem"))]
    switches += ["adapters", "inject", "fusion", "mutual", "merge"]
    for key in [*switches, "differential", "diffusion"]:
        assert getattr(config, key) == paper[key]


def test_a_folder_of_that_name_does_not_hide_it(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("packaged").mkdir()
    assert checkpoint.locate("packaged") == WEIGHTS
    assert checkpoint.locate("./packaged").parent == Path("packaged")


def test_its_card_gives_the_scores_of_these_weights():
    path = ROOT / "benchmarks/results/packaged.json"
    results = json.loads(path.read_text())
    assert results["weights"] == digest(WEIGHTS.read_bytes())
    card = (ROOT / "book/reference/model.md").read_text()
    for depths in results["sets"].values():
        for r in depths.values():
            keys = "s_measure", "mae", "max_f", "weighted_f"
            assert "".join(f"| {r[k]:.3f} " for k in keys) in card


def test_it_finds_the_motorcycle(plain):
    assert plain.shape == PHOTO.shape[:2]
    assert plain[200:320, 280:440].mean() > 230  # tank and engine
    assert plain[:100, :200].mean() < 5 and plain[470:].mean() < 10


def test_a_phone_photograph_gives_the_same_upright_map(
    predictor, plain, tmp_path
):
    exif = Image.Exif()
    exif[0x0112] = 6
    sideways = Image.fromarray(np.rot90(PHOTO))
    sideways.save(tmp_path / "a.JPG", exif=exif, quality=95)
    np.save(tmp_path / "a.npy", -DISPARITY[::2, ::2, None])
    ours = predictor(tmp_path / "a.JPG", tmp_path / "a.npy")
    assert np.abs(ours.astype(int) - plain).mean() < 2


@pytest.mark.parametrize("photo", [np.full((99, 99), 0.5), grass()])
def test_nothing_salient_gives_a_dark_map(predictor, photo):
    floor = np.linspace(0, 1, 99)[:, None].repeat(99, 1)
    assert predictor(photo, floor).mean() < 13


def test_the_wrong_direction_does_little_harm(predictor, plain):
    wrong = predictor(PHOTO, DISPARITY, near="dark")
    assert 0 < np.abs(wrong.astype(int) - plain).mean() < 8


def test_benchmark_files_in_their_original_bytes(predictor, real_data):
    scores = [
        pysod(predictor(rgb, depth), read_mask(gt))["s_measure"]
        for name in ("DES", "SSD")
        for rgb, depth, gt in pair(
            *role_folders(real_data / "as-downloaded" / name)
        ).values()
    ]
    assert len(scores) == 8 and np.mean(scores) > 0.8


def test_exporting_halves_the_file_and_keeps_the_map(trained, tmp_path):
    run, small = trained / "dtminet", tmp_path / "small.safetensors"
    checkpoint.export(run, small)
    whole = (run / checkpoint.FILE).stat().st_size
    assert small.stat().st_size < 0.55 * whole
    x = torch.rand(1, 3, 64, 64), torch.rand(1, 1, 64, 64)
    a, b = (checkpoint.load(path).predict(*x) for path in (run, small))
    assert (a - b).abs().max() < 0.01
