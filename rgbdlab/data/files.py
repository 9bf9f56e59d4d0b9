"""Image files, as people really save them, to arrays."""

from pathlib import Path

import cv2
import numpy as np
from numpy import ndarray as Array
from PIL import Image, ImageOps

from rgbdlab.errors import InputError

Source = str | Path | Image.Image | Array
MAX_PIXELS = 80_000_000
READABLE = [
    ".jpg",
    ".jpeg",
    ".png",
    ".bmp",
    ".tif",
    ".tiff",
    ".webp",
    ".pgm",
    ".ppm",
    ".npy",
]
UNREADABLE = [".exr", ".mat"]
DEEP_MODES = ("I", "F", "I;16", "I;16B", "I;16L")


def label(source: Source) -> str:
    """What an error message calls a source."""
    return (
        str(source) if isinstance(source, str | Path) else "the input"
    )


def check_size(source: Source, width: int, height: int) -> None:
    if not 0 < width * height <= MAX_PIXELS:
        raise InputError(
            f"{label(source)} has {width}×{height} pixels; "
            f"an image may have 1 to {MAX_PIXELS:,}"
        )


def pixels(image: Image.Image) -> Array:
    """An image, upright, at its own bit depth."""
    if image.getexif().get(0x0112, 1) != 1:
        image = ImageOps.exif_transpose(image)
    if image.mode == "1":
        image = image.convert("L")
    elif image.mode not in ("L", "RGB", *DEEP_MODES):
        alpha = image.has_transparency_data
        image = image.convert("RGBA" if alpha else "RGB")
    return np.asarray(image)


def decode(path: Path) -> Array:
    if path.suffix.lower() in UNREADABLE:
        raise InputError(
            f"{path}: {path.suffix} files are not supported. "
            f"Save it as one of {', '.join(READABLE)}"
        )
    try:
        if path.suffix.lower() == ".npy":
            return np.load(path, mmap_mode="r")
        with Image.open(path) as image:
            check_size(path, *image.size)  # before decoding it
            if "RGB" in image.mode and ";16" in str(image.tile):
                # Pillow would keep only the top 8 bits.
                flags = cv2.IMREAD_ANYDEPTH | cv2.IMREAD_COLOR_RGB
                deep = cv2.imdecode(np.fromfile(path, np.uint8), flags)
                return np.asarray(deep)
            return pixels(image)
    except InputError:
        raise
    except Exception as error:  # each decoder fails in its own way
        raise InputError(f"Could not read {path}: {error}") from error


def read(source: Source) -> Array:
    """Any source as (H, W, C), with C = 1, 3 or 4."""
    if isinstance(source, Image.Image):
        array = pixels(source)
    elif isinstance(source, str | Path):
        array = decode(Path(source))
    else:
        array = np.asarray(source)
    if array.ndim == 2:
        array = array[..., None]
    if array.ndim == 3 and len(array) in (1, 3) and array.shape[2] > 4:
        array = array.transpose(1, 2, 0)
    numeric = array.dtype.kind in "buif"
    if not numeric or array.shape[2:] not in [(1,), (3,), (4,)]:
        raise InputError(
            f"{label(source)} is not an image: it holds {array.dtype} "
            f"of shape {array.shape}"
        )
    check_size(source, array.shape[1], array.shape[0])
    return array


def to_bytes(array: Array) -> Array:
    """8 bits, from values that run to 1, to 255 or to 65,535."""
    if array.dtype == np.uint8:
        return array
    array = np.nan_to_num(array.astype(np.float32))
    top = 1 if array.max() <= 1 else 255 if array.max() < 256 else 65535
    return (array * (255 / top)).round().clip(0, 255).astype(np.uint8)


def colourfulness(array: Array) -> float:
    """The mean spread of the channels, as a share of the peak."""
    if array.shape[2] == 1:
        return 0.0
    step = max(array.shape[0] // 128, 1)
    rgb = np.nan_to_num(array[::step, ::step, :3].astype(np.float32))
    return float(np.ptp(rgb, axis=2).mean() / rgb.max(initial=1e-9))


def read_rgb(source: Source) -> Array:
    """A photograph, (H, W, 3) uint8. Alpha is dropped."""
    array = to_bytes(read(source)[..., :3])
    return array.repeat(3, 2) if array.shape[2] == 1 else array


def read_depth(source: Source) -> Array:
    """Depth as stored, (H, W), in the file's own type and unit."""
    array = read(source)
    if colourfulness(array) > 0.02:
        raise InputError(
            f"{label(source)} is in colour, so it is not a depth map. "
            "Are photograph and depth swapped, or was the depth saved "
            "through a colour map? Give the raw values instead"
        )
    return array[..., 0]


def read_grey(source: Source) -> Array:
    """A saliency map, (H, W) uint8."""
    array = to_bytes(read(source))
    if array.shape[2] == 4 and np.ptp(array[..., 3]):
        if not np.ptp(array[..., :3]):  # drawn in alpha alone
            return np.ascontiguousarray(array[..., 3])
        array = array * (array[..., 3:] > 0)
    if array.shape[2] == 1:
        return np.ascontiguousarray(array[..., 0])
    return np.maximum.reduce([array[..., c] for c in range(3)])


def read_mask(source: Source) -> Array:
    """A mask, (H, W) uint8, with 255 for the foreground."""
    array = read(source)
    mask = read_grey(array)
    peak = mask.max()
    # Stored as 0 and 1, or painted in a label colour such as dark red
    painted = peak < 255 and np.ptp(array[..., :3], axis=2).max() > 32
    if peak == 1 or painted:
        return (mask > peak // 2).astype(np.uint8) * 255
    return mask
