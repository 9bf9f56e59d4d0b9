"""Depth in one convention: 0 to 1, near is bright, no holes."""

from collections.abc import Iterable

import cv2
import numpy as np
from numpy import ndarray as Array

from rgbdlab.errors import InputError

NEAR = ("bright", "dark")


def thin(depth: Array) -> Array:
    """Enough of a map's pixels for statistics, whatever its size."""
    step = max(round(depth.size**0.5 / 160), 1)
    return depth[::step, ::step]


def find_holes(depth: Array) -> Array:
    """Where the sensor measured nothing, (H, W) bool.

    NaN and infinity are always holes. Zero is one when a gap parts it
    from the other values, as no sensor measures right at its lens. In
    a map that runs smoothly down to zero, it is a value like any other.
    """
    holes, sample = ~np.isfinite(depth), thin(depth)
    values = sample[np.isfinite(sample) & (sample != 0)]
    spacing = np.diff(np.unique(values)[:4])
    if spacing.size:
        gap, high = np.percentile(values, [0.1, 90])
        if gap > max(0.012 * high, 3 * spacing.min()):
            holes |= depth == 0
    return holes


def fill(depth: Array, holes: Array) -> Array:
    """Give each hole the value of the nearest measured pixel."""
    _, nearest = cv2.distanceTransformWithLabels(
        holes.astype(np.uint8),
        cv2.DIST_L2,
        3,
        labelType=cv2.DIST_LABEL_PIXEL,
    )
    return depth[~holes][nearest - 1]


def value_range(values: Array) -> tuple[float, float]:
    """The smallest and largest value that is not an outlier."""
    low, high = np.percentile(values, [2, 98])
    margin = (high - low) / 2
    kept = values[(values >= low - margin) & (values <= high + margin)]
    kept = kept if high > low else values
    return float(kept.min()), float(kept.max())


def rescale(depth: Array) -> Array:
    """Stored depth to float32 in [0, 1], its polarity unchanged."""
    depth = depth.astype(np.float32)
    holes = find_holes(depth)
    if holes.all():
        raise InputError("the depth map has no finite value")
    values = thin(depth)[~thin(holes)]
    if not values.size or not np.ptp(values):
        values = depth[~holes]
    low, high = value_range(values)
    if low == high:
        raise InputError(f"the depth map is constant ({low:g})")
    depth = fill(depth, holes) if holes.any() else depth
    return ((depth - low) / (high - low)).clip(0, 1)


def vote(depths: Iterable[Array]) -> tuple[str, int, int]:
    """Whether near is bright or dark, with the votes for it and in all.

    The bottom of a picture is usually nearer than its top. That settles
    a folder, but for a single map it is only a good guess.
    """
    votes = []
    for depth in depths:
        quarter = max(len(depth) // 4, 1)
        votes.append(depth[-quarter:].mean() >= depth[:quarter].mean())
    bright, total = int(sum(votes)), len(votes)
    if 2 * bright >= total:
        return "bright", bright, total
    return "dark", total - bright, total


def normalise(depth: Array, near: str) -> Array:
    """Stored depth to our convention, (H, W) float32."""
    depth = rescale(depth)
    return depth if near == "bright" else 1 - depth
