"""A run's training, validation and test images."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

from rgbdlab.config import Config
from rgbdlab.data import scenes
from rgbdlab.data.files import read_mask
from rgbdlab.data.folders import LAYOUT, find_sets, pair, role_folders
from rgbdlab.data.samples import (
    Sample,
    check_upright,
    decide_near,
    load_pair,
    resize,
)
from rgbdlab.errors import InputError, some
from rgbdlab.storage import digest

TEST_SCENES = 240


class Item(NamedTuple):
    """A sample that is not decoded yet, and a digest of its content."""

    name: str
    digest: str
    load: Callable[[], Sample]


@dataclass(frozen=True)
class Splits:
    name: str
    train: list[Item]
    validation: list[Item]
    test: dict[str, list[Item]]

    @property
    def fingerprint(self) -> str:
        """Changes when any image does, or moves to another split."""
        parts = [self.train, self.validation, *self.test.values()]
        digests = [[item.digest for item in part] for part in parts]
        return digest(repr(digests).encode())


def load_files(
    name: str, paths: Sequence[Path], near: str, convention: str
) -> Sample:
    rgb, depth, gt = paths
    photo, values = load_pair(rgb, depth, near, convention)
    mask = read_mask(gt)
    check_upright(photo, mask, gt)
    return Sample(name, photo, values, mask)


def file_item(
    name: str, paths: Sequence[Path], near: str, convention: str
) -> Item:
    return Item(
        name,
        "-".join(digest(path.read_bytes()) for path in paths),
        partial(load_files, name, paths, near, convention),
    )


def folder_set(folder: Path, convention: str) -> list[Item]:
    """The triplets in one ``<SET>/{RGB,depth,GT}`` folder."""
    rgb, depth, gt = role_folders(folder)
    triplets = pair(rgb, depth, gt)
    pair(gt, rgb)  # a mask without its photograph is an error too
    near = "bright"
    if convention == "normalised":
        near = decide_near([t[1] for t in triplets.values()], depth)
    return [
        file_item(name, paths, near, convention)
        for name, paths in triplets.items()
    ]


def scene_set(start: int, count: int, side: int) -> list[Item]:
    """Generated scenes; the kinds take turns."""
    code = digest(Path(scenes.__file__).read_bytes())
    return [
        Item(
            scenes.name(n),
            f"{code}-{side}-{n}",
            partial(scenes.scene, n, side),
        )
        for n in range(start, start + count)
    ]


def look_alike(a: Item, b: Item) -> bool:
    """Whether two files show one photograph, resized or saved anew."""
    x, y = (resize(i.load().rgb, 32, 32).astype(int) for i in (a, b))
    return abs(x - y).mean() < 3


def check_disjoint(
    train: list[Item], test: dict[str, list[Item]]
) -> None:
    """Refuse a photograph that is in both.

    Either its bytes are the same, or its name and its looks are. Names
    alone repeat, as many sets just count from 1.
    """
    seen = {item.digest.split("-")[0] for item in train}
    namesakes: dict[str, list[Item]] = {}
    for item in train:
        namesakes.setdefault(item.name, []).append(item)
    for name, items in test.items():
        both = [
            i.name
            for i in items
            if i.digest.split("-")[0] in seen
            or any(look_alike(i, j) for j in namesakes.get(i.name, []))
        ]
        if both:
            raise InputError(
                f"{len(both)} images of the test set {name} are also "
                f"in the training set: {some(both)}"
            )


def load_splits(
    config: Config, data: str | Path | None = None
) -> Splits:
    """The folder ``data``, or generated scenes when there is none."""
    if data:
        name, sets = Path(data).resolve().name, find_sets(Path(data))
        if not sets["train"]:
            raise InputError(
                f"{data} has no training set. Expected {LAYOUT}"
            )
        read = partial(folder_set, convention=config.depth)
        pool = [
            i for path in sets["train"].values() for i in read(path)
        ]
        test = {key: read(path) for key, path in sets["test"].items()}
        check_disjoint(pool, test)
    elif config.scenes:
        name = "generated scenes"
        test = {"scenes": scene_set(0, TEST_SCENES, config.side)}
        pool = scene_set(TEST_SCENES, config.scenes, config.side)
    else:
        raise InputError(
            f"The {config.profile} profile trains on real images: give "
            "a data folder (--data DIR), or --set scenes=3000"
        )
    # By a hash of the name, so the slice is the same for every seed
    ranked = sorted(pool, key=lambda item: digest(item.name.encode()))
    held = int(config.validation * len(pool))
    return Splits(name, ranked[held:], ranked[:held], test)
