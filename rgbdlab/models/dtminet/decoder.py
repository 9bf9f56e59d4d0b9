"""The dense saliency decoder (Eqs. 14-17) and the skip convolution."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from rgbdlab.models.layers import CBR, conv, squeeze_excite, up


class Gather(nn.Module):
    """CBR_1(CA([Up f_1; Up f_2; ...])), with or without the CA.

    Upsampling changes no channel's mean and commutes with a 1×1
    convolution. So each map is weighted and narrowed while it is still
    small, and the wide concatenation is never built.
    """

    def __init__(self, widths: list[int], c: int, attend: bool):
        super().__init__()
        self.widths = widths
        self.ca = squeeze_excite(sum(widths), 4) if attend else None
        self.conv = conv(sum(widths), c, 1, bias=False)
        nn.init.kaiming_normal_(self.conv.weight, mode="fan_out")
        self.norm = nn.BatchNorm2d(c)

    def forward(self, maps: list[Tensor], size: torch.Size) -> Tensor:
        if self.ca is not None:
            means = torch.cat([f.mean((2, 3)) for f in maps], 1)
            gains = self.ca(means).split(self.widths, 1)
            maps = [f * gain for f, gain in zip(maps, gains)]
        kernels = self.conv.weight.split(self.widths, 1)
        parts = [
            up(F.conv2d(f, k), size) for f, k in zip(maps, kernels)
        ]
        return self.norm(sum(parts[1:], parts[0])).relu_()


class DecoderStage(nn.Module):
    """f_cm^i, the deeper f_cm and the history to f_dec^i.

    With no ``deeper`` widths it is a plain U-Net stage.
    """

    def __init__(self, c: int, deeper: list[int], history: list[int]):
        super().__init__()
        self.res = Gather(deeper, c, attend=False) if deeper else None
        self.res_out = conv(c, c, 3) if deeper else nn.Identity()
        own = [c, c] if deeper else [c]
        self.gather = Gather(own + history, c, attend=True)
        self.out = CBR(c, c, 3)

    def forward(
        self, f_cm: Tensor, deeper: list[Tensor], history: list[Tensor]
    ) -> Tensor:
        size, own = f_cm.shape[2:], [f_cm]
        if self.res is not None:
            f_res = self.res_out(self.res(deeper, size))  # Eq. 14
            own = [f_cm * f_res + f_cm, f_cm]  # Eq. 15
        return self.out(self.gather(own + history, size))  # Eqs. 16-17


class Decoder(nn.Module):
    """The five f_cm^i to f_dec^1, which has the shape of f_cm^1."""

    def __init__(self, widths: list[int], kind: str):
        super().__init__()
        self.plain = kind == "plain"
        self.memory = 3 if kind == "dense" else 1
        self.stages = nn.ModuleList()
        decoded = widths[: 5 if self.plain else 4]
        for i in range(4):
            deeper = [] if self.plain else widths[i + 1 :]
            history = decoded[i + 1 :][: self.memory]
            self.stages.append(DecoderStage(widths[i], deeper, history))

    def forward(self, f_cm: list[Tensor]) -> Tensor:
        history = f_cm[4:] if self.plain else []  # finest first
        for i in (3, 2, 1, 0):
            f_dec = self.stages[i](f_cm[i], f_cm[i + 1 :], history)
            history = [f_dec, *history][: self.memory]
        return f_dec


class SkipConv(nn.Module):
    """Backbone stages 1-3 to f_skip, (B, 2c, H_1, W_1) (Eq. 13)."""

    def __init__(self, widths: list[int], c: int):
        super().__init__()
        self.equalise = nn.ModuleList(CBR(w, c, 1) for w in widths[:3])
        self.ca = squeeze_excite(3 * c, 4)
        self.out = CBR(3 * c, 2 * c, 3)

    def forward(self, raw: list[Tensor]) -> Tensor:
        size = raw[0].shape[2:]
        maps = [up(cbr(f), size) for cbr, f in zip(self.equalise, raw)]
        u = torch.cat(maps, 1)
        return self.out(u * self.ca(u.mean((2, 3))))
