"""Saliency metrics under the ``pysod`` and ``vst`` protocols.

A prediction and its mask are (H, W) uint8. An 8-bit map has only 256
levels, so all but weighted F follow from histograms, and the 256
thresholds cost no more than one. book/reference/metrics.md lists where
the protocols differ.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import product

import cv2
import numpy as np
from numpy import ndarray as Array
from PIL import Image

from rgbdlab.errors import InputError

BETA2 = 0.3  # F weighs precision above recall
EPS = float(np.finfo(np.float64).eps)
LEVELS = np.arange(256)
Scores = dict[str, float | Array]  # numbers, and curves over thresholds


def histogram(pred: Array, where: Array | None = None) -> Array:
    """Pixels at each level, (256,), among those that ``where`` sets."""
    if not pred.size:
        return np.zeros(256)
    counts = cv2.calcHist([pred], [0], where, [256], [0, 256])
    return counts.ravel().astype(np.float64)


def quadrant_histograms(pred: Array, fg: Array, cut: int) -> Array:
    """(4, 2, 256): quadrant, background or foreground, level.

    The quadrants meet ``cut`` pixels past the foreground's centroid.
    """
    m = cv2.moments(fg, binaryImage=True)
    y, x = (
        round(m[k] / max(m["m00"], 1)) + cut for k in ("m01", "m10")
    )
    counts = []
    for part in product(np.s_[:y, y:], np.s_[:x, x:]):
        inside = histogram(pred[part], fg[part])
        counts.append([histogram(pred[part]) - inside, inside])
    return np.array(counts)


def moments(counts: Array, values: Array) -> tuple[float, float]:
    """Mean and sample variance, from a histogram of ``values``."""
    n = counts.sum()
    mean = (counts / n) @ values
    return mean, counts @ (values - mean) ** 2 / max(n - 1, 1)


def object_score(counts: Array, values: Array) -> float:
    """1 when the values are all 1; less when low or uneven."""
    mean, variance = moments(counts, values)
    return 2 * mean / (mean**2 + 1 + variance**0.5 + EPS)


def region_score(counts: Array, values: Array) -> float:
    """SSIM of prediction and mask in one quadrant; counts (2, 256)."""
    x, var_x = moments(counts.sum(0), values)
    y, var_y = moments(counts.sum(1), np.array([0.0, 1.0]))
    centred = np.outer([-y, 1 - y], values - x)
    covariance = (counts * centred).sum() / max(counts.sum() - 1, 1)
    top = 4 * x * y * covariance
    bottom = (x**2 + y**2) * (var_x + var_y)
    return top / (bottom + EPS) if top else float(bottom == 0)


def s_measure(quadrants: Array, values: Array) -> float:
    """Half the object score plus half the region score."""
    bg, fg = quadrants.sum(0)
    n = quadrants.sum()
    if not fg.any():
        return 1 - bg @ values / n
    if not bg.any():
        return fg @ values / n
    objects = fg.sum() * object_score(fg, values)
    objects += bg.sum() * object_score(bg, 1 - values)
    regions = sum(
        q.sum() * region_score(q, values) for q in quadrants if q.any()
    )
    return max((objects + regions) / (2 * n), 0.0)


def ratio(top: Array, bottom: Array) -> Array:
    """top / bottom, with 0 for what is undefined."""
    return top / np.where(bottom == 0, 1, bottom)


def threshold_curves(
    counts: Array, truth: Array, on: Array
) -> dict[str, Array]:
    """Precision, recall, F and E at each of T thresholds.

    ``counts`` (G, 256) is the joint histogram of the mask, whose G
    values are ``truth``, and the prediction. ``on`` (T, 256) says
    which levels pass each threshold.
    """
    n, per_value = counts.sum(), counts.sum(1)
    passed = on.astype(np.float64) @ counts.T  # (T, G)
    precision = ratio(passed @ truth, passed.sum(1))
    recall = ratio(passed @ truth, per_value @ truth)
    f = ratio(
        (1 + BETA2) * precision * recall, BETA2 * precision + recall
    )
    # E: every pixel of a kind has the same alignment.
    g = truth - (per_value / n) @ truth
    share = passed.sum(1, keepdims=True) / n
    e = np.zeros(len(on))
    for p, pixels in (1 - share, passed), (-share, per_value - passed):
        alignment = 2 * p * g / (p**2 + g**2 + EPS)
        e += (pixels * (alignment + 1) ** 2 / 4).sum(1) / max(n - 1, 1)
    return {"precision": precision, "recall": recall, "f": f, "e": e}


# Offsets by distance; ties go left, then up, as in SciPy's transform.
NEARBY = np.array(
    sorted(
        product(range(-4, 5), repeat=2),
        key=lambda d: (d[0] ** 2 + d[1] ** 2, d[1], d[0]),
    )
)


def foreground_error(error: Array, fg: Array) -> float:
    """Total foreground error, eased where its neighbours' is lower.

    The 7×7 blur reaches three pixels past the outline, so only that
    band needs the error of its nearest foreground pixel.
    """
    band = cv2.dilate(fg, np.ones((7, 7), np.uint8)) > fg
    fg, band, error = (np.pad(a, 4) for a in (fg > 0, band, error))
    at = np.flatnonzero(band)
    near = at[:, None] + NEARBY @ (fg.shape[1], 1)
    nearest = near[np.arange(len(at)), fg.ravel()[near].argmax(1)]
    spread = error * fg
    spread.flat[at] = error.flat[nearest]
    blurred = cv2.GaussianBlur(spread, (7, 7), 5)
    return np.minimum(error, blurred)[fg].sum()


def weighted_f(pred: Array, fg: Array, values: Array) -> float:
    """F on errors weighted by place (Margolin et al., 2014)."""
    area = cv2.countNonZero(fg)
    if not area:
        return 0.0
    x, y, w, h = cv2.boundingRect(fg)
    box = np.s_[max(y - 3, 0) : y + h + 3, max(x - 3, 0) : x + w + 3]
    hit = area - foreground_error(
        cv2.LUT(pred[box], 1 - values), fg[box]
    )

    bg = 1 - fg
    distance = cv2.distanceTransform(
        bg, cv2.DIST_L2, cv2.DIST_MASK_PRECISE
    )
    # OpenCV's last bit varies between calls, but each square is whole.
    distance = np.sqrt(np.rint(distance**2))
    weight: Array = 2 - cv2.exp(distance * np.float32(np.log(0.5) / 5))
    weight *= cv2.LUT(pred, values.astype(np.float32))
    false = cv2.mean(weight, bg)[0] * (fg.size - area)
    precision, recall = hit / (hit + false + EPS), hit / area
    return 2 * precision * recall / (precision + recall + EPS)


def pysod(pred: Array, mask: Array) -> Scores:
    """One image's scores as PySODMetrics defines them."""
    if pred.shape != mask.shape:
        pred = cv2.resize(pred, mask.shape[::-1])
    values = LEVELS / 255
    low, high = values[[pred.min(), pred.max()]]
    if high > low:
        values = ((values - low) / (high - low)).clip(0, 1)
    fg = (mask > 128).view(np.uint8)
    quadrants = quadrant_histograms(pred, fg, cut=1)
    counts, n = quadrants.sum(0), pred.size

    adaptive = values >= min(2 * counts.sum(0) @ values / n, 1)
    fixed = (values * 255).astype(np.uint8) >= LEVELS[:, None]
    on = np.vstack([fixed, adaptive])
    curves = threshold_curves(counts, np.array([0.0, 1.0]), on)
    if not counts[1].any():
        curves["e"] = ~on @ counts[0] / max(n - 1, 1)
    elif not counts[0].any():
        curves["e"] = on @ counts[1] / max(n - 1, 1)
    return {
        "mae": (counts[0] @ values + counts[1] @ (1 - values)) / n,
        "s_measure": s_measure(quadrants, values),
        "adaptive_f": curves["f"][-1],
        "adaptive_e": curves["e"][-1],
        "weighted_f": weighted_f(pred, fg, values),
    } | {name: curve[:-1] for name, curve in curves.items()}


def vst(pred: Array, mask: Array) -> Scores:
    """One image's scores as VST's evaluator defines them."""
    if pred.shape != mask.shape:
        resized = Image.fromarray(pred).resize(
            mask.shape[::-1], Image.Resampling.BILINEAR
        )
        pred = np.asarray(resized)
    # float32, so that a level on a threshold falls to the same side
    raw = LEVELS.astype(np.float32) / 255
    low, high = raw[[pred.min(), pred.max()]]
    values = ((raw - low) / (high - low + 1e-20)).clip(0, 1)
    on = values >= np.linspace(0, 1, 255, dtype=np.float32)[:, None]

    joint = cv2.calcHist(
        [mask, pred], [0, 1], None, [256] * 2, [0, 256] * 2
    )
    used = joint.any(1)
    counts, truth = joint[used].astype(np.float64), LEVELS[used] / 255
    errors = np.abs(truth[:, None] - LEVELS / 255)
    fg = (mask >= 128).view(np.uint8)
    quadrants = quadrant_histograms(pred, fg, cut=0)
    return {
        "mae": (counts * errors).sum() / pred.size,
        "s_measure": s_measure(quadrants, values.astype(np.float64)),
    } | threshold_curves(counts, truth, on)


PROTOCOLS: dict[str, Callable[[Array, Array], Scores]] = {
    "pysod": pysod,
    "vst": vst,
}


@dataclass(frozen=True)
class Summary:
    """A data set's scores, and its curves, lowest threshold first."""

    protocol: str
    images: int
    scores: dict[str, float]
    curves: dict[str, list[float]]


def summarise(per_image: Iterable[Scores], protocol: str) -> Summary:
    """Average over images, in constant memory.

    Max F and max E are the peaks of the averaged curves: one threshold
    serves the whole data set.
    """
    totals: dict[str, Array] = {}
    images = 0
    for scores in per_image:
        images += 1
        for name, value in scores.items():
            totals[name] = np.add(totals.get(name, 0), value)
    if not images:
        raise InputError("There are no images to score")
    means = {name: total / images for name, total in totals.items()}
    curves = {k: v.tolist() for k, v in means.items() if v.ndim}
    numbers = {k: float(v) for k, v in means.items() if not v.ndim}
    for name in "fe":
        numbers[f"mean_{name}"] = float(means[name].mean())
        numbers[f"max_{name}"] = float(means[name].max())
    return Summary(protocol, images, numbers, curves)
