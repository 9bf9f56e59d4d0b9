"""How time enters: the embedding, and the gates that inject x_t."""

import torch
from torch import Tensor, nn

from rgbdlab.config import DiffRGBDConfig
from rgbdlab.models.layers import conv, up


def sinusoids(lam: Tensor, c: int) -> Tensor:
    """Noise levels (B,) to cosines, then sines: (B, c)."""
    j = torch.arange(c // 2, device=lam.device)
    angles = lam[:, None] * 10000 ** (-j / (c // 2))
    return torch.cat([angles.cos(), angles.sin()], 1)


class TimeEmbedding(nn.Module):
    """λ (B,) to τ (B, c)."""

    def __init__(self, c: int):
        super().__init__()
        self.c = c
        self.mlp = nn.Sequential(
            nn.Linear(c, 4 * c), nn.SiLU(), nn.Linear(4 * c, c)
        )

    def forward(self, lam: Tensor) -> Tensor:
        return self.mlp(sinusoids(lam, self.c))


class TimeGate(nn.Module):
    """λ (B,) to a map g in (0, 1), (B, 1, side, side).

    g scales x_t before it is added to an encoder's input. It depends
    on time alone, never on the image.
    """

    def __init__(self, config: DiffRGBDConfig):
        super().__init__()
        c, grid = config.gate_width, config.gate_grid
        self.side, self.bias = config.side, config.gate_bias
        self.layers = nn.Sequential(
            TimeEmbedding(config.width),
            nn.Linear(config.width, 2 * c),
            nn.GELU(),
            nn.Linear(2 * c, c * grid**2),
            nn.Unflatten(1, (c, grid, grid)),
        )
        for _ in range(4):
            self.layers.append(nn.ConvTranspose2d(c, c // 2, 3, 2, 1))
            self.layers.append(nn.GELU())
            c //= 2
        self.layers.append(conv(c, 1, 3))

    def forward(self, lam: Tensor) -> Tensor:
        logits = up(self.layers(lam).float(), (self.side, self.side))
        return (logits + self.bias).sigmoid()
