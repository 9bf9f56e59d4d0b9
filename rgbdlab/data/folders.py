"""Find a data set's folders, and pair their files by name."""

import re
import unicodedata
from pathlib import Path

from rgbdlab.data.files import READABLE, UNREADABLE
from rgbdlab.errors import InputError, some

LAYOUT = "{train,test}/<SET>/{RGB,depth,GT}/<stem>.<ext>"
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


def match(lead: dict[str, Path], folder: Path) -> dict[str, Path]:
    """The partners in ``folder`` of those images that have one.

    Stems must match, apart from a suffix such as ``_depth`` or ``_GT``.
    """
    exact, found = images_in(folder), {}
    loose: dict[str, list[Path]] = {}
    for stem, path in exact.items():
        loose.setdefault(ROLE_SUFFIX.sub("", stem), []).append(path)
    for stem, path in lead.items():
        matches = loose.get(ROLE_SUFFIX.sub("", stem), [])
        if stem in exact:
            found[stem] = exact[stem]
        elif len(matches) > 1:
            raise InputError(f"{some(matches)} all match {path}")
        elif matches:
            found[stem] = matches[0]
    return found


def pair(lead: Path, *others: Path) -> dict[str, tuple[Path, ...]]:
    """Each image in ``lead``, with its partner in each other folder."""
    columns = [images := images_in(lead)]
    for folder in others:
        columns.append(found := match(images, folder))
        if missing := [images[k].name for k in images.keys() - found]:
            raise InputError(
                f"{folder} has no partner for {len(missing)} of the "
                f"{len(images)} images in {lead}: {some(missing)}"
            )
    return {stem: tuple(c[stem] for c in columns) for stem in images}


def role_of(name: str) -> str | None:
    """RGB, depth or GT, for a folder's name such as ``test_masks``."""
    word = re.split("[_-]", name.lower())[-1]
    return next((r for r in ROLES if word in ROLES[r]), None)


def split_of(name: str) -> str | None:
    """train or test, for a folder's name such as ``trainset``."""
    word = name.lower().removesuffix("set")
    return word if word in ("train", "test") else None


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
    for role in ROLES:
        matches = [
            p for p in subfolders(folder) if role_of(p.name) == role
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

    def is_set(path: Path) -> bool:
        names = (p.name.lower() for p in subfolders(path))
        return any("depth" in name for name in names)

    for top in subfolders(root):
        parts = {split_of(p.name): p for p in subfolders(top)}
        if split := split_of(top.name):
            names = {p.name.lower() for p in subfolders(top)}
            flat = is_set(top) and names & ROLES["GT"]
            for path in [top] if flat else subfolders(top):
                sets[split][path.name] = path
        elif splits := sets.keys() & parts:
            for split in splits:
                sets[split][top.name] = parts[split]
        elif is_set(top):
            sets["test"][top.name] = top
    if not any(sets.values()):
        raise InputError(f"{root} holds no data. Expected {LAYOUT}")
    return sets
