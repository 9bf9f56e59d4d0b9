"""The benchmark's cases. Each times one side: ours, or the baseline."""

import json
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np
import torch
from torch.optim.swa_utils import update_bn

from rgbdlab import hardware
from rgbdlab.bench import plain
from rgbdlab.config import configure
from rgbdlab.data.batches import Batches
from rgbdlab.data.samples import resize, stack
from rgbdlab.data.scenes import scene
from rgbdlab.data.splits import load_splits, scene_set
from rgbdlab.engine import Engine
from rgbdlab.models import build
from rgbdlab.training import Trainer

PATIENCE = 15  # seconds of repeats for each side of a case


class Timing(NamedTuple):
    seconds: float  # per image
    device: str
    precision: str
    result: Any = None  # numbers on which both sides should agree


def median_time(work: Callable[[], Any]) -> tuple[float, Any]:
    """Seconds per call, while patience lasts; and the last result."""
    times: list[float] = []
    while sum(times) < PATIENCE:
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
    return statistics.median(times), result


def predict(
    network: str,
    ours: bool,
    scratch: Path,
    precision: str = "auto",
    images: int = 1,
) -> Timing:
    """Maps at paper size, with random weights."""
    precision = precision if ours else "float32"
    config = configure(
        network, "paper", pretrained=False, precision=precision
    )
    device, side = hardware.default_device(), config.side
    model = build(config).to(device)
    # Warm up, and give BatchNorm statistics that keep the map alive.
    batch = Batches(
        scene_set(0, 1, side), config.replace(batch_size=1)
    )[0]
    torch.manual_seed(0)
    update_bn([{k: v.to(device) for k, v in batch.items()}], model)
    inputs = [
        stack(side, side, *scene(n, side)[1:3]) for n in range(images)
    ]
    if ours:
        engine = Engine(model)
        seconds, maps = median_time(
            lambda: np.stack(list(engine(inputs)))
        )
        precision = engine.precision
    else:
        model = plain.make_plain(model).eval()
        x = torch.from_numpy(np.stack(inputs)).to(device) / 255
        with torch.no_grad():
            seconds, maps = median_time(
                lambda: (
                    model.predict(x[:, :3], x[:, 3:])[:, 0]
                    .cpu()
                    .numpy()
                )
            )
    return Timing(
        seconds / images, hardware.describe(device), precision, maps
    )


def write_scenes(
    folder: Path, images: int, height: int, width: int
) -> None:
    """A set on disk, with ``maps`` that are soft, rough predictions."""
    rng = np.random.default_rng(0)
    files: list[dict[str, bytes]] = []
    for n in range(min(images, 60)):
        rgb, depth, mask = (
            resize(a, height, width) for a in scene(n, 240)[1:]
        )
        shift = rng.integers(-20, 20, 2).tolist()
        rough = np.roll(mask, shift, (0, 1)) / 255
        rough += resize(rng.normal(0, 0.15, (9, 12)), height, width)
        soft = 1 / (1 + np.exp(4 - 9 * cv2.blur(rough, (15, 15))))
        arrays = {
            "RGB/{}.jpg": rgb[..., ::-1],
            "depth/{}.png": cv2.convertScaleAbs(depth, alpha=255),
            "GT/{}.png": mask,
            "maps/{}.png": cv2.convertScaleAbs(soft, alpha=255),
        }
        files.append(
            {
                k: bytes(cv2.imencode(k[-4:], a)[1])
                for k, a in arrays.items()
            }
        )
    for n in range(images):
        for pattern, content in files[n % len(files)].items():
            path = folder / pattern.format(n)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)


def train(
    network: str, ours: bool, scratch: Path, profile: str = "laptop"
) -> Timing:
    """Training steps with random weights, data loading included."""
    write_scenes(scratch / "train" / "scenes", 60, 300, 400)
    config = configure(network, profile, pretrained=False, validation=0)
    splits, device = (
        load_splits(config, scratch),
        hardware.default_device(),
    )
    if ours:
        start = time.perf_counter()
        Batches(splits.train, config)
        # Each image is decoded once, whatever the run's length.
        epochs = config.steps * config.batch_size / 2985
        decoding = (time.perf_counter() - start) / 60 / max(epochs, 1)
        trainer = Trainer(config.replace(steps=10**6), splits)
        batches = iter(trainer.loader())
        seconds, _ = median_time(lambda: trainer.step(next(batches)))
        precision = hardware.resolve_precision(config.precision, device)
    else:
        model = plain.make_plain(build(config)).to(device)
        optimiser = torch.optim.AdamW(model.parameters(), config.lr)
        data, steps = plain.PlainBatches(splits.train, config), count()

        def step() -> float:
            batch = data[next(steps)]
            loss = model.loss(
                {k: v.to(device) for k, v in batch.items()}
            )
            loss.backward()
            torch.nn.utils.clip_grad_norm_(model.parameters(), 1)
            optimiser.step()
            optimiser.zero_grad()
            return loss.item()

        seconds, _ = median_time(step)
        decoding, precision = 0, "float32"
    seconds = seconds / config.batch_size + decoding
    return Timing(seconds, hardware.describe(device), precision)


def evaluate(ours: bool, scratch: Path, images: int = 1500) -> Timing:
    """All metrics on 640×480 files; ours as a whole command."""
    write_scenes(scratch, images, 480, 640)
    maps, masks = scratch / "maps", scratch / "GT"

    def command() -> dict[str, float]:
        line = [sys.executable, "-m", "rgbdlab", "evaluate", "--json"]
        done = subprocess.check_output([*line, str(maps), str(masks)])
        scores = json.loads(done)
        del scores["protocol"], scores["images"]
        return scores

    baseline = partial(plain.evaluate, maps, masks)
    seconds, scores = median_time(command if ours else baseline)
    cpu = hardware.describe(torch.device("cpu"))
    result = [scores[name] for name in sorted(scores)]
    return Timing(seconds / images, cpu, "float64", result)


Case = Callable[[bool, Path], Timing]
DEFAULT: dict[str, Case] = {
    "diffrgbd-predict": partial(predict, "diffrgbd"),
    "dtminet-predict": partial(predict, "dtminet"),
    "diffrgbd-train": partial(train, "diffrgbd"),
    "dtminet-train": partial(train, "dtminet"),
    "evaluate": evaluate,
}
# Run only by name; the last three take very long without a GPU.
CASES: dict[str, Case] = DEFAULT | {
    "diffrgbd-predict-float32": partial(
        predict, "diffrgbd", precision="float32"
    ),
    "diffrgbd-predict-batch": partial(predict, "diffrgbd", images=16),
    "diffrgbd-train-paper": partial(train, "diffrgbd", profile="paper"),
    "dtminet-train-paper": partial(train, "dtminet", profile="paper"),
}
