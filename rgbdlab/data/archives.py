"""Read the files in an archive, without trusting their names."""

import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path, PureWindowsPath
from typing import IO

from rgbdlab.errors import InputError

LARGEST_FILE = 256 * 2**20
LARGEST_TOTAL = 32 * 2**30


def entries(
    archive: Path,
) -> Iterator[tuple[str, int, IO[bytes] | None]]:
    if archive.is_dir():
        for path in filter(Path.is_file, sorted(archive.rglob("*"))):
            with path.open("rb") as file:
                name = path.relative_to(archive.parent)
                yield str(name), path.stat().st_size, file
    elif tarfile.is_tarfile(archive):
        with tarfile.open(archive) as tar:
            for item in filter(tarfile.TarInfo.isfile, tar):
                yield item.name, item.size, tar.extractfile(item)
    else:
        with zipfile.ZipFile(archive) as zipped:
            for info in zipped.infolist():
                yield info.filename, info.file_size, zipped.open(info)


def members(archive: Path) -> Iterator[tuple[tuple[str, ...], bytes]]:
    """The path and content of each file in a zip, a tar or a folder.

    Nothing is extracted to a path that the archive chose, and links
    are not followed, so an archive cannot write anywhere.
    """
    total = 0
    try:
        for name, size, file in entries(archive):
            total += size
            if size > LARGEST_FILE or total > LARGEST_TOTAL:
                raise InputError(
                    f"{archive} is too large at {name}: the limits are "
                    "256 MiB for a file and 32 GiB in all"
                )
            # Windows' rules split at both kinds of slash.
            path = PureWindowsPath(name)
            if file and size and ":" not in path.name:
                yield path.parts, file.read()
    except (
        tarfile.TarError,
        zipfile.BadZipFile,
        zlib.error,
        EOFError,
    ) as error:
        raise InputError(
            f"{archive} is not a whole zip or tar file ({error}). "
            "If it has another format, unpack it and give its folder"
        ) from error
