"""The encoders and their fusion (Eqs. 1-2 and Fig. 2).

Each class maps two (B, 3, H, W) inputs to the five fused maps f_cm^i
and to the five backbone maps that the skip convolution draws on.
"""

from itertools import accumulate

from torch import Tensor, nn

from rgbdlab.config import DTMINetConfig
from rgbdlab.models.dtminet.afe import AFE
from rgbdlab.models.dtminet.backbones import backbone
from rgbdlab.models.dtminet.cmi import CMI, JointCMI
from rgbdlab.models.dtminet.gma import GMA, Add
from rgbdlab.models.dtminet.quality import QualityGates
from rgbdlab.models.layers import up

Features = tuple[list[Tensor], list[Tensor]]


class Stream(nn.Module):
    """One modality's backbone, with an AFE for each stage."""

    def __init__(self, config: DTMINetConfig):
        super().__init__()
        self.stages, self.widths, self.sides = backbone(config)
        self.afe = nn.ModuleList(map(AFE, self.widths))

    def forward(self, x: Tensor) -> list[Tensor]:
        """All five backbone maps, for a stream without feedback."""
        maps = accumulate(self.stages, lambda f, m: m(f), initial=x)
        return list(maps)[1:]


def fusers(widths: list[int], config: DTMINetConfig) -> nn.ModuleList:
    """ADD for the shallow stages, GMA for the deep ones."""
    first = 5 - config.cmi_stages
    return nn.ModuleList(
        Add() if i < first else GMA(c, c // config.narrow)
        for i, c in enumerate(widths)
    )


class MutualEncoder(nn.Module):
    """Two streams that advance together, since CMI feeds back."""

    def __init__(self, config: DTMINetConfig):
        super().__init__()
        self.rgb, self.depth = Stream(config), Stream(config)
        self.widths, sides = self.rgb.widths, self.rgb.sides
        kind = CMI if config.interaction == "cross" else JointCMI
        self.cmi = nn.ModuleDict()
        for i in range(5 - config.cmi_stages, 5):
            c = self.widths[i]
            self.cmi[str(i)] = kind(c, c // config.narrow, sides[i])
        self.fuse = fusers(self.widths, config)

    def forward(self, f_r: Tensor, f_d: Tensor) -> Features:
        f_cm, raw = [], []
        for i in range(5):
            f_r = self.rgb.stages[i](f_r)
            f_d = self.depth.stages[i](f_d)
            raw.append(f_r)
            a_r, a_d = self.rgb.afe[i](f_r), self.depth.afe[i](f_d)
            if str(i) in self.cmi:
                # The next stage starts from CMI's outputs.
                f_r, f_d = a_r, a_d = self.cmi[str(i)](a_r, a_d)
            f_cm.append(self.fuse[i](a_r, a_d))
        return f_cm, raw


class GatedEncoder(nn.Module):
    """CMI-αβ: depth runs first, and flows into RGB through gates."""

    def __init__(self, config: DTMINetConfig):
        super().__init__()
        self.rgb, self.depth = Stream(config), Stream(config)
        self.widths = widths = self.rgb.widths
        self.first = 5 - config.cmi_stages
        self.gates = QualityGates(widths[0], widths[4], 5 - self.first)
        self.fuse = fusers(widths, config)

    def forward(self, f_r: Tensor, depth: Tensor) -> Features:
        f_d = self.depth(depth)
        f_cm, raw = [], []
        for i in range(5):
            f_r = self.rgb.stages[i](f_r)
            raw.append(f_r)
            if i == 0:
                gates = self.gates(f_r, f_d[0], f_d[4]).split(1, 1)
            a_r, a_d = self.rgb.afe[i](f_r), self.depth.afe[i](f_d[i])
            if i >= self.first:
                gate = up(gates[i - self.first], a_d.shape[2:])
                f_r = a_r = a_r + gate * a_d
            f_cm.append(self.fuse[i](a_r, a_d))
        return f_cm, raw


class SingleEncoder(nn.Module):
    """The RGB and Depth rows: one stream, and nothing to fuse."""

    def __init__(self, config: DTMINetConfig):
        super().__init__()
        self.stream = Stream(config)
        self.widths, self.modality = self.stream.widths, config.modality

    def forward(self, rgb: Tensor, depth: Tensor) -> Features:
        raw = self.stream(rgb if self.modality == "rgb" else depth)
        return [afe(f) for afe, f in zip(self.stream.afe, raw)], raw


def encoder(
    config: DTMINetConfig,
) -> MutualEncoder | GatedEncoder | SingleEncoder:
    if config.modality != "both":
        return SingleEncoder(config)
    if config.interaction == "quality" and config.cmi_stages:
        return GatedEncoder(config)
    return MutualEncoder(config)
