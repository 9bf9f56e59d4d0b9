"""Which files a prediction reads and writes, settled beforehand."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from rgbdlab.data.folders import pair
from rgbdlab.errors import InputError


class Job(NamedTuple):
    rgb: Path
    depth: Path | None
    outputs: dict[str, Path]  # by kind of picture


def plan(
    rgb: str | Path,
    depth: str | Path | None,
    outputs: Mapping[str, str | Path | None],
) -> list[Job]:
    """The jobs for files or for folders. No input is ever an output."""
    inputs = [Path(path) for path in (rgb, depth) if path is not None]
    outs = {kind: Path(path) for kind, path in outputs.items() if path}
    for path in inputs:
        if not path.exists():
            raise InputError(f"{path} does not exist")
    if len({out.resolve() for out in outs.values()}) < len(outs):
        raise InputError("Each kind of output needs a path of its own")
    folder = inputs[0].is_dir()
    for out in outs.values():
        if out.exists() and any(map(out.samefile, inputs)):
            raise InputError(
                f"{out} is an input, so it is not overwritten"
            )
        if folder and out.is_file():
            raise InputError(f"{out} is a file; the maps need a folder")
        if not folder and out.suffix.lower() != ".png":
            raise InputError(
                f"Outputs are PNG, so {out} must end in .png"
            )
    if not folder:
        return [Job(inputs[0], inputs[1] if depth else None, outs)]
    return [
        Job(
            paths[0],
            paths[1] if depth else None,
            {
                k: out / f"{paths[0].stem}.png"
                for k, out in outs.items()
            },
        )
        for paths in pair(*inputs).values()
    ]
