"""Run benchmark cases, each side in a process of its own.

That keeps our allocator setting and caches away from the baseline, and
gives each side its own peak memory.
"""

import logging
import resource
import sys
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd

from rgbdlab.bench.cases import CASES, DEFAULT, Timing
from rgbdlab.errors import pick

log = logging.getLogger(__name__)


def measure(name: str, ours: bool) -> tuple[Timing, float]:
    """One side's timing, and this process's peak memory in GB."""
    with TemporaryDirectory() as scratch:
        timing = CASES[name](ours, Path(scratch))
    unit = 1 if sys.platform == "darwin" else 1024
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return timing, peak * unit / 1e9


def benchmark(names: Sequence[str] = ()) -> list[dict[str, Any]]:
    """One result for each case. Times are in seconds per image."""
    for name in names:
        pick(CASES, name, "case")
    results = []
    with ProcessPoolExecutor(
        1, get_context("spawn"), max_tasks_per_child=1
    ) as pool:
        for name in names or DEFAULT:
            log.info(f"timing {name}")
            (ours, memory), (base, base_memory) = pool.map(
                measure, [name, name], [True, False]
            )
            gap = None
            if ours.result is not None:
                gap = float(
                    np.abs(np.subtract(ours.result, base.result)).max()
                )
            results.append(
                {
                    "case": name,
                    "seconds": ours.seconds,
                    "baseline_seconds": base.seconds,
                    "speedup": base.seconds / ours.seconds,
                    "difference": gap,
                    "peak_gb": memory,
                    "baseline_peak_gb": base_memory,
                    "device": ours.device,
                    "precision": ours.precision,
                }
            )
    return results


def to_text(results: list[dict[str, Any]]) -> str:
    return pd.DataFrame(results).to_string(
        index=False, na_rep="-", float_format="{:.3g}".format
    )
