"""Score a folder of saliency maps against a folder of masks."""

from pathlib import Path

from tqdm import tqdm

from rgbdlab.data.files import read_grey, read_mask
from rgbdlab.data.folders import pair
from rgbdlab.errors import pick
from rgbdlab.metrics import PROTOCOLS, Scores, Summary, summarise
from rgbdlab.parallel import threaded


def evaluate(
    predictions: str | Path, masks: str | Path, protocol: str = "pysod"
) -> Summary:
    """Every metric of a protocol. Each mask needs its prediction."""
    score = pick(PROTOCOLS, protocol, "protocol")
    pairs = pair(Path(masks), Path(predictions)).values()

    def score_files(paths: tuple[Path, ...]) -> Scores:
        return score(read_grey(paths[1]), read_mask(paths[0]))

    scores = threaded(score_files, pairs)
    bar = tqdm(scores, "scoring", len(pairs), delay=1, disable=None)
    return summarise(bar, protocol)
