"""Pictures to make from a photograph and its map, both uint8."""

import cv2
import numpy as np
from numpy import ndarray as Array

OUTLINE = (255, 214, 0)


def to_map(values: Array, shape: tuple[int, ...]) -> Array:
    """Values in [0, 1] as an 8-bit (H, W) map. It is not stretched."""
    return cv2.convertScaleAbs(
        cv2.resize(values, shape[::-1]), alpha=255
    )


def cutout(photo: Array, saliency: Array) -> Array:
    """The photograph with the map as its alpha, (H, W, 4)."""
    return np.dstack([photo, saliency])


def overlay(photo: Array, saliency: Array) -> Array:
    """The object outlined, on a darkened background, (H, W, 3)."""
    light = cv2.convertScaleAbs(saliency, alpha=0.7, beta=0.3 * 255)
    picture = cv2.multiply(photo, cv2.merge([light] * 3), scale=1 / 255)
    contours, _ = cv2.findContours(
        (saliency > 128).view(np.uint8),
        cv2.RETR_LIST,
        cv2.CHAIN_APPROX_SIMPLE,
    )
    width = max(round(saliency.size**0.5 / 250), 1)
    return cv2.drawContours(picture, contours, -1, OUTLINE, width)
