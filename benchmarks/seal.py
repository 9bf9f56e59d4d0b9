"""Make new runs in ``experiments/measured`` ready to commit.

Each gets its probe, and at seed 0 its maps, which need its weights.
The package must be as it was in the commit that trained the run, so
an outdated record cannot be given a fresh probe.
"""

import json
import os
import subprocess

from rgbdlab.experiments import probe, records
from rgbdlab.experiments.sources import MEASURED
from rgbdlab.experiments.variants import variant
from rgbdlab.viz.rows import maps

os.environ["ACCELERATE_USE_CPU"] = "1"  # a GPU draws other noise
for path in sorted(MEASURED.glob(f"*/*/{records.FILE}")):
    run, record = path.parent, records.read(path)
    if (run / probe.FILE).exists():
        continue
    commit, settings = record["commit"], record["config"]
    diff = ["git", "diff", "--quiet", commit, "--", ":/rgbdlab/*.py"]
    if subprocess.run(diff, cwd=run).returncode:
        raise SystemExit(f"{run} is from other code: {commit}")
    network, profile = settings["network"], settings["profile"]
    config = variant(network, profile, **settings)
    if config.seed == 0:
        maps(run)
    values = json.dumps(probe.probe(config), indent=1)
    (run / probe.FILE).write_text(values + "\n")
    print(run)
