"""Make new runs in ``experiments/measured`` ready to commit.

Each gets its probe, and at seed 0 its maps. Run it with the code that
trained them. It needs their weights, so an outdated record cannot be
given a fresh probe.
"""

import json
import os

from rgbdlab import checkpoint
from rgbdlab.experiments import probe, records
from rgbdlab.experiments.ablations import name
from rgbdlab.experiments.sources import MEASURED
from rgbdlab.experiments.variants import trained_as, variant
from rgbdlab.viz.rows import maps

os.environ["ACCELERATE_USE_CPU"] = "1"  # a GPU draws other noise
for path in sorted(MEASURED.glob(f"*/*/{records.FILE}")):
    run, settings = path.parent, records.read(path)["config"]
    if (run / probe.FILE).exists():
        continue
    network, profile = settings["network"], settings["profile"]
    config = variant(network, profile, **settings)
    base = config.replace(variant=trained_as(network, config.variant))
    checkpoint.read_header(run.with_name(name(base)) / checkpoint.FILE)
    if config.seed == 0:
        maps(run)
    values = json.dumps(probe.probe(config), indent=1)
    (run / probe.FILE).write_text(values + "\n")
    print(run)
