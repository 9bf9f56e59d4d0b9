"""The records that ship are still what today's code would give."""

import json

import pytest
import torch

from rgbdlab.data import augment
from rgbdlab.data.splits import load_splits
from rgbdlab.experiments import probe
from rgbdlab.experiments.sources import MEASURED, load_runs
from rgbdlab.experiments.variants import TABLES, variant
from rgbdlab.models.diffrgbd import mdam
from rgbdlab.viz.rows import browse

# Runs on scenes are trained further than the profile's own.
RECIPES = {
    "laptop": {"diffrgbd": {}, "dtminet": {}},
    "smoke": {
        "diffrgbd": {"steps": 2800, "optimiser": "muon", "lr": 2e-2},
        "dtminet": {"steps": 1400},
    },
}
RUNS = {profile: load_runs(profile) for profile in RECIPES}
VARIANTS = [(p, *key) for p, runs in RUNS.items() for key in runs]
on_cpu = pytest.mark.skipif(
    torch.accelerator.is_available(), reason="a GPU draws other noise"
)


def close_to(values):
    # Adam moves a weight even if its gradient is only rounding error.
    return {
        key: pytest.approx(v, abs=5e-3 if key == "mean move" else 2e-4)
        for key, v in values.items()
    }


@on_cpu
@pytest.mark.parametrize("profile, network, key", VARIANTS)
def test_a_variant_s_records_are_not_outdated(profile, network, key):
    """If this fails, delete the variant's runs and run them again."""
    seeds = RUNS[profile][network, key]
    config = variant(network, profile, key, **RECIPES[profile][network])
    today = close_to(probe.probe(config))
    for seed, record in seeds.items():
        settings = vars(config.replace(seed=seed))
        assert record["config"].items() <= settings.items()
        run = MEASURED / profile / f"{network}-{key}-{seed}"
        assert json.loads((run / probe.FILE).read_text()) == today


@pytest.mark.parametrize(
    "network, change",
    [
        ("dtminet", (augment.FLIP, "p", 0.0)),
        ("dtminet", (torch.optim.AdamW, "step", lambda _: None)),
        ("diffrgbd", (mdam, "circular_convolution", torch.mul)),
    ],
)
def test_the_probe_notices_a_change(network, change, monkeypatch):
    config = variant(network, "laptop")
    before = close_to(probe.probe(config))
    monkeypatch.setattr(*change)
    assert probe.probe(config) != before


def test_the_scenes_are_those_that_the_records_saw():
    for (network, _), seeds in RUNS["smoke"].items():
        today = load_splits(variant(network)).fingerprint
        for record in seeds.values():
            assert record["data"]["fingerprint"] == today


def test_the_laptop_records_are_whole():
    for seeds in RUNS["laptop"].values():
        for record in seeds.values():
            sizes = {
                name: len(entry["per_image"]["s_measure"])
                for name, entry in record["sets"].items()
                if name != "validation"
            }
            assert sizes == {"ECSSD": 250, "NLPR-model-labelled": 300}


def test_rows_that_share_a_label_each_get_a_frame():
    both = TABLES["diffrgbd-4"] + TABLES["diffrgbd-6"]
    rows = [row for row in both if row.label == "w/o t"]
    _, frames = browse(rows, MEASURED / "laptop").children
    assert len(frames.children) == 2


def test_the_records_stay_under_8_mb():
    files = [*MEASURED.rglob("*.json"), *MEASURED.rglob("*.png")]
    assert 0 < sum(file.stat().st_size for file in files) < 8e6
