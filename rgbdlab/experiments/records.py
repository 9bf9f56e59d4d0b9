"""Run records: what was trained, on what, and how it scored."""

import json
import subprocess
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import rgbdlab
from rgbdlab.data.benchmarks import caveat
from rgbdlab.errors import InputError
from rgbdlab.metrics import Scores, Summary, summarise
from rgbdlab.storage import atomically

FORMAT = 1
FILE = "record.json"
ABLATIONS = Path("runs", "ablations")
Record = dict[str, Any]


def commit() -> str | None:
    """The checkout's commit, or None for an installed package."""
    root = Path(rgbdlab.__file__).parents[1]
    if not (root / ".git").exists():
        return None
    describe = ["git", "describe", "--always", "--dirty", "--abbrev=12"]
    done = subprocess.run(
        describe, cwd=root, capture_output=True, text=True
    )
    return done.stdout.strip() or None


def rounded(values: Any, digits: int = 4) -> list[float]:
    return np.round(np.asarray(values, float), digits).tolist()


def summary_entry(summaries: list[Summary]) -> Record:
    """One set's scores and curves, under each protocol."""
    protocols = {
        summary.protocol: {
            "scores": summary.scores,
            "curves": {
                k: rounded(v) for k, v in summary.curves.items()
            },
        }
        for summary in summaries
    }
    return {"images": summaries[0].images, "protocols": protocols}


def set_entry(scores: dict[str, list[Scores]]) -> Record:
    """One set's part of a record, from its images' scores."""
    entry = summary_entry([summarise(v, k) for k, v in scores.items()])
    images = scores["pysod"]
    entry["per_image"] = {
        "s_measure": rounded([s["s_measure"] for s in images]),
        "mean_e": rounded([np.mean(s["e"]) for s in images]),
        "mae": rounded([s["mae"] for s in images]),
    }
    return entry


def write(record: Record, run: Path) -> None:
    with atomically(run / FILE) as draft:
        content = {"format": FORMAT} | record
        draft.write_text(
            json.dumps(content, separators=(",", ":")) + "\n"
        )


def read(run: str | Path) -> Record:
    """A record, from a run's folder or from its file."""
    path = Path(run) / FILE if Path(run).is_dir() else Path(run)
    try:
        record = json.loads(path.read_text())
        newer = record["format"] > FORMAT
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(
            f"{path} is not a run record: {error}"
        ) from error
    if newer:
        raise InputError(
            f"{path} comes from a newer rgbdlab. Upgrade it"
        )
    return record


def score_table(
    record: Record, protocol: str = "pysod"
) -> pd.DataFrame:
    """A row for each scored set, a column for each metric."""
    rows = {
        name: {"images": entry["images"]}
        | entry["protocols"][protocol]["scores"]
        for name, entry in record["sets"].items()
    }
    return pd.DataFrame.from_dict(rows, orient="index")


def caption(record: Record, protocol: str = "pysod") -> str:
    """What a reader must know to make sense of a record's scores."""
    config = record["config"]
    caveats = (
        caveat(k, v["images"]) for k, v in record["sets"].items()
    )
    return (
        f"{config['network']} ({config['variant']}), "
        f"{config['profile']} profile, "
        f"trained on {record['data']['images']:,} images "
        f"({record['data']['name']}), one seed, {protocol} protocol. "
        f"{config['steps']:,} steps took {record['seconds']:.0f} s in "
        f"{record['precision']} on {record['hardware']}."
    ) + "".join(f" {text}." for text in caveats if text)
