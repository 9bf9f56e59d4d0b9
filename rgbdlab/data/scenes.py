"""Generated scenes: textured objects on a ground plane, exact depth.

Neither modality is enough. Colour misses a camouflaged object and
falls for a poster; depth cannot tell an object from a grey rock, and
is sometimes broken.
"""

import colorsys

import cv2
import numpy as np
from numpy import ndarray as Array
from numpy.random import Generator

from rgbdlab.data.depth import normalise
from rgbdlab.data.samples import Sample, resize

KINDS = (
    "plain",
    "camouflage",
    "poster",
    "clutter",
    "several",
    "bad-depth",
)


def noise(rng: Generator, side: int, cells: int) -> Array:
    """Smooth noise of about unit spread, (side, side)."""
    coarse = rng.standard_normal((cells, cells), np.float32)
    return cv2.resize(
        coarse, (side, side), interpolation=cv2.INTER_CUBIC
    )


def colour(hue: float, saturation: float, value: float) -> Array:
    rgb = colorsys.hsv_to_rgb(hue % 1, saturation, value)
    return np.array(rgb, np.float32)


def silhouette(
    rng: Generator, side: int, x: float, foot: float, size: float
) -> Array:
    """A blob, often with legs and a neck, that stands at (x, foot)."""
    canvas = np.zeros((side, side), np.uint8)
    legs = size * rng.uniform(0.3, 0.6) * (rng.random() < 0.5)
    wide = rng.uniform(0.75, 1.3)
    y = foot - legs - 0.9 * size / wide
    angle = np.linspace(0, 2 * np.pi, 48)
    radius = size * (
        1
        + sum(
            rng.uniform(0, 0.3 / k)
            * np.cos(k * angle + rng.uniform(0, 7))
            for k in (2, 3, 4)
        )
    )

    def at(u: float, v: float) -> tuple[int, int]:
        return round(u * side), round(v * side)

    outline = np.c_[
        x + wide * radius * np.cos(angle),
        y + radius * np.sin(angle) / wide,
    ]
    cv2.fillPoly(canvas, [(outline * side).astype(np.int32)], (1,))
    thin = max(round(0.2 * size * side), 1)
    for lean in (-0.5, 0.5) if legs else ():
        u = x + lean * size * wide
        cv2.line(canvas, at(u, y), at(u, foot), (1,), thin)
    if rng.random() < 0.5:
        head = at(x + rng.uniform(-1, 1) * size, y - 1.3 * size / wide)
        cv2.line(canvas, at(x, y), head, (1,), thin)
        cv2.circle(canvas, head, round(0.3 * size * side), (1,), -1)
    return canvas


class Canvas:
    """A picture, its nearness (1 / distance) and its mask."""

    def __init__(self, rng: Generator, side: int):
        self.rng, self.side = rng, side
        axis = np.linspace(0, 1, side, dtype=np.float32)
        self.x, self.y = np.meshgrid(axis, axis)
        self.horizon = rng.uniform(0.25, 0.45)
        self.near = self.ground(self.y)
        self.mask = np.zeros((side, side), np.uint8)

        # Tiles that shrink towards the wall, under some mottling
        u, v = 3 * (self.x - 0.5) / self.near, 3 / self.near
        tiles = np.tanh(4 * np.sin(3 * u) * np.sin(3 * v))
        on_floor = self.y > self.horizon
        light = 1 + rng.uniform(0, 0.08) * tiles * on_floor
        light += 0.05 * noise(rng, side, 6) + 0.04 * noise(
            rng, side, 32
        )
        wall, floor = (
            colour(rng.random(), rng.uniform(0.05, 0.3), value)
            for value in (rng.uniform(0.6, 0.9), rng.uniform(0.4, 0.7))
        )
        self.rgb = np.where(on_floor[..., None], floor, wall)
        self.rgb *= light[..., None]

    def ground(self, y: Array | float) -> Array:
        """Nearness is linear in the row on a floor, flat on a wall."""
        rise = np.maximum(y - self.horizon, 0) / (1 - self.horizon)
        return 0.2 + 0.8 * rise

    def paint(self, vivid: bool) -> Array:
        """Bright stripes for an object, mottled grey for a rock."""
        rng = self.rng
        if not vivid:
            grey = colour(rng.random(), 0.1, rng.uniform(0.3, 0.7))
            return (
                grey * (1 + 0.12 * noise(rng, self.side, 20))[..., None]
            )
        hue, (a, b) = rng.random(), rng.uniform(-45, 45, 2)
        wave = np.sin(
            a * self.x + b * self.y + noise(rng, self.side, 5)
        )
        first, second = (
            colour(h, rng.uniform(0.7, 1), rng.uniform(0.75, 1))
            for h in (hue, hue + rng.uniform(0.03, 0.15))
        )
        return np.where(wave[..., None] > 0, first, second)

    def add(
        self, what: str, x: float, foot: float, size: float
    ) -> None:
        """Draw an "object", "hidden" object, "poster" or "rock"."""
        shape = silhouette(self.rng, self.side, x, foot, size)
        inward = cv2.distanceTransform(shape, cv2.DIST_L2, 3)
        bulge = np.sqrt(inward / max(inward.max(), 1))
        near = self.ground(foot) + 0.04 + 0.06 * bulge
        seen = (shape > 0) & (near > self.near)
        if what in ("object", "rock", "poster"):
            shadow = ((self.x - x) / size) ** 2
            shadow += (4 * (self.y - foot) / size) ** 2
            self.rgb *= (1 - 0.4 * np.exp(-shadow))[..., None]
            shaded = self.paint(what != "rock")
            shaded *= (0.65 + 0.35 * bulge)[..., None]
            self.rgb[seen] = shaded[seen]
        if what != "poster":
            self.near[seen] = near[seen]
            self.mask[seen] = 0 if what == "rock" else 255


def break_depth(rng: Generator, distance: Array) -> Array:
    """What a poor sensor does: a shift, noise, and holes."""
    side = len(distance)
    shift = np.c_[np.eye(2), rng.uniform(-0.06, 0.06, 2) * side]
    distance = cv2.warpAffine(
        distance, shift, (side, side), borderMode=cv2.BORDER_REPLICATE
    )
    distance = distance * (1 + 0.08 * noise(rng, side, 24).clip(-3, 3))
    return distance * (noise(rng, side, 8) < 0.6)


def name(number: int) -> str:
    return f"{KINDS[number % len(KINDS)]}_{number}"


def scene(number: int, side: int = 64) -> Sample:
    """Scene ``number``, of the kind ``KINDS[number % 6]``."""
    rng, kind = (
        np.random.default_rng(number),
        KINDS[number % len(KINDS)],
    )
    canvas, between = Canvas(rng, 2 * side), rng.uniform
    left, right = rng.permutation(
        [between(0.2, 0.3), between(0.7, 0.8)]
    )
    x, size = between(0.3, 0.7), between(0.17, 0.26)
    if kind in ("poster", "several"):
        x, size = left, between(0.15, 0.2)
        other = "poster" if kind == "poster" else "object"
        canvas.add(other, right, between(0.65, 0.9), between(0.15, 0.2))
    foot = between(0.72, 0.92)
    if kind == "clutter":
        for u in left, right:
            canvas.add("rock", u, between(0.55, 0.7), between(0.1, 0.2))
    canvas.add(
        "hidden" if kind == "camouflage" else "object", x, foot, size
    )
    if kind == "clutter":  # one more, in front
        canvas.add("rock", between(0.2, 0.8), 1.0, between(0.08, 0.13))

    distance = 1 / resize(canvas.near.astype(np.float32), side, side)
    if kind == "bad-depth":
        distance = break_depth(rng, distance)
    disparity = np.divide(
        1, distance, where=distance > 0, out=0 * distance
    )
    rgb = (canvas.rgb.clip(0, 1) * 255).astype(np.uint8)
    return Sample(
        name(number),
        resize(rgb, side, side),
        normalise(disparity, "bright"),
        resize(canvas.mask, side, side),
    )
