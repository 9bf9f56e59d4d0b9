import shutil

import numpy as np
import pytest
from PIL import Image

from rgbdlab.config import configure
from rgbdlab.data.folders import pair
from rgbdlab.data.splits import load_splits
from rgbdlab.errors import InputError

CONFIG = configure("dtminet")


def touch(folder, *names):
    folder.mkdir()
    for name in names:
        (folder / name).touch()
    return folder


def test_files_pair_by_stem_not_by_order(tmp_path):
    clutter = ".DS_Store", "Thumbs.db", "._a.jpg"
    a = touch(
        tmp_path / "a", "1.JPG", "1 b.v2.jpg", "\xe9.png", *clutter
    )
    b = touch(
        tmp_path / "b", "1_Depth.bmp", "1 b.v2.png", "e\u0301_GT.png"
    )
    assert {x.name: y.name for x, y in pair(a, b).values()} == {
        "1.JPG": "1_Depth.bmp",
        "1 b.v2.jpg": "1 b.v2.png",
        "\xe9.png": "e\u0301_GT.png",
    }


@pytest.mark.parametrize(
    "names", [("1.png", "1.bmp"), ("1_GT.png", "1_depth.png")]
)
def test_two_candidates_are_named(tmp_path, names):
    a, b = touch(tmp_path / "a", "1.jpg"), touch(tmp_path / "b", *names)
    with pytest.raises(InputError, match=names[1]):
        pair(a, b)


@pytest.mark.parametrize(
    "names",
    [
        ("rgb", "DEPTH", "gt"),
        ("Image", "Depth", "Mask"),
        ("test_images", "test_depth", "test_masks"),
    ],
)
def test_other_layouts_hold_the_same_data(
    tmp_path, data_folder, write_set, names
):
    write_set(tmp_path / "other/A/trainset", range(10), names)
    write_set(tmp_path / "other/B", range(10, 14), names)
    other = load_splits(CONFIG, tmp_path / "other")
    assert list(other.test) == ["B"]
    assert (
        other.fingerprint
        == load_splits(CONFIG, data_folder).fingerprint
    )


def test_the_validation_slice_is_apart_and_fixed(data_folder):
    a, b = (
        load_splits(
            CONFIG.replace(seed=seed, validation=0.3), data_folder
        )
        for seed in (0, 1)
    )
    assert (len(a.train), len(a.validation)) == (7, 3)
    assert len({item.name for item in a.train + a.validation}) == 10
    assert a.fingerprint == b.fingerprint


def test_the_fingerprint_sees_a_changed_mask(data_folder):
    before = load_splits(CONFIG, data_folder).fingerprint
    masks = data_folder / "train/A/GT"
    shutil.copy(masks / "0.png", masks / "1.png")
    assert load_splits(CONFIG, data_folder).fingerprint != before


def test_a_test_image_in_the_training_set_is_refused(
    data_folder, write_set
):
    write_set(data_folder / "test/B", [7])
    with pytest.raises(InputError, match="also in the training set: 7"):
        load_splits(CONFIG, data_folder)


def test_a_resaved_copy_is_refused_but_a_namesake_is_not(data_folder):
    test = data_folder / "test/B"
    for path in test.glob("*/10.png"):
        path.rename(path.with_stem("7"))
    assert len(load_splits(CONFIG, data_folder).test["B"]) == 4
    (test / "RGB/7.png").unlink()
    photo = Image.open(data_folder / "train/A/RGB/7.png")
    photo.resize((192, 160)).save(test / "RGB/7.jpg")
    with pytest.raises(InputError, match="also in the training set: 7"):
        load_splits(CONFIG, data_folder)


@pytest.mark.parametrize("role", ["RGB", "depth", "GT"])
def test_a_missing_file_is_named(data_folder, role):
    (data_folder / "train/A" / role / "4.png").unlink()
    with pytest.raises(
        InputError, match=f"{role} has no partner.*4.png"
    ):
        load_splits(CONFIG, data_folder)


def test_real_profiles_ask_for_data():
    with pytest.raises(InputError, match="--data"):
        load_splits(configure("dtminet", "laptop"))


def test_test_scenes_are_unseen():
    splits = load_splits(CONFIG)
    seen = {item.name for item in splits.train + splits.validation}
    assert not seen & {item.name for item in splits.test["scenes"]}
    item = splits.train[0]
    assert np.array_equal(item.load().rgb, item.load().rgb)
