"""The Temporal Spatial Refinement Module (Eqs. 11-15)."""

import torch
from torch import Tensor, nn

from rgbdlab.config import DiffRGBDConfig
from rgbdlab.models.diffrgbd.spatial import MSA
from rgbdlab.models.layers import conv, squeeze_excite


class FrequencyFilter(nn.Module):
    """A learnt complex weight per channel and spatial frequency."""

    def __init__(self, c: int, side: int):
        super().__init__()
        shape = (c, side, side // 2 + 1)
        self.real = nn.Parameter(0.02 * torch.randn(shape))
        self.imag = nn.Parameter(0.02 * torch.randn(shape))

    def forward(self, x: Tensor) -> Tensor:
        spectrum = torch.fft.rfft2(x.float(), norm="ortho")
        spectrum = spectrum * torch.complex(self.real, self.imag)
        return torch.fft.irfft2(spectrum, x.shape[-2:], norm="ortho")


class ChannelAttention(nn.Module):
    """γ of Eqs. 13-14: (B, c_in, H, W) to (B, c, 1, 1)."""

    def __init__(self, c_in: int, c: int):
        super().__init__()
        self.conv = conv(c_in, c, 3)
        self.excite = squeeze_excite(c, 16)

    def forward(self, x: Tensor) -> Tensor:
        y = self.conv(x)
        return self.excite(y.mean((2, 3)) + y.amax((2, 3)))


class TSRM(nn.Module):
    """The denoiser's x^4 and the condition f_ct to x_ct.

    All three are (B, c, side, side). The two streams share one spatial
    and one channel attention, or have one each in "w/o coll".
    """

    def __init__(self, c: int, side: int, config: DiffRGBDConfig):
        super().__init__()
        self.shared = config.tsrm_shared
        copies, c_in = (1, 2 * c) if self.shared else (2, c)
        self.filter: nn.Module = nn.Identity()
        self.spatial, self.channel = nn.ModuleList(), nn.ModuleList()
        self.time = None
        if config.tsrm_filter:
            self.filter = FrequencyFilter(c, side)
        for _ in range(copies):
            if config.tsrm_spatial:
                self.spatial.append(MSA(c))
            if config.tsrm_channel:
                self.channel.append(ChannelAttention(c_in, c))
        if config.tsrm_time:
            # GELU before the sigmoid keeps g above 0.457.
            self.time = nn.Sequential(
                nn.Linear(config.width, side**2),
                nn.GELU(),
                nn.Sigmoid(),
                nn.Unflatten(1, (1, side, side)),
            )
        self.out = conv(2 * c, c, 3)

    def forward(self, x: Tensor, f: Tensor, tau: Tensor) -> Tensor:
        x = self.filter(x)
        if self.spatial:  # Eqs. 11-12
            seen = [x * f] if self.shared else [x, f]
            m = [msa(u) for msa, u in zip(self.spatial, seen)]
            x, f = x * (1 + m[0]), f * (1 + m[-1])
        if self.channel:  # Eqs. 13-14
            seen = [torch.cat([x, f], 1)] if self.shared else [x, f]
            gamma = [ca(u) for ca, u in zip(self.channel, seen)]
            x, f = x * gamma[0], f * gamma[-1]
        x_ct = self.out(torch.cat([x, f], 1))
        if self.time is not None:
            x_ct = x_ct + self.time(tau) * x  # Eq. 15
        return x_ct
