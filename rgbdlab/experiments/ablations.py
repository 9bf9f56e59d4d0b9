"""Train and score the rows of the ablation tables."""

import logging
import re
import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from rgbdlab.config import Config
from rgbdlab.data.samples import write_set
from rgbdlab.data.scenes import scene
from rgbdlab.data.splits import Splits, load_splits
from rgbdlab.errors import InputError, pick, some
from rgbdlab.experiments import records, runs
from rgbdlab.experiments.scoring import score
from rgbdlab.experiments.sources import Runs, load_runs
from rgbdlab.experiments.variants import TABLES, trained_as, variant
from rgbdlab.training import Trainer

log = logging.getLogger(__name__)


class Task(NamedTuple):
    """One training run, and the variants that are scored from it."""

    config: Config
    variants: list[Config]


def name(config: Config) -> str:
    return f"{config.network}-{config.variant}-{config.seed}"


def plan(
    tables: Sequence[str],
    profile: str,
    seeds: int,
    only: Sequence[str] = (),
    /,
    **settings: Any,
) -> list[Task]:
    """Each distinct run once: all rows at one seed, then the next."""
    wanted = {
        (row.network, key): None
        for table in tables or TABLES
        for row in pick(TABLES, table, "ablation table")
        for key in (*row.controls, row.variant)
    }
    for key in only:
        pick({k: None for _, k in wanted}, key, "variant")
    wanted = {w: None for w in wanted if not only or w[1] in only}
    tasks: dict[Config, list[Config]] = {}
    for seed in range(seeds):
        for network, key in wanted:
            base, config = (
                variant(
                    network, profile, k, **settings | {"seed": seed}
                )
                for k in (trained_as(network, key), key)
            )
            tasks.setdefault(base, []).append(config)
    return [Task(*task) for task in tasks.items()]


def take_shard(tasks: list[Task], shard: str) -> list[Task]:
    found = re.fullmatch(r"(\d+)/(\d+)", shard)
    i, n = map(int, found.groups()) if found else (0, 0)
    if i >= n:
        raise InputError(
            f"A shard is I/N with I from 0 to N - 1, not {shard!r}"
        )
    return tasks[i::n]


def pace(config: Config, splits: Splits) -> tuple[float, float]:
    """Seconds for one training step, and for scoring one image."""
    few = splits.train[: config.batch_size]
    trainer = Trainer(config, replace(splits, train=few))
    trainer.step(trainer.batches[0])  # warms up
    start = time.perf_counter()
    trainer.step(trainer.batches[1])
    middle = time.perf_counter()
    score(trainer.network, few)
    return middle - start, (time.perf_counter() - middle) / len(few)


def ablate(
    tables: Sequence[str] = (),
    profile: str = "smoke",
    data: str | Path | None = None,
    seeds: int = 3,
    shard: str = "0/1",
    out: str | Path = records.ABLATIONS,
    overrides: Mapping[str, Any] | None = None,
    only: Sequence[str] = (),
) -> list[Path]:
    """Fill ``out/<profile>`` with runs; return their records' paths.

    Finished runs are skipped and unfinished ones resumed. A failure
    does not stop the others; the error comes at the end. ``only``
    names variants of the tables, to run no others.
    """
    settings = dict(overrides or {})
    if seeds < 1:
        raise InputError(f"seeds must be 1 or more, not {seeds}")
    tasks = plan(tables, profile, seeds, only, **settings)
    tasks = take_shard(tasks, shard)
    root = Path(out, profile)

    @cache
    def splits(network: str) -> Splits:
        return load_splits(variant(network, profile, **settings), data)

    @cache
    def seconds(network: str) -> float:
        config = variant(network, profile, **settings)
        step, image = pace(config, splits(network))
        images = sum(map(len, splits(network).test.values()))
        return step * config.steps + image * images

    def finished(config: Config) -> bool:
        folder, sets = root / name(config), splits(config.network).test
        if not sets:
            raise InputError(f"{data} has no test set to score")
        runs.check_same_run(folder, config, splits(config.network))
        return (folder / records.FILE).exists() and (
            records.read(folder)["sets"].keys() >= sets.keys()
        )

    todo = [t for t in tasks if not all(map(finished, t.variants))]
    hours = sum(seconds(task.config.network) for task in todo) / 3600
    log.info(
        f"{len(todo)} of {len(tasks)} runs to do: roughly {hours:.2f} "
        "hours, if each costs as much as the full network"
    )
    failed = []
    for base, configs in todo:
        try:
            trained, sets = root / name(base), splits(base.network)
            runs.ensure_trained(base, sets, trained)
            for config in configs:
                folder = root / name(config)
                runs.record(config, sets, trained, folder, sets.test)
        except Exception as error:  # such as running out of memory
            log.error(f"{name(base)} failed: {error!r}")
            failed.append(name(base))
    if failed:
        raise InputError(f"These runs failed: {some(failed)}")
    return [
        root / name(config) / records.FILE
        for task in tasks
        for config in task.variants
    ]


def rehearse(tables: Sequence[str], steps: int = 3) -> Runs:
    """Every row through ``ablate``, on a handful of generated scenes.

    It shows that the rows train and are scored, and no more than that.
    """
    with TemporaryDirectory() as scratch:
        data, samples = Path(scratch, "toys"), map(scene, range(12))
        write_set(islice(samples, 4), data / "test" / "toys")
        write_set(samples, data / "train" / "toys")
        brief = {"steps": steps, "batch_size": 2, "side": 64}
        ablate(tables, "smoke", data, 1, out=scratch, overrides=brief)
        return load_runs("smoke", scratch)
