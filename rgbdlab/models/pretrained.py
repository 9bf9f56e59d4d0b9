"""Backbone weights, from Hugging Face or from a local copy."""

from collections.abc import Iterable

from huggingface_hub import hf_hub_download, try_to_load_from_cache
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor

from rgbdlab.errors import InputError, some

FILE = "model.safetensors"


def read_weights(repo: str, local: str = "") -> dict[str, Tensor]:
    """The tensors of ``repo``, or of the file ``local`` if given."""
    # A cached copy is never refreshed: checkpoints rely on the frozen
    # weights staying what they were.
    path = local or try_to_load_from_cache(repo, FILE)
    try:
        if not isinstance(path, str):
            path = hf_hub_download(repo, FILE)
        return load_file(path)
    except (OSError, SafetensorError) as error:
        raise InputError(
            f"Could not read the weights of {repo}: {error}\n"
            f"Get https://huggingface.co/{repo}/resolve/main/{FILE} "
            "and pass its path as --set weights=PATH"
        ) from error


def load_strictly(
    slots: dict[str, Tensor],
    tensors: Iterable[tuple[str, Tensor]],
    expected: str,
) -> None:
    """Fill a state dict in place. Names and shapes must match exactly.

    Tensors may arrive one at a time, so that no second copy of a large
    network is ever in memory.
    """
    slots, wrong = dict(slots), []
    for name, tensor in tensors:
        slot = slots.pop(name, None)
        if slot is None or slot.shape != tensor.shape:
            wrong.append(name)
        else:
            slot.copy_(tensor)
    if wrong := [*wrong, *slots]:
        raise InputError(
            f"These are not the weights of {expected}. Missing, "
            f"unknown or of another shape: {some(wrong, 3)}"
        )
