"""Time DTMINet as its Table III does, and store the result.

One image at a time, at the paper's size, with random weights. We never
run the edge head to predict, so it is run here only for the table.
"""

import json
import time

import torch

from rgbdlab import hardware
from rgbdlab.config import configure
from rgbdlab.engine import Engine
from rgbdlab.experiments.sources import MEASURED
from rgbdlab.models import build

engine = Engine(build(configure("dtminet", "paper", pretrained=False)))
x = torch.rand(1, 4, 384, 384, device=engine.device).split([3, 1], 1)
seconds = {"DTMINet w/o edge": [], "DTMINet": []}
with torch.no_grad(), hardware.autocast(engine.precision, x[0].device):
    # The rows take turns, so that a slow spell hits both alike.
    for _ in range(9):
        for edges, times in zip((False, True), seconds.values()):
            start = time.perf_counter()
            engine.network.logits(*x, edges)[0].cpu()
            times.append(round(time.perf_counter() - start, 4))

place = f"{hardware.describe(engine.device)}, {engine.precision}"
warm = {row: times[1:] for row, times in seconds.items()}
content = json.dumps({"hardware": place, "seconds": warm})
(MEASURED / "timings.json").write_text(content + "\n")
print(content)
