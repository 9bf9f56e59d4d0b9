"""Tables as text: Markdown, LaTeX, CSV or JSON."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import pandas as pd

from rgbdlab.config import PROFILES
from rgbdlab.errors import pick
from rgbdlab.experiments import records, tables
from rgbdlab.experiments.published import SOURCES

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


def spread_out(cells: pd.DataFrame) -> pd.DataFrame:
    """Cells in the paper's layout, each as its mean ± s.d."""
    rows: dict[str, dict[str, str]] = {}
    for cell in cells.itertuples():
        row = rows.setdefault(cell.row, {"row": cell.row})
        if cell.profile != "published":
            row["seeds"] = str(cell.seeds)
        spread = "" if pd.isna(cell.std) else f" ± {cell.std:.3f}"
        column = f"{cell.test_set} {SHORT[cell.metric]}"
        row[column] = f"{cell.mean:.3f}{spread}"
    return pd.DataFrame(rows.values()).fillna("")


def blocks(
    table: str, profile: str, runs: tables.Runs
) -> Iterator[tuple[str, pd.DataFrame]]:
    """The published, measured and verdict blocks, with captions."""
    cells = tables.cells(table, profile, runs)
    ours = cells["profile"] == profile
    if table in SOURCES:
        yield f"Published: {SOURCES[table]}", spread_out(cells[~ours])
    if not ours.any():
        yield f"Not measured at the {profile} profile", pd.DataFrame()
        return
    sets = cells[ours].groupby("test_set")["images"].first().items()
    data = {
        r["data"]["name"] for v in runs.values() for r in v.values()
    }
    yield (
        f"Measured: {profile} profile, trained on {', '.join(data)}, "
        f"{cells[ours]['protocol'].iloc[0]} protocol; "
        + ", ".join(f"{name} has {n} images" for name, n in sets),
        spread_out(cells[ours]),
    )
    if len(verdicts := tables.verdicts(table, runs)):
        yield (
            f"Against the control on {tables.deciding_set(runs)}: "
            "pysod protocol, 95% intervals, Holm's correction",
            verdicts.map(
                lambda x: f"{x:.4f}" if isinstance(x, float) else str(x)
            ),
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
    folder: str | Path = records.ABLATIONS,
) -> str:
    """The named tables, or all, from the runs in ``folder``."""
    pick(PROFILES, profile, "profile")
    forms = {
        "markdown": markdown,
        "latex": latex,
        "csv": None,
        "json": None,
    }
    write = pick(forms, form, "format")
    names, runs = (
        names or tables.NAMES,
        tables.load_runs(profile, folder),
    )
    if write:
        return "\n\n".join(
            write(f"{name}. {caption}.", frame)
            for name in names
            for caption, frame in blocks(name, profile, runs)
        )
    cells = pd.concat([tables.cells(n, profile, runs) for n in names])
    if form == "csv":
        return cells.to_csv(index=False, lineterminator="\n").rstrip()
    return cells.to_json(orient="records")
