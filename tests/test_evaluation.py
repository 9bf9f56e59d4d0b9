import shutil

import numpy as np
import pytest
from PIL import Image

from rgbdlab.errors import InputError
from rgbdlab.evaluation import evaluate


@pytest.fixture
def folders(tmp_path, write_set):
    masks = write_set(tmp_path, range(5)) / "GT"
    return shutil.copytree(masks, tmp_path / "maps"), masks


@pytest.mark.parametrize("protocol", ["pysod", "vst"])
def test_masks_stored_as_0_and_1_mean_what_they_say(folders, protocol):
    maps, masks = folders
    for path in masks.iterdir():
        ones = (np.asarray(Image.open(path)) > 128).astype(np.uint8)
        Image.fromarray(ones).save(path)
        Image.fromarray(ones * 255).save(maps / path.name)
    summary = evaluate(maps, masks, protocol)
    assert summary.images == 5
    assert summary.scores["s_measure"] == pytest.approx(1)
    assert summary.scores["max_f"] == pytest.approx(1)


def test_a_missing_prediction_is_named(folders):
    (folders[0] / "3.png").unlink()
    with pytest.raises(InputError, match="1 of the 5.*3.png"):
        evaluate(*folders)


def test_a_broken_prediction_is_named(folders):
    path = folders[0] / "2.png"
    path.write_bytes(path.read_bytes()[:80])
    with pytest.raises(InputError, match="2.png"):
        evaluate(*folders)
