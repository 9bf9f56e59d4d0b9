"""Gated modality attention (Eqs. 10-12), and its plain stand-in."""

import torch
from torch import Tensor, nn

from rgbdlab.models.dtminet.cmi import DROPOUT


class GMA(nn.Module):
    """f_rd and f_dr to f_cm, all (B, C, H, W).

    GELU comes before the sigmoid, as in the paper, so at test time
    the RGB stream's share g never falls below 0.457.
    """

    def __init__(self, c: int, hidden: int):
        super().__init__()
        self.gate = nn.Sequential(
            nn.Linear(2 * c, hidden),
            nn.GELU(),
            nn.Dropout(DROPOUT),
            nn.Linear(hidden, c),
            nn.GELU(),
            nn.Dropout(DROPOUT),
            nn.Sigmoid(),
        )

    def forward(self, f_rd: Tensor, f_dr: Tensor) -> Tensor:
        f_g = torch.cat([f_rd, f_dr], 1).permute(0, 2, 3, 1)  # Eq. 10
        g = self.gate(f_g).permute(0, 3, 1, 2)  # Eq. 11
        return g * f_rd + (1 - g) * f_dr  # Eq. 12


class Add(nn.Module):
    """The fusion of the stages that have no CMI."""

    def forward(self, a_r: Tensor, a_d: Tensor) -> Tensor:
        return a_r + a_d + a_r * a_d
