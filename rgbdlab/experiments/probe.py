"""A few numbers that move when the code behind a record changes."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch

from rgbdlab.config import Config, DiffRGBDConfig
from rgbdlab.data.samples import Sample, resize, write_set
from rgbdlab.data.splits import load_splits
from rgbdlab.training import Trainer

FILE = "probe.json"


def disc(number: int) -> Sample:
    """Not a generated scene, since those may change on their own."""
    rng = np.random.default_rng(number)
    y, x = np.mgrid[:72, :96] - rng.integers(24, 48, (2, 1, 1))
    inside = np.hypot(y, x) < 20
    rgb = resize(rng.integers(160, size=(9, 12, 3), dtype="u1"), 72, 96)
    rgb[inside] += 90
    depth = np.where(inside, 0.9, 0.4 + y / 150).astype(np.float32)
    return Sample(str(number), rgb, depth, 255 * inside.astype("u1"))


def probe(config: Config) -> dict[str, float]:
    """Two steps from image files, then a prediction.

    The backbone and the side are small, to be quick. The rate is low,
    as Adam would blow up rounding errors, which differ between CPUs.
    """
    if isinstance(config, DiffRGBDConfig) and config.sampling_steps > 2:
        # Each step of an untrained network blows them up as well.
        config = config.replace(sampling_steps=2)
    config = config.replace(
        backbone_size="toy",
        pretrained=False,
        side=64,
        steps=2,
        seed=0,
        lr=config.lr / 1000,
        precision="float32",
    )
    with TemporaryDirectory() as scratch:
        write_set(map(disc, range(6)), Path(scratch, "train", "A"))
        trainer = Trainer(config, load_splits(config, scratch))
    network, batch = trainer.network, trainer.batches[0]
    start = [p.detach().clone() for p in network.parameters()]
    trainer.fit()
    with torch.no_grad():
        moves = [p - q for p, q in zip(network.parameters(), start)]
        moved = torch.cat([m.flatten() for m in moves]).abs().mean()
        # BatchNorm's running statistics are still of no use.
        maps = network.train().predict(batch["rgb"], batch["depth"])
    return {
        "first loss": trainer.history.losses[0],
        "second loss": trainer.history.losses[1],
        "mean move": moved.item() / config.lr,
        "map mean": maps.mean().item(),
        "map spread": maps.std().item(),
        "map error": (maps - batch["mask"]).abs().mean().item(),
    }
