"""Every row of the papers' ablation tables, and our controls, as data.

A variant is a set of overrides. ``control`` names the variant that it
differs from in one respect.
"""

from typing import Any, NamedTuple

from rgbdlab.config import NETWORKS, configure
from rgbdlab.errors import pick


class Row(NamedTuple):
    label: str  # as in the paper
    network: str
    variant: str
    control: str | None
    claimed_better: bool = False  # than its control; most remove a part
    other_control: str | None = None

    @property
    def controls(self) -> list[str]:
        return [c for c in (self.other_control, self.control) if c]


def diffrgbd(
    label: str, variant: str, control: str | None = "full", **more: Any
) -> Row:
    return Row(label, "diffrgbd", variant, control, **more)


def dtminet(
    label: str,
    variant: str,
    control: str | None = "no-edge",
    **more: Any,
) -> Row:
    return Row(label, "dtminet", variant, control, **more)


_DIFFRGBD: dict[str, dict[str, Any]] = {
    "full": {},
    "baseline": {"fusion": "sum", "tcem": False, "tsrm": False},
    "mdam": {"tcem": False, "tsrm": False},
    "mdam-tcem": {"tsrm": False},
    "mdam-tsrm": {"tcem": False},
    "no-mab": {"mutual": "off"},
    "no-dab": {"differential": False},
    "no-weight": {"merge": "sum"},
    "no-fft": {"tsrm_filter": False},
    "no-coll": {"tsrm_shared": False},
    "no-tsrm-time": {"tsrm_time": False},
    "no-ca": {"tsrm_channel": False},
    "no-sa": {"tsrm_spatial": False},
    "no-adapters": {"adapters": "none"},
    "no-rgb-adapter": {"adapters": "depth"},
    "no-depth-adapter": {"adapters": "rgb"},
    "no-gate": {"inject": "raw"},
    "no-injection": {"inject": "none"},
    "one-pass": {"diffusion": False, "inject": "none"},
    "no-damage": {"damage": False},
    "mutual-as-released": {"mutual": "constant"},
    "skips": {"skips": True},
    **{f"t{n}": {"sampling_steps": n} for n in (1, 2, 3, 5, 15)},
}

# The paper trains all its ablations without the edge loss.
_WITHOUT_EDGES: dict[str, dict[str, Any]] = {
    "no-edge": {},
    "vgg16": {"backbone": "vgg16"},
    "no-history": {"decoder": "no-history"},
    "no-dsd": {"decoder": "plain"},
    "depth-only": {"modality": "depth"},
    "rgb-only": {"modality": "rgb"},
    "cmi-quality": {"interaction": "quality"},
    "cmi-joint": {"interaction": "joint"},
    "cmi-a": {"cmi_stages": 1},
    "cmi-b": {"cmi_stages": 3},
    "cmi-c": {"cmi_stages": 4},
    "no-cmi": {"cmi_stages": 0},
}

VARIANTS: dict[str, dict[str, dict[str, Any]]] = {
    "diffrgbd": _DIFFRGBD,
    "dtminet": {"full": {}}
    | {k: v | {"edge": False} for k, v in _WITHOUT_EDGES.items()},
}

TABLES: dict[str, list[Row]] = {
    "diffrgbd-3": [
        diffrgbd("Baseline", "baseline", None),
        diffrgbd("+ MDAM", "mdam", "baseline", claimed_better=True),
        diffrgbd(
            "+ MDAM + TCEM", "mdam-tcem", "mdam", claimed_better=True
        ),
        diffrgbd(
            "+ MDAM + TSRM", "mdam-tsrm", "mdam", claimed_better=True
        ),
        diffrgbd(
            "DiffRGBD",
            "full",
            "mdam-tsrm",
            claimed_better=True,
            other_control="mdam-tcem",
        ),
    ],
    "diffrgbd-4": [
        diffrgbd("w/o MAB", "no-mab"),
        diffrgbd("w/o DAB", "no-dab"),
        diffrgbd("w/o weight", "no-weight"),
        diffrgbd("w/o FFT", "no-fft"),
        diffrgbd("w/o coll", "no-coll"),
        diffrgbd("w/o t", "no-tsrm-time"),
        diffrgbd("w/o CA", "no-ca"),
        diffrgbd("w/o SA", "no-sa"),
        diffrgbd("DiffRGBD", "full", None),
    ],
    "diffrgbd-5": [
        diffrgbd("T = 5", "t5"),
        diffrgbd("T = 10", "full", None),
        diffrgbd("T = 15", "t15"),
    ],
    "diffrgbd-6": [
        diffrgbd("w/o adapters", "no-adapters"),
        diffrgbd("w/o r_adapter", "no-rgb-adapter"),
        diffrgbd("w/o d_adapter", "no-depth-adapter"),
        diffrgbd("w/o t", "no-gate"),
        diffrgbd("w/o t×x_t", "no-injection"),
        diffrgbd("DiffRGBD", "full", None),
    ],
    "dtminet-2": [
        dtminet("DTMINet", "full", claimed_better=True),
        dtminet("w/o Edge", "no-edge", None),
        dtminet("VGG16 backbone", "vgg16"),
        dtminet("w/o F-dec", "no-history"),
        dtminet("w/o DSD", "no-dsd"),
        dtminet("Depth", "depth-only"),
        dtminet("RGB", "rgb-only"),
        dtminet("CMI-αβ", "cmi-quality"),
        dtminet("CMI-V2", "cmi-joint"),
        dtminet("CMI-A", "cmi-a"),
        dtminet("CMI-B", "cmi-b"),
        dtminet("CMI-C", "cmi-c"),
    ],
    "controls": [
        diffrgbd("One pass, no noise", "one-pass"),
        diffrgbd("T = 1", "t1"),
        diffrgbd("T = 2", "t2"),
        diffrgbd("T = 3", "t3"),
        diffrgbd("No mask damage", "no-damage"),
        diffrgbd("Mutual branch as released", "mutual-as-released"),
        diffrgbd("Skip connections", "skips", claimed_better=True),
        dtminet("DTMINet without CMI and GMA", "no-cmi"),
    ],
}


def trained_as(network: str, name: str) -> str:
    """The variant whose weights this one uses: T needs no training."""
    only_sampling = VARIANTS[network][name].keys() == {"sampling_steps"}
    return "full" if only_sampling else name


def variant(
    network: str,
    profile: str = "smoke",
    name: str = "full",
    /,
    **settings: Any,
) -> Any:
    """A named variant's configuration, with further overrides."""
    pick(NETWORKS, network, "network")
    overrides = pick(VARIANTS[network], name, f"{network} variant")
    return configure(
        network, profile, **overrides | {"variant": name} | settings
    )
