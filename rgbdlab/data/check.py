"""Look a data folder over, and report all that is wrong with it."""

from dataclasses import dataclass, field
from pathlib import Path

from rgbdlab.data.benchmarks import caveat, identify
from rgbdlab.data.depth import rescale, thin, vote
from rgbdlab.data.files import read_depth
from rgbdlab.data.folders import (
    find_sets,
    images_in,
    match,
    role_folders,
)
from rgbdlab.data.samples import Sample
from rgbdlab.data.splits import (
    Item,
    check_disjoint,
    file_item,
    load_files,
)
from rgbdlab.errors import InputError, some
from rgbdlab.parallel import threaded

SHOWN = 6  # images of each set on the contact sheet


@dataclass
class Report:
    """``problems`` stop training; ``notes`` only qualify its scores."""

    rows: list[dict[str, object]] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    samples: dict[str, list[Sample]] = field(default_factory=dict)


def triplets(folder: Path, report: Report) -> dict[str, list[Path]]:
    """A set's complete triplets. Other files go into the report."""
    roles = role_folders(folder)
    photos = images_in(roles[0])
    depths, masks = (match(photos, role) for role in roles[1:])
    whole = {
        stem: [path, depths[stem], masks[stem]]
        for stem, path in photos.items()
        if stem in depths and stem in masks
    }
    used = {path for paths in whole.values() for path in paths}
    files = {p for role in roles for p in images_in(role).values()}
    if spare := [p.relative_to(folder) for p in files - used]:
        report.problems.append(f"{folder}: unpaired {some(spare)}")
    return whole


def check_set(
    split: str, name: str, folder: Path, report: Report
) -> list[Item]:
    """Decode every triplet of a set, and return the sound ones."""
    paths = triplets(folder, report)

    def ballot(stem: str) -> bool | None:
        try:
            load_files(stem, paths[stem], "bright", "stored")
            depth = rescale(thin(read_depth(paths[stem][1])))
        except InputError as error:
            report.problems.append(f"{paths[stem][0].name}: {error}")
            return None
        return vote([depth])[0] == "bright"

    ballots = dict(zip(paths, threaded(ballot, paths)))
    votes = {k: v for k, v in ballots.items() if v is not None}
    bright, dark = sum(votes.values()), len(votes) - sum(votes.values())
    near = "bright" if bright >= dark else "dark"
    benchmark = identify(name)
    report.rows.append(
        {
            "split": split,
            "set": name,
            "benchmark": benchmark.name if benchmark else "-",
            "images": len(paths),
            "standard": getattr(benchmark, split, "-"),
            "near": near,
            "agreeing": f"{max(bright, dark) / max(len(votes), 1):.0%}",
        }
    )
    if note := caveat(name, len(paths), split):
        report.notes.append(note)
    items = [file_item(k, paths[k], near, "normalised") for k in votes]
    if shown := items[:: max(len(items) // SHOWN, 1)][:SHOWN]:
        report.samples[f"{split}/{name}"] = [i.load() for i in shown]
    return items


def check(root: str | Path) -> Report:
    """Counts, polarity, unpaired and broken files, and overlap."""
    report, sets = Report(), find_sets(Path(root))
    items: dict[str, dict[str, list[Item]]] = {"train": {}, "test": {}}
    for split, folders in sets.items():
        for name, folder in folders.items():
            try:
                items[split][name] = check_set(
                    split, name, folder, report
                )
            except InputError as error:
                report.problems.append(str(error))
    pool = [item for part in items["train"].values() for item in part]
    for name, part in items["test"].items():
        try:
            check_disjoint(pool, {name: part})
        except InputError as error:
            report.problems.append(str(error))
    return report
