"""The training set, decoded once, as one batch per step."""

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import Dataset
from torchvision.transforms.v2.functional import resize
from tqdm import tqdm

from rgbdlab.config import Config
from rgbdlab.data.augment import AUGMENTATIONS
from rgbdlab.data.damage import damage
from rgbdlab.data.decoys import background, camouflage, poster
from rgbdlab.data.samples import stack
from rgbdlab.data.splits import Item
from rgbdlab.parallel import threaded


def stream(*key: int) -> np.random.Generator:
    """A random stream that depends on ``key`` and nothing else."""
    return np.random.default_rng([len(key), *key])


class Batches(Dataset[dict[str, Tensor]]):
    """``batches[step]`` depends only on the seed and the step.

    So variants see the same batches, whatever they do with their own
    random numbers, and a run resumes by skipping ahead. Process
    ``rank`` of ``ranks`` gets its share of each batch.
    """

    def __init__(
        self,
        items: list[Item],
        config: Config,
        rank: int = 0,
        ranks: int = 1,
    ):
        self.config, self.count = config, len(items)
        self.slots = range(rank, config.batch_size, ranks)
        decoded = threaded(self.decode, items)
        bar = tqdm(
            decoded, "decoding", len(items), delay=2, disable=None
        )
        arrays = list(bar)
        self.shapes = [a.shape for a in arrays]
        self.starts = np.cumsum([0] + [a.size for a in arrays])
        # One tensor, which worker processes share instead of copying
        self.pixels = torch.empty(self.starts[-1], dtype=torch.uint8)
        while arrays:
            array = torch.from_numpy(arrays.pop())
            self.image(len(arrays)).copy_(array)

    def decode(self, item: Item) -> np.ndarray:
        _, rgb, depth, mask = item.load()
        h = w = side = self.config.side
        if (
            self.config.augment == "release"
        ):  # turns need the true shape
            aspect = np.clip(rgb.shape[1] / rgb.shape[0], 1 / 4, 4)
            h, w = (
                round(side * max(k, 1)) for k in (1 / aspect, aspect)
            )
        return stack(h, w, rgb, depth, mask)

    def image(self, index: int) -> Tensor:
        start, stop = self.starts[index : index + 2]
        return self.pixels[start:stop].view(self.shapes[index])

    def example(self, position: int) -> Tensor:
        """The run's ``position``-th example, (6, side, side) uint8."""
        config, count = self.config, self.count
        epoch, place = divmod(position, count)
        index = stream(config.seed, epoch).permutation(count)[place]
        rng = stream(config.seed, epoch, place)
        x = self.image(int(index))
        if config.empty and rng.random() < config.empty:
            x = background(x, rng)
        elif config.decoys and rng.random() < config.decoys:
            other, hide = (
                self.image(int(rng.integers(count))),
                rng.integers(2),
            )
            x = camouflage(x, rng) if hide else poster(x, other, rng)
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(
                int(rng.integers(2**63))
            )
            x = AUGMENTATIONS[config.augment](x)
        damaged = x[4]
        if config.damage:
            damaged = torch.from_numpy(255 * damage(x[4].numpy(), rng))
        return resize(torch.cat([x, damaged[None]]), [config.side] * 2)

    def __len__(self) -> int:
        return self.config.steps

    def __getitem__(self, step: int) -> dict[str, Tensor]:
        first = step * self.config.batch_size
        x = torch.stack([self.example(first + k) for k in self.slots])
        names = ("rgb", "depth", "mask", "damaged")
        return dict(zip(names, (x / 255).split([3, 1, 1, 1], 1)))
