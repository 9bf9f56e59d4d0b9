"""The damaged mask that DiffRGBD noises in training.

The paper does not mention it; its release takes it from CamoDiffusion.
Because x_t holds a mask with mistakes, copying x_t is never enough, and
the network has to learn to correct it from the image.
"""

import cv2
import numpy as np
from numpy import ndarray as Array
from numpy.random import Generator

NATIVE_SIDE = 350  # the edits' sizes are meant for images of this side


def simplify(mask: Array, rng: Generator) -> Array:
    """Cut a thin part off each outline; keep a tenth of the rest."""
    contours, _ = cv2.findContours(
        mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE
    )
    # A small image has short outlines, and needs more of their points.
    share = min(0.1 * max(NATIVE_SIDE / mask.size**0.5, 1), 1)
    polygons = []
    for contour in contours:
        points, run = contour[:, 0], len(contour) // 10
        if not run:
            continue
        gaps = np.square(points[run:] - points[:-run]).sum(1)
        closest = gaps.argsort(kind="stable")[: max(len(gaps) // 10, 1)]
        start = rng.choice(closest)
        points = np.delete(points, np.s_[start : start + run], 0)
        count = max(int(share * len(points)), 1)
        keep = np.sort(rng.choice(len(points), count, replace=False))
        polygons.append(points[keep])
    if not polygons:
        return mask
    return cv2.fillPoly(np.zeros_like(mask), polygons, (1,))


def edit(mask: Array, draws: list[float], scale: float) -> None:
    """Dilate or erode inside one rectangle, in place."""
    top, left, tall, wide, seed, size, shape, grow = draws
    h, w = mask.shape
    y, x = int(top * h), int(left * w)
    part = mask[y : y + 1 + int(tall * (h - y))]
    part = part[:, x : x + 1 + int(wide * (w - x))]
    if seed < 0.25:
        part[len(part) // 2, part.shape[1] // 2] = seed < 0.125
    n = max(round((3 + int(7 * size)) * scale), 2)
    element = cv2.getStructuringElement(
        *[
            (cv2.MORPH_RECT, (n, n)),
            (cv2.MORPH_ELLIPSE, (n, n)),
            (cv2.MORPH_ELLIPSE, (n, n // 2)),
            (cv2.MORPH_ELLIPSE, (n // 2, n)),
        ][int(4 * shape)]
    )
    part[:] = (cv2.dilate if grow < 0.5 else cv2.erode)(part, element)


def damage(mask: Array, rng: Generator) -> Array:
    """An (H, W) mask to one of 0 and 1, with an IoU of about 0.9."""
    polygon = simplify((mask > 0).astype(np.uint8), rng)
    damaged, target = polygon.copy(), rng.uniform(0.8, 1)
    scale = mask.size**0.5 / NATIVE_SIDE
    for _ in range(250):
        for draws in rng.random((4, 8)).tolist():
            edit(damaged, draws, scale)
        overlap = np.count_nonzero(damaged & polygon)
        if overlap <= target * np.count_nonzero(damaged | polygon):
            break
    return damaged
