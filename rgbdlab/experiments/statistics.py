"""Is a gap between two variants more than noise?

Other seeds would give another gap, and so would other test images. An
interval has to allow for both.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy import ndarray as Array
from scipy import optimize, stats

ALPHA = 0.05


class Gap(NamedTuple):
    """A mean difference, and the two parts of its variance."""

    mean: float
    variances: Array  # from the seeds, and from the images
    seeds: int
    images: int

    def margin(self, alpha: float = ALPHA) -> float:
        """Half an interval. Each part gets its own t (Banerjee's rule).

        With three seeds, pooling the parts would be too confident.
        """
        freedom = max(self.seeds - 1, 1), self.images - 1
        t = stats.t.isf(alpha / 2, freedom)
        return float(np.sqrt(t**2 @ self.variances))

    @property
    def p(self) -> float:
        """The level at which the interval just reaches zero."""
        low, size = 1e-12, abs(self.mean)
        if size == 0 or self.margin(low) <= size:
            return low if size else 1.0
        return optimize.brentq(lambda a: self.margin(a) - size, low, 1)

    def detectable(self, comparisons: int = 1) -> float:
        """About the smallest gap that we would find 4 times in 5."""
        spread = float(self.variances.sum()) ** 0.5
        bar = self.margin(ALPHA / comparisons)
        return bar + stats.norm.ppf(0.8) * spread


def gap(differences: Array) -> Gap:
    """From paired differences, (seeds, images).

    One seed shows nothing of the seeds' variance, which is left at 0.
    """
    seeds, images = differences.shape
    by_seed, by_image = differences.mean(1), differences.mean(0)
    mean = differences.mean()
    if seeds == 1:
        of_images = by_image.var(ddof=1) / images
        return Gap(float(mean), np.array([0, of_images]), 1, images)
    rest = differences - by_seed[:, None] - by_image + mean
    chance = np.square(rest).sum() / (seeds - 1) / (images - 1)
    # Chance shows in both spreads, and must be counted once.
    of_images = max(by_image.var(ddof=1) - chance / seeds, 0)
    variances = [by_seed.var(ddof=1) / seeds, of_images / images]
    return Gap(float(mean), np.array(variances), seeds, images)


def holm(p: Sequence[float]) -> Array:
    """Holm's adjusted p-values, for several tests made together."""
    order = np.argsort(p)
    scaled = np.sort(p) * np.arange(len(p), 0, -1)
    return np.maximum.accumulate(scaled).clip(0, 1)[order.argsort()]
