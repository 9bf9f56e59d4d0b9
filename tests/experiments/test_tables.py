import io
import json

import numpy as np
import pandas as pd
import pytest

from rgbdlab.errors import InputError
from rgbdlab.experiments import published, records, tables
from rgbdlab.experiments.export import export
from rgbdlab.experiments.variants import TABLES, variant


def write(root, key, seed, s, name="ECSSD", **settings):
    """A record whose 50 images score ``s``, plus a little noise."""
    rng = np.random.default_rng([seed, *key.encode()])
    values = s + 0.001 * seed + 0.002 * rng.standard_normal(50)
    scores = dict.fromkeys(
        ["s_measure", "mae", "mean_e"], s + 0.01 * seed
    )
    entry = {
        "images": 50,
        "protocols": {"pysod": {"scores": scores}},
        "per_image": {"s_measure": values.tolist()},
    }
    config = variant("diffrgbd", "laptop", key, seed=seed, **settings)
    record = {
        "config": vars(config),
        "data": {"name": "photos", "fingerprint": "0"},
        "sets": {name: entry},
    }
    records.write(record, root / "laptop" / f"{key}-{seed}")


@pytest.fixture
def folder(tmp_path):
    rows = {
        "baseline": 0.8,
        "mdam": 0.85,
        "mdam-tcem": 0.82,
        "mdam-tsrm": 0.85,
    }
    for key, s in (rows | {"full": 0.9}).items():
        for seed in range(3):
            write(tmp_path, key, seed, s)
    return tmp_path


def test_verdicts_follow_the_claim_and_the_right_control(folder):
    found = tables.verdicts(
        "diffrgbd-3", tables.load_runs("laptop", folder)
    )
    assert found[["control", "verdict"]].to_numpy().tolist() == [
        ["baseline", "supported"],
        ["mdam", "contradicted"],
        ["mdam", "within noise"],
        ["mdam-tcem", "supported"],
        ["mdam-tsrm", "supported"],
    ]
    gaps = [0.05, -0.03, 0, 0.08, 0.05]
    assert found["gap in S"].tolist() == pytest.approx(gaps, abs=0.001)


def test_removing_a_part_is_claimed_to_hurt(folder):
    for seed in range(3):
        write(folder, "no-fft", seed, 0.85)
    write(folder, "no-ca", 0, 0.5)  # one seed gets no verdict
    found = tables.verdicts(
        "diffrgbd-4", tables.load_runs("laptop", folder)
    )
    assert found[["row", "verdict"]].to_numpy().tolist() == [
        ["w/o FFT", "supported"]
    ]


def test_json_and_csv_keep_published_and_measured_apart(folder):
    cells = json.loads(export(["diffrgbd-3"], "laptop", "json", folder))
    s = {
        (c["profile"], c["test_set"]): (c["mean"], c["std"], c["seeds"])
        for c in cells
        if (c["row"], c["metric"]) == ("Baseline", "s_measure")
    }
    assert s == {
        ("published", "DUT"): (0.94, None, 1),
        ("published", "NLPR"): (0.922, None, 1),
        ("laptop", "ECSSD"): pytest.approx((0.81, 0.01, 3)),
    }
    text = export(["diffrgbd-3"], "laptop", "csv", folder)
    assert len(pd.read_csv(io.StringIO(text))) == len(cells) == 45


def test_names_stay_text_and_odd_splits_are_marked(tmp_path):
    write(tmp_path, "full", 0, 0.9, "a|b_&c")
    write(tmp_path, "t5", 0, 0.9, "NJUD")
    text = export(["diffrgbd-5"], "laptop", "markdown", tmp_path)
    assert (
        r"a\|b\_&c S" in text and "NJUD (50, not comparable) S" in text
    )
    assert r"a|b\_\&c S" in export(
        ["diffrgbd-5"], "laptop", "latex", tmp_path
    )


def test_two_recipes_cannot_share_a_table(folder):
    write(folder, "skips", 0, 0.9, lr=0.5)
    with pytest.raises(InputError, match="differs .* in lr"):
        export(folder=folder)


def test_without_runs_nothing_is_measured(tmp_path):
    cells = json.loads(export(form="json", folder=tmp_path))
    assert {cell["profile"] for cell in cells} == {"published"}
    assert export(folder=tmp_path).count("Not measured") == 10


@pytest.mark.parametrize("table", sorted(TABLES.keys() - {"controls"}))
def test_our_rows_are_the_printed_rows(table):
    labels = [row.label for row in TABLES[table]]
    assert published.printed(table).index.tolist() == labels


def test_five_printed_averages_disagree_with_their_own_cells():
    ours = published.averages()
    off = (ours - published.printed("diffrgbd-2")["Average"]).abs()
    wrong = off.index[(off > 0.0009).any(axis=1)]
    assert set(wrong) == {
        "DiffRGBD",
        "HENet",
        "MAGNet",
        "LAFB",
        "DSNet",
    }
    s = ours.loc["DiffRGBD", "s_measure"]
    assert s == pytest.approx(0.9256, abs=5e-5)
