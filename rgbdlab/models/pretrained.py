"""Backbone weights, from Hugging Face or from a local copy."""

from huggingface_hub import hf_hub_download, try_to_load_from_cache
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor, nn

from rgbdlab.errors import InputError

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
    module: nn.Module, state: dict[str, Tensor], expected: str
) -> None:
    """Adopt ``state``, which must fit ``module`` tensor for tensor."""
    ours = {k: v.shape for k, v in module.state_dict().items()}
    theirs = {k: v.shape for k, v in state.items()}
    if wrong := sorted({k for k, _ in ours.items() ^ theirs.items()}):
        raise InputError(
            f"These are not the weights of {expected}: {len(wrong)} "
            f"tensors are missing, unknown or of another shape, such "
            f"as {wrong[0]}"
        )
    module.load_state_dict(state)
