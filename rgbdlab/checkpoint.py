"""Checkpoints: the trained tensors and the configuration, no pickle."""

import json
import logging
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor

from rgbdlab.config import NETWORKS, Config
from rgbdlab.errors import InputError, some
from rgbdlab.models import Network, build
from rgbdlab.models.pretrained import load_strictly
from rgbdlab.storage import atomically

log = logging.getLogger(__name__)
FORMAT = 1
FILE = "model.safetensors"
PACKAGED = "packaged"  # stands for the model that comes with rgbdlab


def trained_state(network: Network) -> dict[str, Tensor]:
    """Every tensor but the frozen ones that pretraining supplies."""
    state = network.state_dict()
    if network.config.pretrained:
        for name, parameter in network.named_parameters():
            if not parameter.requires_grad:
                del state[name]
    return state


def write(
    path: Path, tensors: dict[str, Tensor], config: Config, **notes: Any
) -> None:
    header = {"format": FORMAT, "config": asdict(config)} | notes
    tensors = {name: t.contiguous() for name, t in tensors.items()}
    with atomically(path) as draft:
        try:
            save_file(tensors, draft, {"rgbdlab": json.dumps(header)})
        except SafetensorError as error:  # such as a full disk
            raise OSError(f"Could not write {path}: {error}") from error


def read_tensors(path: Path) -> Iterator[tuple[str, Tensor]]:
    """One at a time, without mapping the whole file into memory."""
    with safe_open(path, "pt", backend="pread") as file:
        for name in file.offset_keys():
            yield name, file.get_tensor(name)


def read_header(path: Path) -> tuple[Config, dict[str, Any]]:
    """The configuration and notes that ``write`` was given."""
    try:
        with safe_open(path, "pt") as file:
            header = json.loads((file.metadata() or {})["rgbdlab"])
    except (OSError, SafetensorError, KeyError) as error:
        raise InputError(
            f"{path} is not an rgbdlab checkpoint ({error}). Expected "
            f"the folder that `rgbdlab train` wrote, or its {FILE}"
        ) from error
    if header["format"] > FORMAT:
        raise InputError(
            f"{path} has format {header['format']}, and this rgbdlab "
            f"reads up to {FORMAT}. Upgrade it"
        )
    settings = header["config"]
    config = NETWORKS[settings["network"]]().replace(**settings)
    return config, header


def save(network: Network, run: Path, **notes: Any) -> None:
    write(run / FILE, trained_state(network), network.config, **notes)


def export(run: str | Path, path: Path) -> None:
    """Write a copy of half the size, for sharing.

    Vectors stay in float32: a variance can be too small for float16.
    """
    config, notes = read_header(locate(run))
    tensors = {
        name: t.half() if t.ndim > 1 else t
        for name, t in read_tensors(locate(run))
    }
    config = config.replace(weights="", start="")  # local paths
    write(
        path,
        tensors,
        config,
        data=notes["data"],
        training=notes["training"],
    )


def locate(run: str | Path) -> Path:
    if run == PACKAGED:  # never true of a Path, or of "./packaged"
        run = Path(__file__).with_name("weights")
    return Path(run) / FILE if Path(run).is_dir() else Path(run)


def warm_start(network: Network, run: str | Path) -> None:
    """Begin from a trained run, with every tensor of it that fits."""
    path, ours = locate(run), network.config
    theirs, _ = read_header(path)
    for key in "network", "backbone_size", "pretrained":
        if getattr(theirs, key) != getattr(ours, key):
            raise InputError(
                f"Cannot start from {run}: its {key} is "
                f"{getattr(theirs, key)}, not {getattr(ours, key)}"
            )
    slots = trained_state(network)
    for name, tensor in read_tensors(path):
        if name in slots and slots[name].shape == tensor.shape:
            slots.pop(name).copy_(tensor)
    if slots:
        log.info(f"not taken from {run}: {some(slots, 4)}")


def load(run: str | Path = PACKAGED, **settings: Any) -> Network:
    """A trained network, ready to predict, from a run or its file.

    ``settings`` override the stored ones, such as ``sampling_steps``.
    """
    path = locate(run)
    config, _ = read_header(path)
    # Precision suits a machine; it is no part of what was learnt.
    network = build(config.replace(**{"precision": "auto"} | settings))
    slots = trained_state(network)
    load_strictly(slots, read_tensors(path), config.network)
    return network.eval()
