"""What real sensors do to depth, for training and for testing.

Estimated depth is smooth, complete and aligned. A network that has
seen nothing else trusts it blindly. Each fault maps (H, W) float32 in
[0, 1], near bright, to the same.
"""

import cv2
import numpy as np
from numpy import ndarray as Array
from numpy.random import Generator

from rgbdlab.data.depth import fill


def stretch(depth: Array) -> Array:
    return (depth - depth.min()) / max(np.ptp(depth), 1e-6)


def blobs(depth: Array, cells: int, rng: Generator) -> Array:
    """Smooth standard noise, ``cells`` bumps across."""
    coarse = rng.standard_normal((cells, cells), np.float32)
    size = depth.shape[::-1]
    return cv2.resize(coarse, size, interpolation=cv2.INTER_CUBIC)


def metric(depth: Array, rng: Generator) -> Array:
    """Estimators give 1 / distance; sensors give the distance."""
    return stretch(-1 / (depth + rng.uniform(0.1, 1)))


def short_range(depth: Array, rng: Generator) -> Array:
    """Everything past the sensor's reach looks equally far."""
    far = float(np.quantile(depth, rng.uniform(0.1, 0.5)))
    return stretch(depth.clip(far))


def warped(depth: Array, rng: Generator) -> Array:
    """A stereo match gone wrong: more error than signal."""
    error = blobs(depth, int(rng.integers(4, 16)), rng)
    return stretch(depth + rng.uniform(0.05, 0.4) * error)


def coarse(depth: Array, rng: Generator) -> Array:
    side = int(rng.integers(24, 80))
    low = cv2.resize(depth, (side, side), interpolation=cv2.INTER_AREA)
    return cv2.resize(low, depth.shape[::-1])


def shifted(depth: Array, rng: Generator) -> Array:
    """The two lenses are not in the same place."""
    offset = rng.normal(0, 0.012, 2) * depth.shape[::-1]
    move = np.column_stack([np.eye(2), offset])
    return cv2.warpAffine(
        depth, move, depth.shape[::-1], borderMode=cv2.BORDER_REPLICATE
    )


def noisy(depth: Array, rng: Generator) -> Array:
    grain = blobs(depth, int(rng.integers(32, 128)), rng)
    return (depth + rng.uniform(0.005, 0.04) * grain).clip(0, 1)


def terraced(depth: Array, rng: Generator) -> Array:
    levels = int(rng.integers(8, 48))
    return (depth * levels).round() / levels


def holes(depth: Array, rng: Generator) -> Array:
    """Lost patches, most of them along edges, where shadows fall.

    Some stay black, as in 8-bit files that were stretched to 0-255.
    """
    edges = cv2.morphologyEx(depth, cv2.MORPH_GRADIENT, np.ones((5, 5)))
    risk = blobs(depth, int(rng.integers(8, 32)), rng) + 6 * edges
    lost = risk > np.quantile(risk, rng.uniform(0.8, 0.98))
    return fill(depth, lost) if rng.random() < 0.7 else depth * ~lost


def inverted(depth: Array, rng: Generator) -> Array:
    return 1 - depth


# In the order that they happen, with the chance of each in training
FAULTS = {
    metric: 0.4,
    short_range: 0.15,
    warped: 0.12,
    coarse: 0.2,
    shifted: 0.3,
    noisy: 0.3,
    terraced: 0.15,
    holes: 0.35,
    inverted: 0.3,
}


def spoil(depth: Array, rng: Generator) -> Array:
    """A random handful of the faults."""
    for fault, chance in FAULTS.items():
        if rng.random() < chance:
            depth = fault(depth, rng)
    return depth
