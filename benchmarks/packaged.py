"""The figures on the packaged model's card, as JSON.

    python benchmarks/packaged.py DIR > benchmarks/results/packaged.json

DIR is the laptop set. Depth is altered after loading, so the vote on
its direction cannot undo an inversion.
"""

import json
import sys

from rgbdlab import checkpoint
from rgbdlab.data.splits import load_splits
from rgbdlab.experiments.scoring import predictions
from rgbdlab.metrics import pysod, summarise
from rgbdlab.storage import digest

network = checkpoint.load()
splits = load_splits(network.config, sys.argv[1])


def with_depth(item, source, invert=False):
    def load():
        depth = source.load().depth
        return item.load()._replace(
            depth=1 - depth if invert else depth
        )

    return item._replace(load=load)


def score(items, network=network):
    scores = (pysod(*pair) for pair in predictions(network, items))
    return summarise(scores, "pysod").scores | {"images": len(items)}


few, slow = splits.validation[:30], checkpoint.load(sampling_steps=10)
sets = {
    "validation": {"own": score(few), "ten steps": score(few, slow)}
}
for name, items in splits.test.items():
    # Neighbours by name often show the same room.
    others = items[len(items) // 2 :] + items[: len(items) // 2]
    sets[name] = {
        "own": score(items),
        "inverted": score([with_depth(i, i, True) for i in items]),
        "another's": score(list(map(with_depth, items, others))),
    }
weights = checkpoint.locate(checkpoint.PACKAGED).read_bytes()
print(json.dumps({"weights": digest(weights), "sets": sets}, indent=1))
