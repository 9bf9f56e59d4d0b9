"""Each row against its control: does the paper's claim hold?"""

import numpy as np
import pandas as pd
from numpy import ndarray as Array

from rgbdlab.data.scenes import KINDS
from rgbdlab.experiments import published, statistics
from rgbdlab.experiments.sources import Runs
from rgbdlab.experiments.tables import set_name
from rgbdlab.experiments.variants import TABLES, Row

# Fixed beforehand: S-measure on the first of these sets that is there
DECIDING = ["ECSSD", "NLPR", "scenes"]
ONE_SEED = "none from one seed"
COLUMNS = ["row", "control", "published gap", "seeds", "gap in S"]
COLUMNS += ["low", "high", "detectable", "verdict"]


def deciding_set(runs: Runs) -> str:
    names = {
        set_name(name, entry["images"]): name
        for seeds in runs.values()
        for record in seeds.values()
        for name, entry in record["sets"].items()
    }
    first = min(names.values(), default="")
    return next((names[k] for k in DECIDING if k in names), first)


def s_measures(
    runs: Runs, network: str, variant: str, test_set: str
) -> dict[int, Array]:
    """Each image's S, for each seed that has been scored."""
    return {
        seed: np.array(r["sets"][test_set]["per_image"]["s_measure"])
        for seed, r in runs.get((network, variant), {}).items()
        if test_set in r["sets"]
    }


def differences(
    runs: Runs, network: str, variant: str, control: str, test_set: str
) -> Array:
    """Variant minus control in S, (seeds, images), paired in both."""
    a = s_measures(runs, network, variant, test_set)
    b = s_measures(runs, network, control, test_set)
    return np.array([a[seed] - b[seed] for seed in a if seed in b])


def by_kind(values: Array) -> dict[str, Array]:
    """Split (..., test scenes) by kind; the kinds take turns."""
    n = len(KINDS)
    return {kind: values[..., k::n] for k, kind in enumerate(KINDS)}


def label(table: str, network: str, variant: str) -> str:
    """The table's name for a variant, or else another table's."""
    ordered = TABLES[table], *TABLES.values()
    return next(
        row.label
        for rows in ordered
        for row in rows
        if (row.network, row.variant) == (network, variant)
    )


def published_gap(table: str, row: str, control: str) -> float:
    """The paper's own gap in S, averaged over its test sets."""
    if table not in published.SOURCES:
        return np.nan
    s = published.printed(table).xs("s_measure", axis=1, level=1)
    return (s.loc[row] - s.loc[control]).mean()


def verdict(row: Row, gap: statistics.Gap, adjusted_p: float) -> str:
    if gap.seeds == 1:
        return ONE_SEED
    if adjusted_p >= statistics.ALPHA:
        return "within noise"
    agrees = (gap.mean > 0) == row.claimed_better
    return "supported" if agrees else "contradicted"


def compare(
    table: str, runs: Runs
) -> list[tuple[Row, str, statistics.Gap | None, float]]:
    """Each row and control, with their gap and its corrected p."""
    pairs = [(r, c) for r in TABLES.get(table, []) for c in r.controls]
    name, gaps = deciding_set(runs), []
    for row, control in pairs:
        d = differences(runs, row.network, row.variant, control, name)
        gaps.append(statistics.gap(d) if d.shape[-1] > 1 else None)
    # Unfinished rows count too, so a verdict comes no easier early.
    p = [gap.p if gap and gap.seeds > 1 else 1.0 for gap in gaps]
    found = zip(pairs, gaps, statistics.holm(p))
    return [(*pair, gap, adjusted) for pair, gap, adjusted in found]


def verdicts(table: str, runs: Runs) -> pd.DataFrame:
    """A line for each pair; one that has not been run has no figures.

    With one seed, the interval allows for the images alone.
    """
    pairs, lines = compare(table, runs), []
    for row, key, gap, adjusted in pairs:
        control = label(table, row.network, key)
        line = {
            "row": row.label,
            "control": control,
            "published gap": published_gap(table, row.label, control),
            "seeds": 0,
            "verdict": "not run",
        }
        if gap:
            line |= {
                "seeds": gap.seeds,
                "gap in S": gap.mean,
                "low": gap.mean - gap.margin(),
                "high": gap.mean + gap.margin(),
                "verdict": verdict(row, gap, adjusted),
            }
        if gap and gap.seeds > 1:
            line["detectable"] = gap.detectable(len(pairs))
        lines.append(line)
    return pd.DataFrame(lines, columns=COLUMNS)
