"""Grids of photographs, depth maps and masks."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from numpy import ndarray as Array

from rgbdlab.data.samples import Sample, resize

MISSED, INVENTED = (0, 114, 178), (213, 94, 0)


def grid(
    rows: Mapping[str, Sequence[Array]], titles: Sequence[str] = ()
) -> None:
    """Labelled rows of (H, W) or (H, W, 3) images, all drawn square.

    Bytes run from 0 to 255 and anything else from 0 to 1. Nothing is
    stretched, so a faint map looks faint.
    """
    columns = max(map(len, rows.values()))
    cell = min(7 / columns, 1.6)
    size = (cell * columns + 0.3, cell * len(rows) + 0.3)
    _, axes = plt.subplots(
        len(rows), columns, figsize=size, squeeze=False
    )
    for row, (label, images) in zip(axes, rows.items()):
        row[0].set_ylabel(label, parse_math=False, fontsize=8)
        for ax in row:
            ax.set(xticks=[], yticks=[])
        for ax, image in zip(row, map(np.asarray, images)):
            top = 255 if image.dtype == np.uint8 else 1
            ax.imshow(
                image,
                "gray",
                vmin=0,
                vmax=top,
                extent=(0, 1, 0, 1),
                interpolation="nearest" if len(image) < 64 else "auto",
            )
            ax.spines[:].set(visible=True, color="0.8")
    for ax, title in zip(axes[0], titles):
        short = title if len(title) <= 18 else "…" + title[-13:]
        ax.set_title(short, parse_math=False, fontsize=7.5)


def show_samples(
    samples: Sequence[Sample], **rows: Sequence[Array]
) -> None:
    """A column for each sample, with any further ``rows`` below."""
    names, rgb, depth, mask = zip(*samples)
    grid({"RGB": rgb, "depth": depth, "mask": mask} | rows, names)


def contact_sheet(
    sets: Mapping[str, Sequence[Sample]], path: Path
) -> None:
    """A few samples of each set, as training will see them."""
    rows = {}
    for name, samples in sets.items():
        _, *images = zip(*samples)
        for role, row in zip(("RGB", "depth", "mask"), images):
            rows[f"{name[:16]}\n{role}"] = [
                resize(a, 160, 160) for a in row
            ]
    grid(rows)
    plt.savefig(path)
    plt.close()


def errors(pred: Array, mask: Array) -> Array:
    """White where right, blue where missed, orange where invented."""
    found, truth = resize(pred, *mask.shape) > 128, mask > 128
    picture = np.zeros((*mask.shape, 3), np.uint8)
    picture[found & truth] = 255
    picture[truth & ~found] = MISSED
    picture[found & ~truth] = INVENTED
    return picture
