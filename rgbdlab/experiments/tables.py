"""The papers' tables, with published and measured figures apart."""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import pandas as pd

from rgbdlab.data.benchmarks import caveat, identify
from rgbdlab.errors import pick
from rgbdlab.experiments import published
from rgbdlab.experiments.records import Record
from rgbdlab.experiments.sources import MEASURED, Runs
from rgbdlab.experiments.variants import TABLES, Row

NAMES = [*published.SOURCES, "controls"]
COMPARISONS = ["diffrgbd-1", "diffrgbd-2", "dtminet-1"]
TIMINGS = "dtminet-3"


class Cell(NamedTuple):
    table: str
    row: str
    profile: str  # or "published", or "maps" for a folder of them
    test_set: str
    metric: str
    mean: float
    std: float | None = None
    seeds: int = 1
    images: int | None = None
    protocol: str | None = None


def set_name(name: str, images: int) -> str:
    """A set's published name, but only for the standard split."""
    benchmark = identify(name)
    if caveat(name, images):
        return f"{name} ({images}, not comparable)"
    return benchmark.name if benchmark else name


def rows(table: str) -> list[Row]:
    """A comparison table gets each full network as a measured row."""
    if table in COMPARISONS:
        return [
            Row("DiffRGBD", "diffrgbd", "full", None),
            Row("DTMINet", "dtminet", "full", None),
        ]
    return TABLES.get(table, [])


def published_cells(table: str) -> Iterator[Cell]:
    if table in published.SOURCES:
        frame = published.printed(table)
        if table == "diffrgbd-2":
            for metric, values in published.averages().items():
                frame["Average, recomputed", metric] = values.round(4)
        for row, values in frame.iterrows():
            for (name, metric), value in values.dropna().items():
                yield Cell(table, row, "published", name, metric, value)


def row_cells(
    table: str, row: str, profile: str, seeds: Sequence[Record]
) -> Iterator[Cell]:
    """One row's records in the table's own metrics and protocol."""
    protocol = "vst" if table.startswith("dtminet") else "pysod"
    like = "diffrgbd-3" if table == "controls" else table
    columns = published.printed(like).columns
    sets: dict[tuple[str, int], list[dict[str, float]]] = {}
    for record in seeds:
        for name, entry in record["sets"].items():
            key = set_name(name, entry["images"]), entry["images"]
            if name != "validation":
                scores = entry["protocols"][protocol]["scores"]
                sets.setdefault(key, []).append(scores)
    # The paper's own sets if there are any, in its order; else all
    order = columns.unique("test_set")
    own = [key for name in order for key in sets if key[0] == name]
    for name, images in own or sets:
        frame = pd.DataFrame(sets[name, images])
        for metric in columns.unique("metric"):
            mean, std = frame[metric].agg(["mean", "std"])
            place = table, row, profile, name, metric
            yield Cell(*place, mean, std, len(frame), images, protocol)


def measured_cells(
    table: str, profile: str, runs: Runs
) -> Iterator[Cell]:
    for row in rows(table):
        seeds = runs.get((row.network, row.variant), {}).values()
        yield from row_cells(table, row.label, profile, list(seeds))


def added_cells(
    table: str, methods: Mapping[str, Record]
) -> Iterator[Cell]:
    for row, record in methods.items() if table in COMPARISONS else ():
        profile = record.get("config", {}).get("profile", "maps")
        yield from row_cells(table, row, profile, [record])


def timed_cells(table: str) -> Iterator[Cell]:
    """What ``benchmarks/timings.py`` measured, at the paper's size."""
    if table == TIMINGS:
        timings = json.loads((MEASURED / "timings.json").read_text())
        for row, seconds in timings["seconds"].items():
            mean, std = pd.Series(seconds).agg(["mean", "std"])
            place = table, row, "paper", timings["hardware"], "seconds"
            yield Cell(*place, mean, std, images=len(seconds))


def cells(
    table: str,
    profile: str,
    runs: Runs,
    methods: Mapping[str, Record] | None = None,
) -> pd.DataFrame:
    """One row for each cell. Cells that nobody has run are absent."""
    pick(dict.fromkeys(NAMES), table, "table")
    found = [
        *published_cells(table),
        *measured_cells(table, profile, runs),
        *added_cells(table, methods or {}),
        *timed_cells(table),
    ]
    frame = pd.DataFrame(found, columns=Cell._fields)
    return frame.astype({"images": "Int64"})
