import cv2
import numpy as np
import pytest
from PIL import Image

from rgbdlab.data import files
from rgbdlab.data.scenes import scene
from rgbdlab.errors import InputError

_, RGB, DEPTH, MASK = (part[8:] for part in scene(0))
GREY = (DEPTH * 255).astype(np.uint8)
ON = MASK > 128


def saved(tmp_path, image, name="x.png", **options):
    image = (
        Image.fromarray(image) if type(image) is np.ndarray else image
    )
    image.save(tmp_path / name, **options)
    return tmp_path / name


@pytest.mark.parametrize(
    "mode, name",
    [
        ("RGB", "x.bmp"),
        ("RGB", "x.webp"),
        ("RGBA", "x.png"),
        ("CMYK", "x.tif"),
    ],
)
def test_photograph_containers(tmp_path, mode, name):
    image = Image.fromarray(RGB).convert(mode)
    path = saved(tmp_path, image, name, lossless=True)
    assert np.array_equal(files.read_rgb(path), RGB)


@pytest.mark.parametrize("mode", ["L", "LA", "P"])
def test_grey_photographs(tmp_path, mode):
    path = saved(tmp_path, Image.fromarray(GREY).convert(mode))
    assert np.array_equal(files.read_rgb(path), np.dstack([GREY] * 3))


def test_16_bit_photographs(tmp_path):
    cv2.imwrite(tmp_path / "x.png", RGB[..., ::-1] * np.uint16(257))
    assert np.array_equal(files.read_rgb(tmp_path / "x.png"), RGB)
    grey = files.read_rgb(saved(tmp_path, GREY * np.uint16(257)))
    assert np.array_equal(grey[..., 0], GREY)


def test_arrays_in_either_layout_and_range():
    for array in RGB / 255, RGB.transpose(2, 0, 1), RGB.astype(float):
        assert np.array_equal(files.read_rgb(array), RGB)


def test_a_phone_photograph_is_turned_upright(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    path = saved(tmp_path, np.rot90(RGB).copy(), exif=exif)
    assert np.array_equal(files.read_rgb(path), RGB)


def test_16_bit_depth_in_three_channels_keeps_its_bits(tmp_path):
    millimetres = 500 + GREY.astype(np.uint16)
    cv2.imwrite(tmp_path / "x.png", np.dstack([millimetres] * 3))
    assert np.array_equal(
        files.read_depth(tmp_path / "x.png"), millimetres
    )


def palette(colour):
    image = Image.fromarray(ON.astype(np.uint8))
    image.putpalette([0, 0, 0, *colour])
    return image


@pytest.mark.parametrize(
    "image",
    [
        ON,
        ON.astype(np.uint8),
        ON * np.uint16(65535),
        np.dstack([ON * np.uint8(255)] * 3),
        np.dstack([np.full_like(RGB, 255), ON * np.uint8(255)]),
        palette([255, 255, 255]),
        palette([128, 0, 0]),
    ],
)
def test_mask_containers(tmp_path, image):
    assert np.array_equal(
        files.read_mask(saved(tmp_path, image)), ON * 255
    )


def test_colour_is_not_depth():
    for array in RGB, cv2.applyColorMap(GREY, cv2.COLORMAP_JET):
        with pytest.raises(InputError, match="swapped.*colour map"):
            files.read_depth(array)


@pytest.mark.parametrize(
    "name, message",
    [
        ("x.exr", "exr files are not supported.*png"),
        ("x.mat", "mat files are not supported.*npy"),
        ("x.png", "Could not read.*x.png"),
        ("x.npy", "Could not read.*x.npy"),
    ],
)
def test_unreadable_files_are_named(tmp_path, name, message):
    (tmp_path / name).write_text("not an image")
    with pytest.raises(InputError, match=message):
        files.read_depth(tmp_path / name)


def test_a_huge_image_is_refused_from_its_header(tmp_path):
    (tmp_path / "x.pgm").write_bytes(b"P5 9000 9000 255 ")
    with pytest.raises(InputError, match="9000×9000.*80,000,000"):
        files.read_rgb(tmp_path / "x.pgm")
