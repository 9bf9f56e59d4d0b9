"""From photographs and depth maps to saliency maps."""

from collections import deque
from collections.abc import Sequence
from functools import cached_property
from itertools import tee
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy import ndarray as Array
from PIL import Image
from tqdm import tqdm

from rgbdlab import checkpoint
from rgbdlab.data.depth import NEAR
from rgbdlab.data.estimation import MODEL, DepthEstimator
from rgbdlab.data.files import Source, read_rgb
from rgbdlab.data.samples import decide_near, load_pair, stack
from rgbdlab.engine import Engine, twin
from rgbdlab.errors import InputError, pick
from rgbdlab.jobs import Job, plan
from rgbdlab.outputs import cutout, overlay, to_map
from rgbdlab.parallel import threaded
from rgbdlab.storage import atomically

SAMPLES = 6  # behind an uncertainty map
PICTURES = {
    "map": None,
    "uncertainty": None,
    "cutout": cutout,
    "overlay": overlay,
}


class Loaded(NamedTuple):
    rgb: Source  # read again if a picture needs it, to spare memory
    shape: tuple[int, ...]
    x: Array  # the network's input, (4, side, side)


def render(kind: str, loaded: Loaded, values: Array) -> Image.Image:
    picture = to_map(values, loaded.shape)
    if compose := PICTURES[kind]:
        picture = compose(read_rgb(loaded.rgb), picture)
    return Image.fromarray(picture)


class Predictor:
    """A trained run, or the packaged model, ready for images.

    ``settings`` override the run's own, such as ``sampling_steps=1``.
    Images may be paths, PIL images or arrays. A missing depth map is
    estimated by ``depth_model``. ``near`` says whether near is
    "bright" or "dark" in the depth maps; without it they vote.
    """

    def __init__(
        self,
        run: str | Path = checkpoint.PACKAGED,
        depth_model: str = MODEL,
        **settings: Any,
    ):
        self.engine = Engine(checkpoint.load(run, **settings))
        self.config, self.depth_model = self.engine.config, depth_model

    @cached_property
    def estimator(self) -> DepthEstimator:
        return DepthEstimator(self.depth_model)

    @cached_property
    def samplers(self) -> list[Engine]:
        """The same weights, each time with other sampling noise."""
        networks = [twin(self.engine.network) for _ in range(SAMPLES)]
        for k, network in enumerate(networks):
            network.config = self.config.replace(
                seed=self.config.seed + k
            )
        return [Engine(network) for network in networks]

    def spread(self, x: Array) -> Array:
        """How much several samples disagree: 0 not at all, 1 evenly.

        Every other one sees the image mirrored, which also gives a
        network without noise a second opinion.
        """
        maps = []
        for k, engine in enumerate(self.samplers):
            mirror = np.s_[..., :: -1 if k % 2 else 1]
            maps.append(next(engine([x[mirror]]))[mirror])
        return 2 * np.std(maps, axis=0)

    def polarity(
        self, depths: Sequence[Source | None], near: str | None
    ) -> str:
        given = [depth for depth in depths if depth is not None]
        if near:
            return pick({n: n for n in NEAR}, near, "polarity")
        if self.config.depth == "stored" or not given:
            return "bright"  # that is, unchanged
        return decide_near(given, "depth")

    def load(
        self, rgb: Source, depth: Source | None, near: str
    ) -> Loaded:
        if depth is None:
            depth = self.estimator(read_rgb(rgb))
        photo, values = load_pair(rgb, depth, near, self.config.depth)
        side = self.config.side
        x = stack(side, side, photo, values)
        return Loaded(rgb, photo.shape[:2], x)

    def draw(
        self,
        kind: str,
        rgb: Source,
        depth: Source | None = None,
        near: str | None = None,
    ) -> Image.Image:
        """An image's map, cutout, overlay or uncertainty."""
        pick(PICTURES, kind, "output")
        loaded = self.load(rgb, depth, self.polarity([depth], near))
        if kind == "uncertainty":
            return render(kind, loaded, self.spread(loaded.x))
        return render(kind, loaded, next(self.engine([loaded.x])))

    def __call__(
        self,
        rgb: Source,
        depth: Source | None = None,
        near: str | None = None,
    ) -> Array:
        """The map, (H, W) uint8."""
        return np.array(self.draw("map", rgb, depth, near))

    def write(
        self,
        rgb: str | Path,
        depth: str | Path | None,
        out: str | Path,
        near: str | None = None,
        **more: str | Path | None,
    ) -> None:
        """Write a file's map, or ``out/<stem>.png`` for a folder.

        ``cutout``, ``overlay`` and ``uncertainty`` are paths like
        ``out``. A bad file does not stop the others; the error comes
        at the end.
        """
        for kind in more:
            pick(PICTURES, kind, "output")
        jobs = plan(rgb, depth, more | {"map": out})
        decided = self.polarity([job.depth for job in jobs], near)
        if depth is None:
            _ = self.estimator  # once, and before any thread needs it
        faults: list[str] = []

        def load(job: Job) -> tuple[Job, Loaded] | None:
            try:
                return job, self.load(job.rgb, job.depth, decided)
            except InputError as error:
                faults.append(str(error))
                return None

        def save(result: tuple[Job, Loaded, Array, Any]) -> None:
            job, loaded, saliency, spread = result
            for kind, path in job.outputs.items():
                values = spread if kind == "uncertainty" else saliency
                with atomically(path) as draft:
                    image = render(kind, loaded, values)
                    image.save(draft, "PNG", compress_level=1)

        ahead, behind = tee(filter(None, threaded(load, jobs)))
        maps = self.engine(loaded.x for _, loaded in ahead)
        doubt = (
            self.spread if more.get("uncertainty") else lambda _: None
        )
        results = (
            (job, loaded, saliency, doubt(loaded.x))
            for saliency, (job, loaded) in zip(maps, behind)
        )
        saved = threaded(save, results)
        deque(
            tqdm(saved, "predicting", len(jobs), delay=2, disable=None),
            0,
        )
        if faults:
            raise InputError("\n".join(sorted(faults)))
