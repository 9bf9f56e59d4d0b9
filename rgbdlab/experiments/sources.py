"""Where a table's measured rows come from."""

from pathlib import Path
from typing import Any

from rgbdlab.data.benchmarks import identify
from rgbdlab.data.folders import find_sets, role_folders, subfolders
from rgbdlab.errors import InputError, some
from rgbdlab.evaluation import evaluate
from rgbdlab.experiments import records
from rgbdlab.experiments.records import Record
from rgbdlab.experiments.variants import VARIANTS
from rgbdlab.metrics import PROTOCOLS

MEASURED = Path(__file__).with_name("measured")
Runs = dict[tuple[str, str], dict[int, Record]]  # by variant, then seed


def record_files(profile: str, folder: str | Path) -> list[Path]:
    return sorted(Path(folder, profile).glob(f"*/{records.FILE}"))


def find_runs(profile: str, root: Path = Path()) -> Path:
    """Your ablation runs under ``root``, or else the package's own."""
    own = root / records.ABLATIONS
    return own if record_files(profile, own) else MEASURED


def recipe(record: Record) -> set[tuple[str, Any]]:
    """All that the rows of one network have to share."""
    config = record["config"]
    own = {k for v in VARIANTS[config["network"]].values() for k in v}
    own |= {"seed", "variant", "precision"}
    settings = config | {"data": record["data"]["fingerprint"]}
    return {(k, v) for k, v in settings.items() if k not in own}


def load_runs(profile: str, folder: str | Path = MEASURED) -> Runs:
    """The records that ``ablate`` left in ``folder``."""
    if not Path(folder).is_dir():
        raise InputError(f"{folder} is not a folder")
    runs: Runs = {}
    first: dict[str, Record] = {}
    for path in record_files(profile, folder):
        record = records.read(path)
        config = record["config"]
        model = first.setdefault(config["network"], record)
        if odd := {key for key, _ in recipe(record) ^ recipe(model)}:
            raise InputError(
                f"{path} differs from the other runs in {some(odd)}, "
                "so they cannot share a table"
            )
        key = config["network"], config["variant"]
        runs.setdefault(key, {})[config["seed"]] = record
    return runs


def method(path: str | Path, data: str | Path | None = None) -> Record:
    """Any method's scores, to stand beside the published ones.

    ``path`` is a run, or a folder of maps, ``<SET>/<stem>.png``. Maps
    are scored against the test sets in the folder ``data``.
    """
    path = Path(path)
    if not path.is_dir() or (path / records.FILE).exists():
        return records.read(path)
    if not data:
        raise InputError(
            f"{path} holds no {records.FILE}. To score it as a folder "
            "of maps, give the data folder with the masks (--data DIR)"
        )

    def plain(name: str) -> object:
        return identify(name) or name.casefold()

    maps = {plain(folder.name): folder for folder in subfolders(path)}
    tests, sets = find_sets(Path(data))["test"], {}
    for name, folder in tests.items():
        if plain(name) in maps:
            pair = maps[plain(name)], role_folders(folder)[2]
            sets[name] = records.summary_entry(
                [evaluate(*pair, protocol) for protocol in PROTOCOLS]
            )
    if not sets:
        raise InputError(
            f"{path} needs a folder of maps named after a test set of "
            f"{data}: {some(tests) or 'but it has none'}"
        )
    return {"sets": sets}
