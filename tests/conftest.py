import os
from pathlib import Path

import matplotlib
import numpy as np
import pytest
import torch
from hypothesis import settings
from PIL import Image

from rgbdlab.config import configure
from rgbdlab.data.scenes import scene
from rgbdlab.data.splits import load_splits
from rgbdlab.experiments import runs

matplotlib.use("agg")
settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=60
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@pytest.fixture(scope="session")
def real_data():
    """The folder that holds photos/, sensors/ and as-downloaded/."""
    path = os.environ.get("RGBDLAB_DATA")
    if not path or not Path(path).is_dir():
        pytest.skip("RGBDLAB_DATA does not name a folder")
    return Path(path)


@pytest.fixture(scope="session")
def write_set():
    def write(folder, numbers, names=("RGB", "depth", "GT")):
        for n in numbers:
            _, rgb, depth, mask = scene(n, 96)
            arrays = rgb, (depth * 255).astype(np.uint8), mask
            for name, array in zip(names, arrays):
                (folder / name).mkdir(parents=True, exist_ok=True)
                image = Image.fromarray(array[16:])  # not square
                image.save(folder / name / f"{n}.png")
        return folder

    return write


@pytest.fixture
def data_folder(tmp_path, write_set):
    write_set(tmp_path / "data/train/A", range(10))
    write_set(tmp_path / "data/test/B", range(10, 14))
    return tmp_path / "data"


@pytest.fixture(scope="session")
def trained(tmp_path_factory):
    """A folder with a brief run of each network."""
    root = tmp_path_factory.mktemp("runs")
    for network in "diffrgbd", "dtminet":
        config = configure(
            network,
            steps=40,
            batch_size=4,
            scenes=60,
            precision="float32",
        )
        runs.run(
            config, load_splits(config), root / network, test=False
        )
    return root


@pytest.fixture
def scramble():
    """Move every weight off its start, where many are 0 or 1."""

    def apply(module, scale=0.1):
        with torch.no_grad():
            for parameter in module.parameters():
                parameter += scale * torch.randn_like(parameter)
        return module.eval()

    return apply
