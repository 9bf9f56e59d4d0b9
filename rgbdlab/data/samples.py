"""One photograph with its depth and mask, and a folder of them."""

import logging
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from numpy import ndarray as Array
from PIL import Image

from rgbdlab.data import depth as depths
from rgbdlab.data.files import (
    Source,
    label,
    read_depth,
    read_rgb,
)
from rgbdlab.errors import InputError
from rgbdlab.parallel import threaded

log = logging.getLogger(__name__)
VOTERS = 64
LARGEST_DEPTH = 1280  # longer side; cleaning up more would be wasted


class Sample(NamedTuple):
    """The three may differ in size, but cover the same view."""

    name: str
    rgb: Array  # (H, W, 3) uint8
    depth: Array  # (H, W) float32 in [0, 1]
    mask: Array  # (H, W) uint8, 255 on the object


def resize(array: Array, height: int, width: int) -> Array:
    """Average when shrinking, interpolate when growing."""
    shrink = height * width < array.shape[0] * array.shape[1]
    method = cv2.INTER_AREA if shrink else cv2.INTER_LINEAR
    return cv2.resize(array, (width, height), interpolation=method)


def stack(height: int, width: int, *maps: Array) -> Array:
    """Maps as the channels of one (C, height, width) uint8 array."""
    sized = [resize(a, height, width) for a in maps]
    sized = [
        a if a.dtype == np.uint8 else (a * 255).round().astype(np.uint8)
        for a in sized
    ]
    return np.dstack(sized).transpose(2, 0, 1)


def write_set(samples: Iterable[Sample], folder: Path) -> None:
    """Write ``folder/{RGB,depth,GT}/<name>.png``, with 8-bit depth."""
    for name, rgb, depth, mask in samples:
        arrays = rgb, (255 * depth).astype(np.uint8), mask
        for role, array in zip(("RGB", "depth", "GT"), arrays):
            (folder / role).mkdir(parents=True, exist_ok=True)
            Image.fromarray(array).save(folder / role / f"{name}.png")


def check_upright(rgb: Array, other: Array, source: Source) -> None:
    """Refuse a map that is the photograph's shape turned sideways."""
    (h, w), (oh, ow) = rgb.shape[:2], other.shape
    if abs(np.log(h / w)) > 0.05 > abs(np.log(h / w * oh / ow)):
        raise InputError(
            f"{label(source)} is {ow}×{oh} but its photograph is "
            f"{w}×{h}: one of them is turned or transposed"
        )


def small_depth(source: Source) -> Array:
    depth = read_depth(source)
    # Picking pixels, unlike averaging, does not smear the holes.
    step = -(-max(depth.shape) // LARGEST_DEPTH)
    return depth[step // 2 :: step, step // 2 :: step]


def decide_near(sources: Sequence[Source], name: object) -> str:
    """Whether near is bright or dark in these maps; logs the choice."""

    def ballot(source: Source) -> Array | None:
        try:
            return depths.rescale(depths.thin(read_depth(source)))
        except InputError:
            return None  # reported when its turn comes

    voters = sources[:: -(-len(sources) // VOTERS)]
    maps = [m for m in threaded(ballot, voters) if m is not None]
    near, votes, total = depths.vote(maps)
    if total:
        log.info(
            f"{name}: taking near as {near} (the bottom is then nearer "
            f"than the top in {votes} of {total} maps)"
        )
    return near


def load_pair(
    rgb: Source, depth: Source, near: str, convention: str
) -> tuple[Array, Array]:
    """A photograph, and its depth in [0, 1].

    The ``stored`` convention is the papers': 8-bit depth is divided by
    255 and otherwise left alone.
    """
    photo, stored = read_rgb(rgb), small_depth(depth)
    check_upright(photo, stored, depth)
    if convention == "stored" and stored.dtype == np.uint8:
        values = stored.astype(np.float32) / 255
        return photo, values if near == "bright" else 1 - values
    try:
        return photo, depths.normalise(stored, near)
    except InputError as error:
        raise InputError(f"{label(depth)}: {error}") from None
