"""Download data sets, and lay them out as ``{train,test}/<SET>/``."""

import logging
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import gdown
import pooch
from PIL import Image
from tqdm import tqdm

from rgbdlab.data.archives import members
from rgbdlab.data.benchmarks import caveat, identify
from rgbdlab.data.estimation import MODEL, DepthEstimator
from rgbdlab.data.files import READABLE, read_rgb
from rgbdlab.data.folders import images_in, pair, role_of, split_of
from rgbdlab.errors import InputError, pick
from rgbdlab.storage import atomically, digest

log = logging.getLogger(__name__)
DRIVE = "https://drive.google.com/uc?id="
CUHK = (
    "https://www.cse.cuhk.edu.hk/leojia/projects/hsaliency/data/ECSSD"
)

# The RGB-D sets are as packed by the authors of VST, with no checksums.
ADDRESSES = {
    "train": DRIVE + "1vK_PLtB4o-LMrVtQlnVysmQpB8MpSlRA",
    "NJU2K": DRIVE + "19rdcNsuDE6bRD58bruqCXPDhoopTMME4",
    "NLPR": DRIVE + "1NlJqeauFt6NlzNSHL9iQofzm8XWLmeg9",
    "DUT": DRIVE + "1FcS2cBrIj-tBmEgqQzqp-arKIA6UjsLd",
    "STERE": DRIVE + "1cVw3tM3xRBxrvO3TZ-oX5tmnPPMIrNbJ",
    "SIP": DRIVE + "1Ruv0oLVP8QjrN3keOtdCjSiX4mh7bBVN",
    "SSD": DRIVE + "1rD0QKEHdUSE-Cpijgxv4BlPUMRQ6Q69l",
    "LFSD": DRIVE + "1KFZ53EiIuCxMaf6nlFwhfOeBqOJ7BldF",
    "DUTS-TR": "http://saliencydetection.net/duts/download/DUTS-TR.zip",
    "ECSSD": f"{CUHK}/images.zip",
    "ECSSD-masks": f"{CUHK}/ground_truth_mask.zip",
}
SHA256 = {
    "DUTS-TR": "ce61e023c8f59d022b4d46981cf16813"
    "b83d089242e6489a45630d83962ea058",
    "ECSSD": "7d5dce1a21c6d82e2f9617c00ad7eae2"
    "de5ded9320e8c59a01b4c731d210ea47",
    "ECSSD-masks": "dc0a9f11f2adee2737d95b28f9567a0a"
    "5de33f78743447c097ceb4d42f281a31",
}


class Part(NamedTuple):
    """One set, and where it comes from."""

    split: str
    name: str
    archives: tuple[str, ...]
    # Of a set without depth, the sorted names that we keep
    keep: slice | None = None


TRAIN = [Part("train", n, ("train",)) for n in ("NJU2K", "NLPR", "DUT")]
TEST = [
    Part("test", name, (name,))
    for name in ("NJU2K", "NLPR", "DUT", "STERE", "SIP", "SSD", "LFSD")
]
LAPTOP = [
    Part("train", "DUTS-TR", ("DUTS-TR",), slice(0, None, 5)),
    Part("test", "ECSSD", ("ECSSD", "ECSSD-masks"), slice(3, None, 4)),
]
GROUPS = {"paper": TRAIN + TEST, "laptop": LAPTOP, "train": TRAIN} | {
    part.name: [part] for part in TEST + LAPTOP
}


def from_drive(url: str, path: str, _: Any) -> None:
    with Path(path).open("wb") as file:  # or gdown leaves its own draft
        gdown.download(url, file, use_cookies=False)


def download(name: str, source: str, folder: Path) -> Path:
    """An archive on disk. pooch keeps only whole, matching files."""
    if "://" not in source:
        if not Path(source).exists():
            raise InputError(f"{source} does not exist")
        return Path(source).resolve()
    drive = source.startswith(DRIVE)
    try:
        path = pooch.retrieve(
            source,
            SHA256.get(name),
            name,
            folder,
            downloader=from_drive if drive else None,
            progressbar=True,
        )
    except Exception as error:  # each client fails in its own way
        raise InputError(
            f"Could not download {source}: {error}\nGet it some other "
            f"way, and pass it as --archive {name}=PATH"
        ) from error
    return Path(path)


def belongs(folders: Sequence[str], part: Part) -> bool:
    """Whether a file in these nested folders is one of a part's."""
    splits = {split_of(name) for name in folders} - {None}
    sets = [found.name for found in map(identify, folders) if found]
    named = sets[-1:] == [part.name]
    # Only the training archive holds several sets.
    shared = part.archives == ("train",)
    return splits <= {part.split} and (named or not (shared or sets))


def unpack(archive: Path, part: Part, out: Path) -> None:
    """Copy a part's images to ``out/{RGB,depth,GT}``."""
    for (*folders, name), content in members(archive):
        role = role_of(folders[-1]) if folders else None
        image = Path(name).suffix.lower() in READABLE
        if role and image and name[0] != "." and belongs(folders, part):
            (out / role).mkdir(exist_ok=True)
            if (out / role / name).exists():
                raise InputError(f"{archive} holds {role}/{name} twice")
            (out / role / name).write_bytes(content)


def add_depth(
    folder: Path, keep: slice, estimator: DepthEstimator, store: Path
) -> None:
    """Thin out a set, and estimate depth for what is left.

    That takes long on a CPU, so ``store`` keeps finished maps.
    """
    pairs = pair(folder / "RGB", folder / "GT")
    kept = sorted(pairs)[keep]
    for stem in pairs.keys() - kept:
        for path in pairs[stem]:
            path.unlink()
    (folder / "depth").mkdir(exist_ok=True)
    for stem in tqdm(kept, "estimating depth", disable=None):
        photo = pairs[stem][0]
        saved = store / f"{digest(photo.read_bytes())}.png"
        if not saved.exists():
            with atomically(saved) as draft:
                depth = estimator(read_rgb(photo))
                Image.fromarray(depth).save(draft, "PNG")
        (folder / "depth" / f"{stem}.png").write_bytes(
            saved.read_bytes()
        )


def fetch(
    names: Sequence[str],
    out: str | Path,
    archives: Mapping[str, str] | None = None,
    depth_model: str = MODEL,
) -> list[Path]:
    """Get groups of sets, such as "paper", and return their folders.

    ``archives`` gives a file, folder or mirror for an archive's name.
    A set appears whole or not at all; one that is there is left alone.
    """
    out, sources = Path(out), ADDRESSES | dict(archives or {})
    for name in sources:
        pick(ADDRESSES, name, "archive")
    parts = [p for name in names for p in pick(GROUPS, name, "set")]
    downloads = out / ".downloads"
    estimator: Callable[[], DepthEstimator] = cache(
        lambda: DepthEstimator(depth_model)
    )
    for part in parts:
        folder = out / part.split / part.name
        if folder.exists():
            log.info(f"{folder} is already there")
            continue
        if part.keep:
            estimator()  # fail before the download, not after it
        downloads.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=downloads) as scratch:
            (draft := Path(scratch, part.name)).mkdir()
            for name in part.archives:
                archive = download(name, sources[name], downloads)
                try:
                    unpack(archive, part, draft)
                except InputError:
                    # Or the next attempt would reuse a bad download
                    if archive.parent == downloads.resolve():
                        archive.unlink()
                    raise
            for role in ["RGB", "GT"] + ["depth"] * (not part.keep):
                if not (draft / role).exists():
                    raise InputError(
                        f"Found no {role} folder for {part.split}/"
                        f"{part.name} in {archive}"
                    )
            if part.keep:
                store = (
                    downloads / f"depth-{digest(depth_model.encode())}"
                )
                add_depth(draft, part.keep, estimator(), store)
            pair(draft / "RGB", draft / "depth", draft / "GT")
            pair(draft / "GT", draft / "RGB")
            folder.parent.mkdir(exist_ok=True)
            draft.rename(folder)
        images = len(images_in(folder / "RGB"))
        if warning := caveat(part.name, images, part.split):
            log.warning(warning)
    return [out / part.split / part.name for part in parts]
