import io
import json
import shutil

import numpy as np
import pandas as pd
import pytest

from rgbdlab.data.splits import load_splits
from rgbdlab.errors import InputError
from rgbdlab.experiments import published, records, sources
from rgbdlab.experiments.export import export
from rgbdlab.experiments.sources import load_runs
from rgbdlab.experiments.variants import TABLES, variant
from rgbdlab.experiments.verdicts import by_kind, verdicts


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
    found = verdicts("diffrgbd-3", load_runs("laptop", folder))
    assert found[["control", "verdict"]].to_numpy().tolist() == [
        ["Baseline", "supported"],
        ["+ MDAM", "contradicted"],
        ["+ MDAM", "within noise"],
        ["+ MDAM + TCEM", "supported"],
        ["+ MDAM + TSRM", "supported"],
    ]
    # (.949 - .940 + .935 - .922) / 2
    assert found["published gap"][0] == pytest.approx(0.011)
    gaps = [0.05, -0.03, 0, 0.08, 0.05]
    assert found["gap in S"].tolist() == pytest.approx(gaps, abs=0.001)


def test_removing_a_part_is_claimed_to_hurt(folder):
    for seed in range(3):
        write(folder, "no-fft", seed, 0.85)
    write(folder, "no-ca", 0, 0.5)  # one seed gets no verdict
    found = verdicts("diffrgbd-4", load_runs("laptop", folder))
    found = found.set_index("row")
    assert found["verdict"][found["seeds"] > 0].to_dict() == {
        "w/o FFT": "supported",
        "w/o CA": "none from one seed",
    }
    assert found.loc["w/o SA", "verdict"] == "not run"
    text = export(["diffrgbd-4"], "laptop", "markdown", folder)
    assert "| w/o SA | 0 |  |  |  |" in text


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
    ours = {c["table"] for c in cells if c["profile"] != "published"}
    assert ours == {"dtminet-3"}  # the timings need no run
    assert export(folder=tmp_path).count("Not measured") == 9
    with pytest.raises(InputError, match="typo is not a folder"):
        export(folder=tmp_path / "typo")


def test_a_reader_s_runs_come_before_the_package_s(tmp_path):
    write(tmp_path / "runs/ablations", "full", 0, 0.9)
    own = sources.find_runs("laptop", tmp_path)
    assert own == tmp_path / "runs/ablations"
    assert sources.find_runs("smoke", tmp_path) == sources.MEASURED


def test_a_table_keeps_to_its_own_benchmarks(tmp_path):
    write(tmp_path, "full", 0, 0.9)
    run = tmp_path / "laptop/full-0"
    record = records.read(run)
    entry = record["sets"]["ECSSD"]
    sizes = {"SIP": 929, "nlpr": 300, "DUT-RGBD": 400, "validation": 9}
    record["sets"] = {
        k: entry | {"images": n} for k, n in sizes.items()
    }
    records.write(record, run)
    cells = json.loads(
        export(["diffrgbd-5"], "laptop", "json", tmp_path)
    )
    sets = [c["test_set"] for c in cells if c["profile"] == "laptop"]
    assert sets == 3 * ["DUT"] + 3 * ["NLPR"]


def test_maps_and_runs_join_a_comparison(
    data_folder, trained, tmp_path
):
    shutil.copytree(data_folder / "test/B/GT", tmp_path / "maps/b")
    run = shutil.copytree(trained / "dtminet", tmp_path / "run")
    record = records.read(run)
    record["sets"]["B"] = record["sets"]["validation"]
    records.write(record, run)
    add = {"Oracle": tmp_path / "maps", "Mine": run}
    options = "paper", "json", tmp_path, add, data_folder
    cells = pd.DataFrame(json.loads(export(["dtminet-1"], *options)))
    ours = cells[cells["profile"] != "published"]
    assert set(ours["test_set"]) == {"B"}
    means = ours.set_index(["row", "profile", "metric"])["mean"]
    assert means["Oracle", "maps", "mae"] < 0.01
    assert means["Oracle", "maps", "s_measure"] > 0.98
    vst = record["sets"]["B"]["protocols"]["vst"]["scores"]
    assert means["Mine", "smoke", "mae"] == pytest.approx(vst["mae"])
    assert "Oracle" not in export(["dtminet-2"], *options)


def test_maps_that_cannot_be_scored_say_why(data_folder, tmp_path):
    maps = tmp_path / "maps"
    shutil.copytree(data_folder / "test/B/GT", maps / "other")
    with pytest.raises(InputError, match="--data DIR"):
        sources.method(maps)
    with pytest.raises(InputError, match="named after a test set.*: B"):
        sources.method(maps, data_folder)
    (maps / "other").rename(maps / "B")
    (maps / "B/10.png").unlink()
    with pytest.raises(InputError, match="no partner.*10.png"):
        sources.method(maps, data_folder)


def test_scores_are_split_by_the_kind_in_each_scene_s_name():
    items = load_splits(variant("dtminet")).test["scenes"]
    kinds = by_kind(np.array([item.name for item in items]))
    for kind, names in kinds.items():
        assert [n.split("_")[0] for n in names] == 40 * [kind]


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
