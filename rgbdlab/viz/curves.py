"""Line plots: losses, and scores against the threshold."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd


def plot_loss(
    losses: Sequence[float], path: Path | None = None
) -> None:
    """Each step's loss and its running mean; saved if given a path."""
    figure, ax = plt.subplots(figsize=(7, 2.6))
    window = max(len(losses) // 20, 1)
    mean = pd.Series(losses).rolling(window, 1, center=True).mean()
    ax.plot(losses, color="C0", alpha=0.25, lw=0.8, label="each step")
    ax.plot(mean, color="C0", label=f"mean of {window}")
    ax.set(xlabel="step", ylabel="training loss", ylim=(0, None))
    ax.legend()
    if path:
        figure.savefig(path)
        plt.close(figure)


def plot_curves(
    curves: Mapping[str, Mapping[str, Sequence[float]]],
) -> None:
    """Named PR curves, beside F against the threshold."""
    _, (left, right) = plt.subplots(1, 2)
    for name, curve in curves.items():
        left.plot(curve["recall"], curve["precision"], label=name)
        right.plot(np.linspace(0, 1, len(curve["f"])), curve["f"])
    left.set(xlabel="recall", ylabel="precision", xlim=(0, 1.02))
    right.set(xlabel="threshold", ylabel="F-measure")
    for ax in left, right:
        ax.set_ylim(0, 1.02)
    left.legend()
