"""Score a folder of saliency maps against a folder of masks."""

import logging
from pathlib import Path

from tqdm import tqdm

from rgbdlab.data.benchmarks import caveat
from rgbdlab.data.files import read_grey, read_mask
from rgbdlab.data.folders import pair, split_of
from rgbdlab.errors import pick
from rgbdlab.metrics import PROTOCOLS, Scores, Summary, summarise
from rgbdlab.parallel import threaded

log = logging.getLogger(__name__)


def set_caveat(masks: Path, images: int) -> str:
    """A warning, if the path names a benchmark of another size."""
    names = masks.resolve().parts[-3:]  # such as NJUD/testset/GT
    split = "train" if "train" in map(split_of, names) else "test"
    return max(caveat(name, images, split) for name in names)


def evaluate(
    predictions: str | Path, masks: str | Path, protocol: str = "pysod"
) -> Summary:
    """Every metric of a protocol. Each mask needs its prediction."""
    score = pick(PROTOCOLS, protocol, "protocol")
    pairs = pair(Path(masks), Path(predictions)).values()
    if warning := set_caveat(Path(masks), len(pairs)):
        log.warning(warning)

    def score_files(paths: tuple[Path, ...]) -> Scores:
        return score(read_grey(paths[1]), read_mask(paths[0]))

    scores = threaded(score_files, pairs)
    bar = tqdm(scores, "scoring", len(pairs), delay=1, disable=None)
    return summarise(bar, protocol)
