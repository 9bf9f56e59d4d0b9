"""Box-and-arrow diagrams, labelled with the networks' real shapes."""

from functools import cache, partial
from typing import Any, NamedTuple

import matplotlib.pyplot as plt
import torch
from matplotlib.patches import Patch

from rgbdlab.config import configure
from rgbdlab.models import build
from rgbdlab.viz.features import capture

STYLES = {
    "tensor": {"fc": "white", "ec": "0.55"},
    "trained": {"fc": "#CFE6F5", "ec": "#0072B2"},
    "frozen": {"fc": "0.88", "ec": "0.4"},
    "no weights": {"fc": "#FCEBC8", "ec": "#E69F00"},
}
BENDS = {
    "->": "arc3",
    "-|": "angle,angleA=0,angleB=90,rad=5",  # across, then up or down
    "|-": "angle,angleA=90,angleB=0,rad=5",
    "~>": "arc3,rad=-0.35",
}


class Node(NamedTuple):
    kind: str
    x: float
    y: float  # downwards
    label: str
    shape: str = ""


tensor, trained, frozen, op = (partial(Node, kind) for kind in STYLES)


def diagram(paths: str, **nodes: Node) -> None:
    """Draw nodes on a grid, joined by paths such as ``a -> b -| c``.

    Paths are separated by commas.
    """
    _, xs, ys, *_ = zip(*nodes.values())
    rows = max(ys) - min(ys) + 1
    figure, ax = plt.subplots(figsize=(7, 0.62 * rows + 0.3))
    ax.set_xlim(min(xs) - 0.5, max(xs) + 0.5)
    ax.set_ylim(max(ys) + 0.5, min(ys) - 0.5)
    ax.axis("off")
    boxes = {
        key: ax.text(
            node.x,
            node.y,
            f"{node.label}\n{node.shape}".strip(),
            size=7.5,
            ha="center",
            va="center",
            bbox=STYLES[node.kind] | {"boxstyle": "round,pad=0.35"},
        ).get_bbox_patch()
        for key, node in nodes.items()
    }
    for words in map(str.split, paths.split(",")):
        for a, bend, b in zip(words[::2], words[1::2], words[2::2]):
            arrow = {
                "arrowstyle": "-|>,head_width=0.15,head_length=0.35",
                "connectionstyle": BENDS[bend],
                "patchA": boxes[a],
                "patchB": boxes[b],
                "color": "0.3",
                "lw": 0.9,
                "shrinkA": 0,
                "shrinkB": 0,
            }
            ends = [(nodes[k].x, nodes[k].y) for k in (b, a)]
            ax.annotate("", ends[0], ends[1], arrowprops=arrow)
    kinds = {node.kind for node in nodes.values()}
    key: Any = STYLES.items()
    figure.legend(
        handles=[Patch(label=k, **v) for k, v in key if k in kinds],
        loc="outside lower right",
        ncols=4,
        fontsize=7,
    )


@cache
def paper_shapes(network: str) -> dict[str, str]:
    """Each module's output for one image at the paper's size.

    The meta device works out shapes, and computes nothing.
    """
    config = configure(network, "paper", pretrained=False)
    with torch.device("meta"):
        model = build(config).eval()
        x = torch.empty(1, 1, config.side, config.side)
        batch = dict.fromkeys(["depth", "mask", "damaged"], x)
        with capture(model, *dict(model.named_modules())) as seen:
            model.loss(batch | {"rgb": x.expand(-1, 3, -1, -1)})
    shapes = {}
    for name, calls in seen.items():
        out = calls[0].output if calls else None
        while isinstance(out, tuple | list):
            out = out[0]
        if out is not None:
            shapes[name] = "×".join(map(str, out.shape[1:]))
    return shapes
