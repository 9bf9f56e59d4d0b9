"""What S a trained network loses with another image's depth.

    python benchmarks/depth_swap.py DIR RUN...

Each test image gets the depth of the one half its set away, since
neighbours in a set can show the same room. DiffRGBD takes one step.
"""

import sys

import numpy as np

from rgbdlab import checkpoint
from rgbdlab.data.splits import Item, load_splits
from rgbdlab.experiments import records, statistics
from rgbdlab.experiments.scoring import score
from rgbdlab.models import Network


def with_depth_of(item: Item, other: Item) -> Item:
    return item._replace(
        load=lambda: item.load()._replace(depth=other.load().depth)
    )


def s_measures(network: Network, items: list[Item]) -> np.ndarray:
    scores = score(network, items)["pysod"]
    return np.array([image["s_measure"] for image in scores])


data, *runs = sys.argv[1:]
for run in runs:
    samples = "sampling_steps" in records.read(run)["config"]
    network = checkpoint.load(
        run, **{"sampling_steps": 1} if samples else {}
    )
    config = network.config
    for name, items in load_splits(config, data).test.items():
        half = len(items) // 2
        others = items[half:] + items[:half]
        swapped = list(map(with_depth_of, items, others))
        own = s_measures(network, items)
        gap = statistics.gap((s_measures(network, swapped) - own)[None])
        print(
            f"{config.network} {config.variant}, {name}:",
            f"S {own.mean():.4f},",
            f"change {gap.mean:+.4f} ± {gap.margin():.4f}",
            flush=True,
        )
