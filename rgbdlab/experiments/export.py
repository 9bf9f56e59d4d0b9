"""Tables as text: Markdown, LaTeX, CSV or JSON."""

import logging
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

import pandas as pd

from rgbdlab.config import PROFILES
from rgbdlab.errors import pick
from rgbdlab.experiments import sources, tables
from rgbdlab.experiments.published import SOURCES
from rgbdlab.experiments.records import Record
from rgbdlab.experiments.tables import Cell
from rgbdlab.experiments.verdicts import deciding_set, verdicts

log = logging.getLogger(__name__)
SHORT = {
    "s_measure": "S",
    "mae": "MAE",
    "mean_e": "mean E",
    "mean_f": "mean F",
    "max_f": "max F",
    "weighted_f": "weighted F",
    "seconds": "seconds",
}
TEX = {
    "α": r"$\alpha$",
    "β": r"$\beta$",
    "×": r"$\times$",
    "±": r"$\pm$",
}


def spread_out(
    cells: Iterable[Cell], labels: Iterable[str] = ()
) -> pd.DataFrame:
    """Cells in the paper's layout, each as its mean ± s.d.

    ``labels`` are rows to show even if nobody has run them.
    """
    rows = {label: {"row": label, "seeds": "0"} for label in labels}
    for cell in cells:
        row = rows.setdefault(cell.row, {"row": cell.row})
        if "seeds" in row:
            row["seeds"] = str(cell.seeds)
        spread = "" if pd.isna(cell.std) else f" ± {cell.std:.3f}"
        column = f"{cell.test_set} {SHORT[cell.metric]}"
        row[column] = f"{cell.mean:.3f}{spread}"
    return pd.DataFrame(rows.values()).fillna("")


def scoring(cells: list[Cell]) -> str:
    sets = {f"{c.test_set} has {c.images} images": None for c in cells}
    return f"{cells[0].protocol} protocol; {', '.join(sets)}"


def training(table: str, runs: sources.Runs) -> str:
    recipes = {
        f"{r['config']['steps']:,} steps on {r['data']['name']}": None
        for row in tables.rows(table)
        for r in runs.get((row.network, row.variant), {}).values()
    }
    return " or ".join(recipes)


def blocks(
    table: str,
    profile: str,
    runs: sources.Runs,
    methods: Mapping[str, Record] | None = None,
) -> Iterator[tuple[str, pd.DataFrame]]:
    """The published, measured and verdict blocks, with captions."""
    pick(dict.fromkeys(tables.NAMES), table, "table")
    if printed := list(tables.published_cells(table)):
        yield f"Published: {SOURCES[table]}", spread_out(printed)
    if timed := list(tables.timed_cells(table)):
        yield (
            "Measured: paper profile, random weights, one image at a "
            f"time; mean ± s.d. of {timed[0].images} calls",
            spread_out(timed),
        )
    elif ours := list(tables.measured_cells(table, profile, runs)):
        yield (
            f"Measured: {profile} profile, {training(table, runs)}; "
            f"{scoring(ours)}",
            spread_out(ours, (row.label for row in tables.rows(table))),
        )
    else:
        yield f"Not measured at the {profile} profile", pd.DataFrame()
    if added := list(tables.added_cells(table, methods or {})):
        kinds = {f"{c.row} ({c.profile})": None for c in added}
        yield (
            f"Measured, one run each: {', '.join(kinds)}; "
            f"{scoring(added)}",
            spread_out(added),
        )
    if (found := verdicts(table, runs))["seeds"].any():
        gaps = found.columns[found.dtypes == "float64"]
        found[gaps] = found[gaps].map(
            "{:z.4f}".format, na_action="ignore"
        )
        yield (
            f"Against the control on {deciding_set(runs)}: pysod "
            "protocol, 95% intervals over seeds and images (with one "
            "seed, over images alone), Holm's correction",
            found.dropna(axis=1, how="all").fillna("").astype(str),
        )


def markdown(caption: str, frame: pd.DataFrame) -> str:
    def plain(text: str) -> str:
        return re.sub(r"([\\`*_|<>\[\]$])", r"\\\1", text)

    lines = [frame.columns, ["---"] * frame.shape[1], *frame.to_numpy()]
    rows = [f"| {' | '.join(map(plain, line))} |" for line in lines]
    return "\n".join([plain(caption), "", *rows * bool(len(frame))])


def latex(caption: str, frame: pd.DataFrame) -> str:
    style = frame.style.hide().format(escape="latex")
    body = style.format_index(escape="latex", axis=1).to_latex(
        hrules=True
    )
    text = f"% {' '.join(caption.split())}\n{body * bool(len(frame))}"
    return text.translate(str.maketrans(TEX))


def export(
    names: Sequence[str] = (),
    profile: str = "laptop",
    form: str = "markdown",
    folder: str | Path | None = None,
    add: Mapping[str, str | Path] | None = None,
    data: str | Path | None = None,
) -> str:
    """The named tables, or all, from the runs in ``folder``.

    By default those are your runs if you have any, or else the
    package's. ``add`` names runs or folders of maps, which join the
    comparison tables; maps are scored against the folder ``data``.
    """
    pick(PROFILES, profile, "profile")
    writers = {"markdown": markdown, "latex": latex}
    write = pick(writers | {"csv": None, "json": None}, form, "format")
    folder = folder or sources.find_runs(profile)
    runs = sources.load_runs(profile, folder)
    log.info(f"reading the runs in {Path(folder, profile)}")
    methods = {
        name: sources.method(path, data)
        for name, path in (add or {}).items()
    }
    if write:
        return "\n\n".join(
            write(f"{name}. {caption}.", frame)
            for name in names or tables.NAMES
            for caption, frame in blocks(name, profile, runs, methods)
        )
    cells = pd.concat(
        tables.cells(name, profile, runs, methods)
        for name in names or tables.NAMES
    )
    if form == "csv":
        return cells.to_csv(index=False, lineterminator="\n").rstrip()
    return cells.to_json(orient="records")
