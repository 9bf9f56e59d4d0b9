"""From photographs and depth maps to saliency maps."""

from collections import deque
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import cv2
from numpy import ndarray as Array
from PIL import Image
from tqdm import tqdm

from rgbdlab import checkpoint
from rgbdlab.data.depth import NEAR
from rgbdlab.data.files import Source
from rgbdlab.data.folders import pair
from rgbdlab.data.samples import decide_near, load_pair, stack
from rgbdlab.engine import Engine
from rgbdlab.errors import InputError, pick
from rgbdlab.parallel import threaded
from rgbdlab.storage import atomically

Job = tuple[Path, Path, Path]  # photograph, depth, map to write
Shape = tuple[int, ...]


def to_map(values: Array, shape: Shape) -> Array:
    """Values in [0, 1] as an 8-bit (H, W) map. It is not stretched."""
    return cv2.convertScaleAbs(
        cv2.resize(values, shape[::-1]), alpha=255
    )


def plan(rgb: Path, depth: Path, out: Path) -> list[Job]:
    """The jobs for two files or two folders."""
    for path in rgb, depth:
        if not path.exists():
            raise InputError(f"{path} does not exist")
        if out.exists() and out.samefile(path):
            raise InputError(
                f"{out} is an input, so it is not overwritten"
            )
    if rgb.is_dir():
        if out.is_file():
            raise InputError(f"{out} is a file; the maps need a folder")
        pairs = pair(rgb, depth).values()
        return [(r, d, out / f"{r.stem}.png") for r, d in pairs]
    if out.suffix.lower() != ".png":
        raise InputError(f"The map is a PNG, so {out} must end in .png")
    return [(rgb, depth, out)]


class Predictor:
    """A trained run, ready for images.

    ``settings`` override the run's own, such as ``sampling_steps=1``.
    ``near`` says whether near is "bright" or "dark" in the depth maps;
    without it they vote.
    """

    def __init__(self, run: str | Path, **settings: Any):
        self.engine = Engine(checkpoint.load(run, **settings))
        self.config = self.engine.config

    def polarity(self, depths: list[Source], near: str | None) -> str:
        if near:
            return pick({n: n for n in NEAR}, near, "polarity")
        if self.config.depth == "stored":
            return "bright"  # that is, unchanged
        return decide_near(depths, "depth")

    def load(
        self, rgb: Source, depth: Source, near: str
    ) -> tuple[Array, Shape]:
        """The network's input, and the photograph's (H, W)."""
        photo, values = load_pair(rgb, depth, near, self.config.depth)
        side = self.config.side
        return stack(side, side, photo, values), photo.shape[:2]

    def __call__(
        self, rgb: Source, depth: Source, near: str | None = None
    ) -> Array:
        """The map of two paths, PIL images or arrays: (H, W) uint8."""
        x, shape = self.load(rgb, depth, self.polarity([depth], near))
        return to_map(next(self.engine([x])), shape)

    def write(
        self,
        rgb: str | Path,
        depth: str | Path,
        out: str | Path,
        near: str | None = None,
    ) -> None:
        """Write two files' map, or ``out/<stem>.png`` for two folders.

        A bad file does not stop the others; the error comes at the end.
        """
        jobs = plan(Path(rgb), Path(depth), Path(out))
        decided = self.polarity([job[1] for job in jobs], near)
        faults: list[str] = []
        waiting: deque[tuple[Path, Shape]] = deque()

        def load(job: Job) -> tuple[Array, Shape] | None:
            try:
                return self.load(job[0], job[1], decided)
            except InputError as error:
                faults.append(str(error))
                return None

        def inputs() -> Iterator[Array]:
            for job, loaded in zip(jobs, threaded(load, jobs)):
                if loaded:
                    waiting.append((job[2], loaded[1]))
                    yield loaded[0]

        def save(result: tuple[Array, Path, Shape]) -> None:
            values, path, shape = result
            image = Image.fromarray(to_map(values, shape))
            with atomically(path) as draft:
                image.save(draft, "PNG", compress_level=1)

        results = (
            (m, *waiting.popleft()) for m in self.engine(inputs())
        )
        saved = threaded(save, results)
        deque(
            tqdm(saved, "predicting", len(jobs), delay=2, disable=None),
            0,
        )
        if faults:
            raise InputError("\n".join(sorted(faults)))
