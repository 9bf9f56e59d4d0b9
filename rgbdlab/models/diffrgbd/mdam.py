"""The Mutual-Differential Attention Module (Eqs. 7-9)."""

import torch
from timm.layers import LayerNorm2d
from torch import Tensor, nn

from rgbdlab.config import DiffRGBDConfig
from rgbdlab.errors import InputError
from rgbdlab.models.layers import conv


def circular_convolution(q: Tensor, k: Tensor) -> Tensor:
    """IFFT(FFT(q) FFT(k)) over H and W, per channel, in float32."""
    spectrum = torch.fft.rfft2(q.float()) * torch.fft.rfft2(k.float())
    return torch.fft.irfft2(spectrum, s=q.shape[-2:])


def bottleneck(c_in: int, c: int, c_out: int) -> nn.Sequential:
    """Two 1×1 convolutions, with c / 4 channels between them."""
    return nn.Sequential(
        conv(c_in, c // 4, 1), nn.ReLU(), conv(c // 4, c_out, 1)
    )


class MutualAttention(nn.Module):
    """What the modalities share: the factor of v_1 in Eq. 7."""

    def __init__(self, c: int):
        super().__init__()
        self.q_r, self.k_d = conv(c, c, 1), conv(c, c, 1)
        self.norm = LayerNorm2d(c, eps=1e-5)

    def forward(self, f_r: Tensor, f_d: Tensor) -> Tensor:
        q, k = self.q_r(f_r), self.k_d(f_d)
        return self.norm(circular_convolution(q, k))


class ConstantAttention(nn.Module):
    """All that the authors' release leaves of Eq. 7.

    It normalises a single channel, which gives zero whatever the
    input, so only the LayerNorm's bias β reaches the output.
    """

    def __init__(self, c: int):
        super().__init__()
        self.beta = nn.Parameter(torch.zeros(c, 1, 1))

    def forward(self, f_r: Tensor, f_d: Tensor) -> Tensor:
        return self.beta


class DifferentialAttention(nn.Module):
    """Where the modalities differ: the factor of v_2 in Eq. 8.

    The equation prints q_r and k_d; the text says q_d and k_r.
    """

    def __init__(self, c: int):
        super().__init__()
        self.q_d, self.k_r = conv(c, c, 1), conv(c, c, 1)
        self.mix = bottleneck(c, c, c)

    def forward(self, f_r: Tensor, f_d: Tensor) -> Tensor:
        difference = (self.q_d(f_d) - self.k_r(f_r)).abs()
        return self.mix(difference).sigmoid()


class MDAM(nn.Module):
    """f_r and f_d to the condition f_c, all (B, c, H, W)."""

    def __init__(self, c: int, config: DiffRGBDConfig):
        super().__init__()
        self.branches = nn.ModuleDict()
        if config.mutual == "fft":
            self.branches["mutual"] = MutualAttention(c)
        elif config.mutual == "constant":
            self.branches["mutual"] = ConstantAttention(c)
        if config.differential:
            self.branches["differential"] = DifferentialAttention(c)
        if not self.branches:
            raise InputError("MDAM needs a branch; or set fusion=sum")
        self.v_r, self.v_d = conv(c, c, 1), conv(c, c, 1)
        self.v = conv(2 * c, len(self.branches) * c, 1)
        weigh = len(self.branches) == 2 and config.merge == "weighted"
        self.merge = bottleneck(2 * c, c, 2) if weigh else None

    def forward(self, f_r: Tensor, f_d: Tensor) -> Tensor:
        v = self.v(torch.cat([self.v_r(f_r), self.v_d(f_d)], 1))
        values = v.chunk(len(self.branches), 1)
        f = [
            value * attention(f_r, f_d)
            for attention, value in zip(self.branches.values(), values)
        ]
        if self.merge is None:
            return sum(f[1:], f[0])
        w_1, w_2 = self.merge(torch.cat(f, 1)).softmax(1).chunk(2, 1)
        return f[0] * w_1 + f[1] * w_2  # Eq. 9


class Sum(nn.Module):
    """The baseline that MDAM replaces."""

    def forward(self, f_r: Tensor, f_d: Tensor) -> Tensor:
        return f_r + f_d
