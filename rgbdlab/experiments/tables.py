"""The papers' tables, with published and measured figures apart."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from rgbdlab.data.benchmarks import caveat, identify
from rgbdlab.errors import InputError, pick, some
from rgbdlab.experiments import published, records, statistics
from rgbdlab.experiments.records import Record
from rgbdlab.experiments.variants import TABLES, VARIANTS, Row

NAMES = [*published.SOURCES, "controls"]
COLUMNS = ["table", "row", "profile", "test_set", "metric"]
COLUMNS += ["mean", "std", "seeds", "images", "protocol"]
# Fixed beforehand: S-measure on the first of these sets that is there
DECIDING = ["ECSSD", "NLPR", "scenes"]
Runs = dict[tuple[str, str], dict[int, Record]]  # by variant, then seed


def recipe(record: Record) -> set[tuple[str, Any]]:
    """All that the rows of one network have to share."""
    own = {
        k
        for v in VARIANTS[record["config"]["network"]].values()
        for k in v
    }
    settings = record["config"] | {
        "data": record["data"]["fingerprint"]
    }
    own |= {"seed", "variant", "precision"}
    return {(k, v) for k, v in settings.items() if k not in own}


def load_runs(
    profile: str, folder: str | Path = records.ABLATIONS
) -> Runs:
    """The records that ``ablate`` left in ``folder``."""
    runs: Runs = {}
    first: dict[str, Record] = {}
    for path in sorted(Path(folder, profile).glob(f"*/{records.FILE}")):
        record = records.read(path)
        config = record["config"]
        model = first.setdefault(config["network"], record)
        if odd := {key for key, _ in recipe(record) ^ recipe(model)}:
            raise InputError(
                f"{path} differs from the other runs in {some(odd)}, "
                "so they cannot share a table"
            )
        key = config["network"], config["variant"]
        runs.setdefault(key, {})[config["seed"]] = record
    return runs


def set_name(name: str, images: int) -> str:
    """A set's published name, but only for the standard split."""
    benchmark = identify(name)
    if caveat(name, images):
        return f"{name} ({images}, not comparable)"
    return benchmark.name if benchmark else name


def published_cells(table: str) -> Iterator[tuple[Any, ...]]:
    if table in published.SOURCES:
        frame = published.printed(table)
        if table == "diffrgbd-2":
            for metric, values in published.averages().items():
                frame["Average, recomputed", metric] = values.round(4)
        for row, values in frame.iterrows():
            for (name, metric), value in values.dropna().items():
                yield (
                    table,
                    row,
                    "published",
                    name,
                    metric,
                    value,
                    None,
                    1,
                    None,
                    None,
                )


def measured_rows(table: str) -> list[Row]:
    """A comparison table gets each full network as a measured row."""
    both = [
        Row("DiffRGBD", "diffrgbd", "full", None),
        Row("DTMINet", "dtminet", "full", None),
    ]
    return TABLES.get(table, [] if table == "dtminet-3" else both)


def measured_cells(
    table: str, profile: str, runs: Runs
) -> Iterator[tuple[Any, ...]]:
    protocol = "vst" if table.startswith("dtminet") else "pysod"
    like = "diffrgbd-3" if table == "controls" else table
    metrics = published.printed(like).columns.unique("metric")
    for row in measured_rows(table):
        seeds = runs.get((row.network, row.variant), {}).values()
        for name in dict.fromkeys(k for r in seeds for k in r["sets"]):
            entries = [
                r["sets"][name] for r in seeds if name in r["sets"]
            ]
            images = entries[0]["images"]
            scores = pd.DataFrame(
                [e["protocols"][protocol]["scores"] for e in entries]
            )
            for metric in metrics:
                place = (
                    table,
                    row.label,
                    profile,
                    set_name(name, images),
                )
                figures = scores[metric].agg(["mean", "std"])
                yield (
                    *place,
                    metric,
                    *figures,
                    len(scores),
                    images,
                    protocol,
                )


def cells(table: str, profile: str, runs: Runs) -> pd.DataFrame:
    """One row for each cell. Cells that nobody has run are absent."""
    pick(dict.fromkeys(NAMES), table, "table")
    found = [
        *published_cells(table),
        *measured_cells(table, profile, runs),
    ]
    return pd.DataFrame(found, columns=COLUMNS).astype(
        {"images": "Int64"}
    )


def deciding_set(runs: Runs) -> str:
    names = {
        set_name(name, entry["images"]): name
        for seeds in runs.values()
        for record in seeds.values()
        for name, entry in record["sets"].items()
    }
    return next(
        (names[k] for k in DECIDING if k in names), min(names.values())
    )


def verdicts(table: str, runs: Runs) -> pd.DataFrame:
    """Each row against its control, given two seeds or more."""
    pairs = [(r, c) for r in TABLES.get(table, []) for c in r.controls]
    if not (pairs and runs):
        return pd.DataFrame()
    name, found = deciding_set(runs), []

    def by_seed(network: str, variant: str) -> dict[int, Any]:
        return {
            seed: np.array(
                record["sets"][name]["per_image"]["s_measure"]
            )
            for seed, record in runs.get((network, variant), {}).items()
            if name in record["sets"]
        }

    for row, control in pairs:
        a, b = (by_seed(row.network, k) for k in (row.variant, control))
        differences = np.array([a[k] - b[k] for k in a if k in b])
        if len(differences) > 1 and differences.shape[1] > 1:
            found.append((row, control, statistics.gap(differences)))
    # Unfinished rows count too, so a verdict comes no easier early.
    p = [gap.p for *_, gap in found] + [1.0] * (len(pairs) - len(found))
    rows = []
    for (row, control, gap), adjusted in zip(found, statistics.holm(p)):
        agrees = (gap.mean > 0) == row.claimed_better
        verdict = "supported" if agrees else "contradicted"
        rows.append(
            {
                "row": row.label,
                "control": control,
                "seeds": gap.freedom[0] + 1,
                "gap in S": gap.mean,
                "low": gap.mean - gap.margin(),
                "high": gap.mean + gap.margin(),
                "detectable": gap.detectable(len(pairs)),
                "verdict": verdict
                if adjusted < statistics.ALPHA
                else "within noise",
            }
        )
    return pd.DataFrame(rows)
