"""Score a network on labelled images, as if its maps had been saved."""

from collections import deque
from collections.abc import Iterator

from numpy import ndarray as Array

from rgbdlab.data.samples import stack
from rgbdlab.data.splits import Item
from rgbdlab.engine import Engine, twin
from rgbdlab.metrics import PROTOCOLS, Scores
from rgbdlab.models import Network
from rgbdlab.outputs import to_map
from rgbdlab.parallel import threaded


def predictions(
    network: Network, items: list[Item]
) -> Iterator[tuple[Array, Array]]:
    """Each item's 8-bit map, at its mask's size, and that mask."""
    side, masks = network.config.side, deque[Array]()

    def inputs() -> Iterator[Array]:
        for sample in threaded(lambda item: item.load(), items):
            masks.append(sample.mask)
            yield stack(side, side, sample.rgb, sample.depth)

    for values in Engine(twin(network))(inputs()):
        mask = masks.popleft()
        yield to_map(values, mask.shape), mask


def score(
    network: Network, items: list[Item]
) -> dict[str, list[Scores]]:
    """Each image's scores, under each protocol."""
    scores: dict[str, list[Scores]] = {name: [] for name in PROTOCOLS}
    for pred, mask in predictions(network, items):
        for name, protocol in PROTOCOLS.items():
            scores[name].append(protocol(pred, mask))
    return scores
