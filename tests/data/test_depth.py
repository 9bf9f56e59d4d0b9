import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from rgbdlab.data.depth import normalise
from rgbdlab.data.files import read_depth
from rgbdlab.data.samples import decide_near, load_pair
from rgbdlab.data.scenes import scene
from rgbdlab.errors import InputError

_, RGB, NEARNESS, _ = (part[16:] for part in scene(0))
BYTES = (NEARNESS * 255).round().astype(np.uint8)
CLEAN = BYTES / 255
MILLIMETRES = 3060 - 10 * BYTES.astype(np.uint16)


def load(depth):
    near = decide_near([depth], "test")
    return load_pair(RGB, depth, near, "normalised")[1]


@pytest.mark.parametrize(
    "name, stored",
    [
        ("x.png", BYTES),
        ("x.bmp", 255 - BYTES),
        ("x.png", np.dstack([BYTES] * 3)),
        ("x.png", BYTES * np.uint16(257)),
        ("x.png", MILLIMETRES),
        ("x.pgm", MILLIMETRES),
        ("x.tif", MILLIMETRES),
        ("x.tif", MILLIMETRES / np.float32(1000)),
        ("x.npy", MILLIMETRES[..., None] / 1000),
        ("x.npy", -MILLIMETRES[None].astype(int)),
    ],
)
def test_any_container_unit_and_polarity(tmp_path, name, stored):
    if name.endswith("npy"):
        np.save(tmp_path / name, stored)
    else:
        Image.fromarray(stored).save(tmp_path / name)
    assert load(tmp_path / name) == pytest.approx(CLEAN, abs=1e-5)


@given(st.floats(1e-3, 1e4), st.floats(0, 5), st.booleans())
def test_scale_offset_and_polarity_do_not_matter(scale, offset, flip):
    stored = scale * (offset + (1 - CLEAN if flip else CLEAN))
    assert np.abs(load(stored) - CLEAN).max() < 1e-4


@pytest.mark.parametrize("hole", [0, np.nan, np.inf, -np.inf])
def test_holes_are_missing_not_nearest(hole):
    stored = MILLIMETRES.astype(np.float32)
    stored[:3, :20] = stored[40, ::7] = hole
    assert np.abs(load(stored) - CLEAN).max() < 0.1


def test_outliers_do_not_flatten_the_rest():
    stored = MILLIMETRES.copy()
    stored[0, :30] = 65535
    assert load(stored)[1:] == pytest.approx(CLEAN[1:], abs=1e-5)


def test_a_small_object_on_a_flat_wall_survives():
    stored = np.full((50, 50), 3000)
    stored[20:23, 20:23] = 1000
    assert np.array_equal(normalise(stored, "dark"), stored == 1000)


@pytest.mark.parametrize(
    "stored, message",
    [
        (np.zeros((48, 64)), "constant"),
        (np.full((48, 64), np.nan), "no finite value"),
        (BYTES.T, "48×64.*64×48"),
    ],
)
def test_useless_depth_is_explained(stored, message):
    with pytest.raises(InputError, match=message):
        load(stored)


def test_transposed_depth_names_both_sizes():
    depth = np.arange(24.0).reshape(6, 4)
    with pytest.raises(InputError, match="is 4×6 .* is 12×8"):
        load_pair(np.zeros((8, 12, 3)), depth, "bright", "normalised")


def test_the_papers_convention_only_divides_by_255():
    stored = 200 - BYTES // 2
    depth = load_pair(RGB, stored, "bright", "stored")[1]
    assert depth == pytest.approx(stored / 255)


@pytest.mark.parametrize(
    "folder, near",
    [
        ("photos/test/ECSSD", "bright"),
        ("photos/test/NLPR-model-labelled", "dark"),
        ("as-downloaded/DES", "dark"),
    ],
)
def test_real_folders_vote_rightly(real_data, folder, near):
    paths = sorted((real_data / folder / "depth").iterdir())
    assert decide_near(paths, folder) == near


@pytest.mark.parametrize(
    "name",
    [
        "kinect-pgm16/depth_1.pgm",
        "kinect-png16/1_depth.png",
        "realsense-png16/000000-depth.png",
    ],
)
def test_real_sensor_holes_are_not_nearest(real_data, name):
    stored = read_depth(real_data / "sensors" / name)
    depth = normalise(stored, "dark")
    assert depth[stored == stored[stored > 0].min()].min() == 1
    assert np.median(depth[stored == 0]) < 0.9
    assert depth.std() > 0.1
