"""Find a data set's folders, and pair their files by name."""

import re
import unicodedata
from pathlib import Path

from rgbdlab.data.files import READABLE, UNREADABLE
from rgbdlab.errors import InputError, some

ROLES = {
    "RGB": {"rgb", "image", "images", "img", "imgs"},
    "depth": {"depth", "depths"},
    "GT": {"gt", "mask", "masks"},
}
ROLE_SUFFIX = re.compile(r"[_-](depth|gt|mask|rgb)$", re.IGNORECASE)


def images_in(folder: Path) -> dict[str, Path]:
    """A folder's images by stem. Hidden and other files are ignored."""
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder")
    found: dict[str, Path] = {}
    for path in sorted(folder.iterdir()):
        known = path.suffix.lower() in READABLE + UNREADABLE
        if known and not path.name.startswith("."):
            # macOS stores an accent as a character of its own.
            stem = unicodedata.normalize("NFC", path.stem)
            if found.setdefault(stem, path) != path:
                raise InputError(
                    f"{found[stem]} and {path.name} share a stem, so "
                    "it is not clear which one to use"
                )
    if not found:
        raise InputError(f"{folder} holds no images")
    return found


def pair(lead: Path, *others: Path) -> dict[str, tuple[Path, ...]]:
    """For each image in ``lead``, its partners in the other folders.

    Stems must match, apart from a suffix such as ``_depth`` or ``_GT``.
    """
    rows = {stem: [path] for stem, path in images_in(lead).items()}
    for folder in others:
        exact, missing = images_in(folder), []
        loose: dict[str, list[Path]] = {}
        for stem, path in exact.items():
            loose.setdefault(ROLE_SUFFIX.sub("", stem), []).append(path)
        for stem, row in rows.items():
            matches = loose.get(ROLE_SUFFIX.sub("", stem), [])
            if stem in exact:
                row.append(exact[stem])
            elif len(matches) > 1:
                raise InputError(f"{some(matches)} all match {row[0]}")
            elif matches:
                row.append(matches[0])
            else:
                missing.append(row[0].name)
        if missing:
            raise InputError(
                f"{folder} has no partner for {len(missing)} of the "
                f"{len(rows)} images in {lead}: {some(missing)}"
            )
    return {stem: tuple(row) for stem, row in rows.items()}


def subfolders(folder: Path) -> list[Path]:
    hidden = (".", "__MACOSX")
    return sorted(
        path
        for path in folder.iterdir()
        if path.is_dir() and not path.name.startswith(hidden)
    )


def role_folders(folder: Path) -> list[Path]:
    """A set's RGB, depth and GT folders, however they are spelt."""
    found = []
    for role, spellings in ROLES.items():
        matches = [
            path
            for path in subfolders(folder)
            if re.split("[_-]", path.name.lower())[-1] in spellings
        ]
        if len(matches) != 1:
            raise InputError(
                f"{folder} needs one {role} folder, and has "
                f"{some(p.name for p in matches) or 'none'}"
            )
        found += matches
    return found


def find_sets(root: Path) -> dict[str, dict[str, Path]]:
    """The training and test sets under ``root``, each by name.

    Reads ``{train,test}/<SET>/`` and ``<SET>/{trainset,testset}/``.
    Any other ``<SET>/`` is a test set.
    """
    if not root.is_dir():
        raise InputError(f"{root} is not a folder")
    sets: dict[str, dict[str, Path]] = {"train": {}, "test": {}}

    def split_of(path: Path) -> str:
        return path.name.lower().removesuffix("set")

    def is_set(path: Path) -> bool:
        names = (p.name.lower() for p in subfolders(path))
        return any("depth" in name for name in names)

    for top in subfolders(root):
        parts = [p for p in subfolders(top) if split_of(p) in sets]
        if split_of(top) in sets:
            names = {p.name.lower() for p in subfolders(top)}
            flat = is_set(top) and names & ROLES["GT"]
            for path in [top] if flat else subfolders(top):
                sets[split_of(top)][path.name] = path
        elif parts:
            for path in parts:
                sets[split_of(path)][top.name] = path
        elif is_set(top):
            sets["test"][top.name] = top
    if not sets["train"]:
        raise InputError(
            f"{root} has no training set. Expected "
            "train/<SET>/{RGB,depth,GT}/<stem>.<ext>"
        )
    return sets
