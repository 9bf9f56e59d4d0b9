"""What bfloat16 does to trained models' S-measure.

    python benchmarks/precision.py DIR IMAGES RUN...

A CPU without bfloat16 emulates it, slowly, so this gives no timings.
"""

import sys

import numpy as np

from rgbdlab import checkpoint
from rgbdlab.data.splits import load_splits
from rgbdlab.experiments.scoring import predictions
from rgbdlab.metrics import pysod

data, count, *runs = sys.argv[1:]
for run in runs:
    s = []
    for precision in "float32", "bfloat16":
        network = checkpoint.load(run, precision=precision)
        items = load_splits(network.config, data).validation[
            : int(count)
        ]
        pairs = predictions(network, items)
        s.append([pysod(*pair)["s_measure"] for pair in pairs])
    change, config = np.subtract(s[1], s[0]), network.config
    error = change.std(ddof=1) / len(change) ** 0.5
    print(
        f"{config.network} at {config.side} pixels,",
        f"{len(change)} images: S {np.mean(s[0]):.4f},",
        f"change {change.mean():+.4f} ± {error:.4f}",
    )
