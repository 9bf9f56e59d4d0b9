"""The depth quality gates of the CMI-αβ row, after DFM-Net."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from rgbdlab.models.layers import CBR, conv

WIDTH = 16


class QualityGates(nn.Module):
    """α_i β_i for n stages, (B, n, H_5, W_5).

    α is one number per stage: how well the stage-1 features of the two
    modalities line up. β is a map, from the depth encoder's last stage.
    """

    def __init__(self, c_1: int, c_5: int, n: int):
        super().__init__()
        # Non-negative features keep the ratio below well defined.
        self.rgb, self.depth = CBR(c_1, WIDTH, 1), CBR(c_1, WIDTH, 1)
        self.alpha = nn.Sequential(
            nn.Linear(3 * WIDTH, WIDTH), nn.ReLU(), nn.Linear(WIDTH, n)
        )
        self.beta = nn.Sequential(CBR(c_5, WIDTH, 1), conv(WIDTH, n, 3))

    def forward(self, r_1: Tensor, d_1: Tensor, d_5: Tensor) -> Tensor:
        r, d = self.rgb(r_1), self.depth(d_1)
        ratios = []
        for k in (1, 2, 4):
            a, b = F.max_pool2d(r, k), F.max_pool2d(d, k)
            both, either = (a * b).mean((2, 3)), (a + b).mean((2, 3))
            ratios.append(both / (either + 1e-6))
        alpha = self.alpha(torch.cat(ratios, 1)).sigmoid()
        return alpha[:, :, None, None] * self.beta(d_5).sigmoid()
