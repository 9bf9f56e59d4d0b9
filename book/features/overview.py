"""Draw the README's picture: the packaged model on generated scenes."""

from pathlib import Path

import matplotlib.pyplot as plt

from rgbdlab.data.scenes import scene
from rgbdlab.inference import Predictor
from rgbdlab.viz.images import grid

predictor, pair = Predictor(), scene(18, 320)[1:3]
kinds = ["map", "overlay", "cutout"]
pictures = [predictor.draw(kind, *pair, "bright") for kind in kinds]
grid({"": [*pair, *pictures]}, ["RGB", "depth", *kinds])
plt.savefig(Path(__file__).with_name("overview.png"), dpi=120)
