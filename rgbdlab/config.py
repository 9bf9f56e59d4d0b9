"""Every setting of a run, and the three profiles.

The defaults are the papers' own, so ``paper`` overrides nothing. No
code branches on a profile's name.
"""

from dataclasses import asdict
from typing import Annotated, Any, Literal, Self

from pydantic import ConfigDict, Field, ValidationError
from pydantic import NonNegativeFloat as Rate
from pydantic import NonNegativeInt as Count
from pydantic import PositiveInt as Size
from pydantic.dataclasses import dataclass

from rgbdlab.errors import InputError, pick

# Both backbones halve the image five times, and BatchNorm needs more
# than one pixel at the bottom.
Side = Annotated[int, Field(ge=64, le=2048, multiple_of=32)]
Share = Annotated[float, Field(ge=0, lt=1)]
Precision = Literal["auto", "float32", "bfloat16"]
Augment = Literal["none", "flip", "release", "sensor"]
STRICT = ConfigDict(extra="forbid", allow_inf_nan=False)


@dataclass(frozen=True, config=STRICT)
class Config:
    """What the two networks share: backbone, data and optimiser."""

    network: str = ""
    profile: str = "paper"
    variant: str = "full"
    seed: Count = 0
    precision: Precision = "auto"

    backbone_size: Literal["toy", "tiny", "full"] = "full"
    pretrained: bool = True
    weights: str = ""  # a local copy of the pretrained backbone
    start: str = ""  # a trained run to go on from

    side: Side = 352
    scenes: Count = 0  # generated when no data folder is given
    validation: Share = 0.0  # of the training set, held out
    depth: Literal["stored", "normalised"] = "stored"
    augment: Augment = "flip"
    empty: Share = 0.0  # of the examples, made to show no object
    decoys: Share = 0.0  # of the examples, made to need depth
    damage: bool = False

    steps: Size = 1
    batch_size: Size = 1
    accumulate: Size = 1  # pieces that a batch is worked through in
    recompute: bool = False  # keep fewer activations, at some time
    optimiser: Literal["adamw", "muon"] = "adamw"
    lr: Rate = 1e-4
    backbone_lr: Rate = 1.0  # as a multiple of lr
    beta2: Share = 0.999
    weight_decay: Rate = 0.0
    warmup: Share = 0.0
    decay: Literal["cosine", "linear", "step"] = "cosine"
    clip: Rate = 0.0  # largest gradient norm; 0 for no limit

    def replace(self, **settings: Any) -> Self:
        """A checked copy. Values may be text, as on a command line."""
        known = asdict(self)
        if unknown := sorted(settings.keys() - known.keys()):
            raise InputError(
                f"{self.network} has no setting {', '.join(unknown)}. "
                f"Choose from: {', '.join(sorted(known))}"
            )
        try:
            return type(self)(**known | settings)
        except ValidationError as error:
            faults = (
                f"{e['loc'][0]}={e['input']}: {e['msg']}"
                for e in error.errors()
            )
            raise InputError("; ".join(faults)) from None


@dataclass(frozen=True, config=STRICT)
class DiffRGBDConfig(Config):
    network: Literal["diffrgbd"] = "diffrgbd"
    augment: Augment = "release"
    damage: bool = True
    steps: Size = 74_700  # 150 epochs of 2,985 images
    batch_size: Size = 6
    weight_decay: Rate = 0.01
    clip: Rate = 1.0

    # c_1, which TCEM splits into 12 heads and GroupNorm into 8 groups
    width: Annotated[int, Field(gt=0, multiple_of=24)] = 144
    gate_width: Annotated[int, Field(gt=0, multiple_of=16)] = 256
    gate_grid: Size = 16
    gate_bias: float = 0.0  # added to the gates' first logits
    zero_adapters: bool = False
    depth_side: Side | None = None  # encode depth at a smaller size
    noise_side: Size = 64  # the schedule's shift is 2 ln(this / side)

    adapters: Literal["both", "rgb", "depth", "none"] = "both"
    inject: Literal["gated", "raw", "none"] = "gated"
    fusion: Literal["mdam", "sum"] = "mdam"
    mutual: Literal["fft", "constant", "off"] = "fft"
    differential: bool = True
    merge: Literal["weighted", "sum"] = "weighted"
    tcem: bool = True
    tsrm: bool = True
    tsrm_filter: bool = True
    tsrm_shared: bool = True
    tsrm_time: bool = True
    tsrm_channel: bool = True
    tsrm_spatial: bool = True
    skips: bool = False
    diffusion: bool = True

    # Sampling: these can change after training.
    sampling_steps: Annotated[int, Field(ge=1, le=1000)] = 10
    sampler: Literal["ancestral", "ddim"] = "ancestral"
    encode_every: Size = 1  # steps that share one pass of the encoders
    exit_tolerance: Rate = 0.0  # stop once the map moves less than this


@dataclass(frozen=True, config=STRICT)
class DTMINetConfig(Config):
    network: Literal["dtminet"] = "dtminet"
    side: Side = 384
    steps: Size = 199_000  # 200 epochs of 2,985 images
    batch_size: Size = 3
    lr: Rate = 5e-5
    decay: Literal["cosine", "linear", "step"] = "step"

    narrow: Annotated[int, Field(ge=1, le=8)] = 1  # divides widths
    head_width: Size = 64
    frozen_stages: Annotated[int, Field(ge=0, le=5)] = 0
    drop_path: Share = 0.1

    backbone: Literal["swin", "vgg16"] = "swin"
    modality: Literal["both", "rgb", "depth"] = "both"
    interaction: Literal["cross", "joint", "quality"] = "cross"
    # CMI and GMA act on this many of the deepest stages.
    cmi_stages: Annotated[int, Field(ge=0, le=4)] = 2
    decoder: Literal["dense", "no-history", "plain"] = "dense"
    edge: bool = True


NETWORKS: dict[str, type[Config]] = {
    "diffrgbd": DiffRGBDConfig,
    "dtminet": DTMINetConfig,
}

_SHORT_RUN = {
    "depth": "normalised",
    "augment": "flip",
    "validation": 0.1,
    "warmup": 0.1,
    "decay": "linear",
    "beta2": 0.99,
    "clip": 1.0,
}
_SMOKE = _SHORT_RUN | {
    "backbone_size": "toy",
    "pretrained": False,
    "side": 64,
    "scenes": 3000,
}
_LAPTOP = _SHORT_RUN | {"backbone_size": "tiny", "side": 160}
_SMALL_DIFFRGBD = {
    "width": 24,
    "gate_width": 32,
    "gate_grid": 2,
    "gate_bias": -3.0,
    "zero_adapters": True,
    "noise_side": 8,
    "lr": 3e-3,
}

PROFILES: dict[str, dict[str, dict[str, Any]]] = {
    "smoke": {
        "diffrgbd": _SMOKE
        | _SMALL_DIFFRGBD
        | {"side": 96, "steps": 700, "batch_size": 6, "lr": 2e-3},
        "dtminet": _SMOKE
        | {
            "head_width": 16,
            "drop_path": 0.0,
            "steps": 300,
            "batch_size": 8,
            "lr": 3e-3,
        },
    },
    "laptop": {
        "diffrgbd": _LAPTOP
        | _SMALL_DIFFRGBD
        | {"steps": 560, "batch_size": 4},
        "dtminet": _LAPTOP
        | {
            "narrow": 4,
            "head_width": 24,
            "frozen_stages": 4,
            "drop_path": 0.0,
            "steps": 760,
            "batch_size": 4,
            "lr": 2e-3,
            "backbone_lr": 0.1,
        },
    },
    "paper": {"diffrgbd": {}, "dtminet": {}},
}


def configure(
    network: str, profile: str = "smoke", /, **settings: Any
) -> Any:
    """The configuration of a network at a profile, with overrides."""
    base = pick(NETWORKS, network, "network")()
    values = pick(PROFILES, profile, "profile")[network]
    return base.replace(**values | settings | {"profile": profile})
