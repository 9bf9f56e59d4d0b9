"""What the rows of an ablation table make of the same few pictures."""

from pathlib import Path

import numpy as np
from ipywidgets import VBox
from numpy import ndarray as Array
from PIL import Image

from rgbdlab import checkpoint
from rgbdlab.data.samples import stack
from rgbdlab.data.scenes import KINDS, scene
from rgbdlab.engine import Engine
from rgbdlab.experiments import records
from rgbdlab.experiments.variants import Row, trained_as
from rgbdlab.outputs import to_map
from rgbdlab.storage import atomically
from rgbdlab.viz.examples import photograph
from rgbdlab.viz.images import grid
from rgbdlab.viz.widgets import slider

FILE, SIDE = "maps.png", 128
PHOTOGRAPHS = "motorcycle", "astronaut", "coffee", "chelsea"


def pictures(run: Path) -> dict[str, tuple[Array, Array]]:
    """Test scenes for a run on scenes; else mostly photographs."""
    scenes = {k: scene(n, SIDE)[1:3] for n, k in enumerate(KINDS)}
    if "scenes" in records.read(run)["sets"]:
        return scenes
    hard = {kind: scenes[kind] for kind in ("camouflage", "poster")}
    return {name: photograph(name) for name in PHOTOGRAPHS} | hard


def maps(run: Path) -> list[Array]:
    """A run's maps of ``pictures``, stored to outlast its weights."""
    if not (run / FILE).exists():
        config = records.read(run)["config"]
        network, side = config["network"], config["side"]
        base = trained_as(network, config["variant"])
        trained = run.with_name(f"{network}-{base}-{config['seed']}")
        engine = Engine(checkpoint.load(trained, **config))
        inputs = (stack(side, side, *p) for p in pictures(run).values())
        strip = [to_map(m, (SIDE, SIDE)) for m in engine(inputs)]
        with atomically(run / FILE) as draft:
            Image.fromarray(np.hstack(strip)).save(draft, "PNG")
    whole = np.asarray(Image.open(run / FILE))
    return np.hsplit(whole, whole.shape[1] // SIDE)


def browse(rows: list[Row], folder: Path) -> VBox | None:
    """A slider through those rows that ``folder`` has at seed 0."""
    # A label alone will not do: two tables have a row called "w/o t".
    runs = {
        f"{label} ({variant})": folder / f"{network}-{variant}-0"
        for label, network, variant, *_ in rows
    }
    runs = {
        k: v for k, v in runs.items() if (v / records.FILE).exists()
    }
    if not runs:
        return None
    shown = pictures(next(iter(runs.values())))
    rgb, depth = zip(*shown.values())

    def draw(label: str) -> None:
        images = {"RGB": rgb, "depth": depth, "map": maps(runs[label])}
        grid(images, list(shown))

    return slider(draw, runs, "row", "Six pictures and one row's maps")
