"""A whole run: train, save, score, record."""

import logging
from dataclasses import asdict
from functools import cache, partial
from pathlib import Path
from typing import Any

import torch

import rgbdlab
from rgbdlab import checkpoint, hardware
from rgbdlab.config import Config
from rgbdlab.data.splits import Item, Splits
from rgbdlab.errors import InputError, some
from rgbdlab.experiments import records
from rgbdlab.experiments.scoring import score
from rgbdlab.storage import digest
from rgbdlab.training import SAVE_EVERY, SNAPSHOT, Trainer

log = logging.getLogger(__name__)


def check_same_run(out: Path, config: Config, splits: Splits) -> None:
    """Refuse a folder that holds some other run's work."""
    if out.is_file():
        raise InputError(f"{out} is a file; a run needs a folder")
    found: list[tuple[dict[str, Any], str]] = []
    for path in out / checkpoint.FILE, out / SNAPSHOT:
        if path.exists():
            theirs, notes = checkpoint.read_header(path)
            found.append((asdict(theirs), notes["data"]))
    if (out / records.FILE).exists():
        record = records.read(out)
        found.append((record["config"], record["data"]["fingerprint"]))
    for settings, data in found:
        changed = {
            k for k, _ in settings.items() - asdict(config).items()
        }
        changed |= {"data"} if data != splits.fingerprint else set()
        if changed:
            raise InputError(
                f"{out} holds a run that differs in {some(changed)}. "
                "Choose another folder, or delete that one"
            )


def train(config: Config, splits: Splits, out: Path) -> None:
    """Finish training, and leave a checkpoint in ``out``."""
    trainer = Trainer(config, splits)
    trainer.fit(out, SAVE_EVERY)
    device = trainer.accelerator.device
    if trainer.accelerator.is_main_process:
        checkpoint.save(
            trainer.network,
            out,
            data=splits.fingerprint,
            training={
                "commit": records.commit(),
                "torch": torch.__version__,
                "hardware": hardware.describe(device),
                "processes": trainer.accelerator.num_processes,
                "precision": hardware.resolve_precision(
                    config.precision, device
                ),
                "seconds": trainer.history.seconds,
                "losses": records.rounded(trainer.history.losses),
            },
        )
    trainer.accelerator.wait_for_everyone()


def ensure_trained(config: Config, splits: Splits, out: Path) -> None:
    check_same_run(out, config, splits)
    out.mkdir(parents=True, exist_ok=True)  # fail before training
    if (out / checkpoint.FILE).exists():
        log.info(f"{out} is already trained")
    else:
        train(config, splits, out)
    (out / SNAPSHOT).unlink(missing_ok=True)


def record(
    config: Config,
    splits: Splits,
    trained: Path,
    out: Path,
    sets: dict[str, list[Item]],
) -> records.Record:
    """Add the sets that it lacks to the record in ``out``.

    ``config`` may sample in another way than the run ``trained`` did.
    """
    _, notes = checkpoint.read_header(trained / checkpoint.FILE)
    result = {
        "config": asdict(config),
        "data": {
            "name": splits.name,
            "fingerprint": splits.fingerprint,
            "images": len(splits.train),
        },
        **notes["training"],
        "sets": {},
    }
    if (out / records.FILE).exists():
        result["sets"] = records.read(out)["sets"]
    network = cache(partial(checkpoint.load, trained, **asdict(config)))
    for name, items in sets.items():
        if items and name not in result["sets"]:
            log.info(f"scoring {out.name}: {name}, {len(items)} images")
            scores = score(network(), items)
            result["sets"][name] = records.set_entry(scores)
            records.write(result, out)
    records.write(result, out)
    return records.read(out)


def run(
    config: Config, splits: Splits, out: str | Path, test: bool = True
) -> records.Record:
    """Train and score in the folder ``out``, and return the record.

    Whatever ``out`` already holds of this same run is not done again.
    While tuning, ``test=False`` scores the validation slice only.
    With several processes the first one scores; the rest return {}.
    """
    out = Path(out)
    ensure_trained(config, splits, out)
    if not hardware.accelerator().is_main_process:
        return {}
    sets = {"validation": splits.validation}
    sets |= splits.test if test else {}
    return record(config, splits, out, out, sets)


def run_folder(
    config: Config, splits: Splits, root: str | Path = "runs"
) -> Path:
    """A folder whose name changes with the settings, data or code.

    So a chapter reuses a finished run only while it is still valid.
    """
    package = Path(rgbdlab.__file__).parent
    code = [
        path.read_bytes()
        for path in sorted(package.rglob("*.py"))
        if path.parent.name not in ("viz", "bench")
    ]
    key = digest(repr((config, splits.fingerprint, code)).encode())
    return Path(root, f"{config.network}-{config.profile}-{key[:8]}")
