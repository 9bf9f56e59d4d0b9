"""The papers' own tables, as printed. One CSV file holds each.

HDFNet's figures on DUT are left out of DTMINet's Table I: they repeat
its figures on SIP, so they are probably a copying error.
"""

from pathlib import Path

import pandas as pd

DIFFRGBD = "Shi et al., IEEE TCSVT 2026, Table"
DTMINET = "Zeng and Kwong, arXiv:2206.03105, Table"
SOURCES = {
    "diffrgbd-1": f"{DIFFRGBD} I",
    "diffrgbd-2": f"{DIFFRGBD} II",
    "diffrgbd-3": f"{DIFFRGBD} III",
    "diffrgbd-4": f"{DIFFRGBD} IV",
    "diffrgbd-5": f"{DIFFRGBD} V",
    "diffrgbd-6": f"{DIFFRGBD} VI",
    "dtminet-1": f"{DTMINET} I",
    "dtminet-2": f"{DTMINET} II",
    "dtminet-3": f"{DTMINET} III",
}


def printed(table: str) -> pd.DataFrame:
    """A row for each method, a column for each test set and metric."""
    path = Path(__file__).with_name(f"{table}.csv")
    return pd.read_csv(path, header=[0, 1], index_col=0)


def averages() -> pd.DataFrame:
    """DiffRGBD's "Average" columns, worked out from its seven sets."""
    cells = printed("diffrgbd-1").join(printed("diffrgbd-2"))
    by_metric = cells.drop(columns="Average", level=0).T.groupby(
        "metric"
    )
    return by_metric.mean().where(by_metric.count() == 7).T
