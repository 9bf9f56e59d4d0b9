"""Files that are either whole or untouched, and their digests."""

import hashlib
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


@contextmanager
def atomically(path: Path) -> Iterator[Path]:
    """Yield a hidden path to write; on success it becomes ``path``."""
    # A folder, since some writers leave scratch files beside it
    folder = path.with_name(f".{path.name}.draft")
    folder.mkdir(parents=True, exist_ok=True)
    try:
        (draft := folder / "draft").touch()
        mode = draft.stat().st_mode  # which safetensors would narrow
        yield draft
        draft.chmod(mode)
        with draft.open("rb+") as file:
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        shutil.rmtree(folder)
