"""The ablation tables on a page: as tables, and as forest plots."""

import html
from collections.abc import Iterable, Mapping

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from IPython.display import HTML

from rgbdlab.data.scenes import KINDS
from rgbdlab.experiments import statistics
from rgbdlab.experiments.sources import Runs
from rgbdlab.experiments.verdicts import (
    by_kind,
    deciding_set,
    differences,
    verdicts,
)


def show(blocks: Iterable[tuple[str, pd.DataFrame]]) -> HTML:
    """Captioned tables, as ``export.blocks`` gives them."""

    def table(frame: pd.DataFrame) -> str:
        kind = "results verdicts" if "verdict" in frame else "results"
        text = frame.to_html(index=False, border=0, classes=kind)
        return text if len(frame) else ""

    return HTML(
        "".join(
            f"<p><b>{html.escape(caption)}.</b></p>" + table(frame)
            for caption, frame in blocks
        )
    )


def forest(table: str, runs: Runs) -> None:
    """Each row's gap to its control, beside the paper's own gap."""
    found = verdicts(table, runs)
    y, gap = np.arange(len(found)), found["gap in S"].astype(float)
    _, ax = plt.subplots(figsize=(7, 1.1 + 0.28 * len(found)))
    ax.axvline(0, color="0.3", lw=0.8)
    if (reach := found["detectable"].astype(float)).notna().any():
        name = "too small to detect"
        ax.barh(y, 2 * reach, 0.7, -reach, color="0.92", label=name)
    for rows, face, name in [
        (found["seeds"] > 1, "C0", "ours, 95% over seeds and images"),
        (found["seeds"] == 1, "white", "one seed, 95% over images"),
    ]:
        if rows.any():
            points = gap[rows], y[rows]
            margin = (found["high"] - gap)[rows]
            ax.errorbar(
                *points, xerr=margin, fmt="oC0", mfc=face, label=name
            )
    if (claim := found["published gap"]).notna().any():
        ax.plot(claim, y - 0.25, "v", color="C1", label="published")
    names = found["row"]
    if found["control"].nunique() > 1:
        names = names + "  vs  " + found["control"]
    ax.use_sticky_edges = False
    ax.set_yticks(y, names)
    ax.set_ylim(len(y) - 0.5, -0.6)
    ax.secondary_yaxis("right").set_yticks(y, found["verdict"])
    place = f" (ours on {deciding_set(runs)})" if runs else ""
    ax.set_xlabel(f"S minus the control's{place}", parse_math=False)
    if ax.get_legend_handles_labels()[0]:
        ax.figure.legend(loc="outside upper center", ncols=3)


def gaps_by_kind(
    runs: Runs, network: str, rows: Mapping[str, str], control: str
) -> None:
    """Named variants against ``control``, on each kind of scene."""
    _, ax = plt.subplots(figsize=(7, 2.8))
    ax.axhline(0, color="0.3", lw=0.8)
    for n, (label, variant) in enumerate(rows.items()):
        d = differences(runs, network, variant, control, "scenes")
        gaps = [statistics.gap(part) for part in by_kind(d).values()]
        x = np.arange(len(KINDS)) + 0.15 * (n - (len(rows) - 1) / 2)
        means, margins = zip(*((g.mean, g.margin()) for g in gaps))
        ax.errorbar(x, means, margins, fmt="o", label=label)
    ax.set_xticks(range(len(KINDS)), KINDS)
    ax.set(xlabel="kind of scene", ylabel="S minus the control's")
    ax.figure.legend(loc="outside upper center", ncols=len(rows))
