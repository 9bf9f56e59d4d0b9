import pytest

from rgbdlab.errors import InputError
from rgbdlab.experiments import records, runs
from rgbdlab.experiments.ablations import ablate, name, plan, take_shard
from rgbdlab.experiments.sources import load_runs
from rgbdlab.experiments.verdicts import verdicts


def test_each_distinct_run_is_planned_once_seed_by_seed():
    tasks = plan([], "laptop", 3)
    assert [t.config.seed for t in tasks] == 35 * [0] + 35 * [
        1
    ] + 35 * [2]
    (full,) = plan(["diffrgbd-5"], "laptop", 1)
    assert sorted(c.sampling_steps for c in full.variants) == [
        5,
        10,
        15,
    ]


def test_a_table_brings_its_controls():
    names = {name(t.config) for t in plan(["controls"], "smoke", 1)}
    assert {"diffrgbd-full-0", "dtminet-no-edge-0"} < names


def test_only_the_named_rows_are_planned():
    (task,) = plan([], "smoke", 1, ["t1"])
    assert name(task.config) == "diffrgbd-full-0"
    assert [c.variant for c in task.variants] == ["t1"]
    with pytest.raises(InputError, match="no variant 't1'.*rgb-only"):
        plan(["dtminet-2"], "smoke", 1, ["t1"])


def test_shards_share_out_the_runs():
    tasks = plan([], "smoke", 2)
    shards = [take_shard(tasks, f"{i}/4") for i in range(4)]
    assert sorted(name(t.config) for s in shards for t in s) == sorted(
        name(t.config) for t in tasks
    )
    with pytest.raises(InputError, match="from 0 to N - 1"):
        take_shard(tasks, "4/4")


def test_a_failure_spares_the_rest_and_only_it_is_done_again(
    tmp_path, data_folder, monkeypatch, caplog
):
    caplog.set_level("INFO")
    train, trained = runs.train, []

    def fail_first(config, *rest):
        trained.append(name(config))
        if len(trained) == 1:
            raise MemoryError
        train(config, *rest)

    def go(steps=2):
        small = {"steps": steps, "batch_size": 2, "side": 64}
        return ablate(
            ["diffrgbd-5"],
            "smoke",
            data_folder,
            2,
            "0/1",
            tmp_path,
            small,
        )

    monkeypatch.setattr(runs, "train", fail_first)
    with pytest.raises(InputError, match="failed: diffrgbd-full-0"):
        go()
    paths = go()
    assert "1 of 2 runs to do" in caplog.text
    assert [run[-1] for run in trained] == ["0", "1", "0"]
    full, t5, t15 = map(records.read, paths[:3])
    assert full["losses"] == t5["losses"] and full["sets"] != t5["sets"]
    assert t15["config"]["sampling_steps"] == 15
    found = verdicts("diffrgbd-5", load_runs("smoke", tmp_path))
    seeds = found.set_index("row")["seeds"]
    assert seeds.to_dict() == {"T = 5": 2, "T = 15": 2}
    with pytest.raises(InputError, match="differs in steps"):
        go(steps=3)
