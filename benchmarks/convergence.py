"""Validation S on generated scenes, for runs of several lengths.

    python benchmarks/convergence.py NETWORK VARIANT STEPS,... [K=V...]

Each length is a whole run, at seed 0. One run's loss curve will not
do: it flattens when the learning rate ends, converged or not.
"""

import sys

from rgbdlab.data.splits import load_splits
from rgbdlab.experiments import records, runs
from rgbdlab.experiments.variants import variant

network, name, lengths, *pairs = sys.argv[1:]
settings = dict(pair.split("=") for pair in pairs)
for steps in lengths.split(","):
    config = variant(network, "smoke", name, steps=steps, **settings)
    splits = load_splits(config)
    out = runs.run_folder(config, splits)
    record = runs.run(config, splits, out, test=False)
    s = records.score_table(record).loc["validation", "s_measure"]
    print(network, name, *pairs, f"steps={steps}: S {s:.4f}")
