"""The cross-modality interaction module (Eqs. 3-9)."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

DROPOUT = 0.1


class Layer(nn.Module):
    """A post-norm transformer layer on tokens (B, N, C), Eqs. 4-7.

    Keys, values and the residual are the stream's own, ``y``. Only the
    queries come from ``other``.
    """

    def __init__(self, c: int):
        super().__init__()
        self.heads = c // 32 if c % 32 == 0 else 1
        self.q, self.k, self.v, self.out = (
            nn.Linear(c, c) for _ in range(4)
        )
        self.mlp = nn.Sequential(
            nn.Linear(c, 4 * c), nn.GELU(), nn.Linear(4 * c, c)
        )
        self.norm_1, self.norm_2 = nn.LayerNorm(c), nn.LayerNorm(c)

    def forward(self, y: Tensor, other: Tensor) -> Tensor:
        q, k, v = (
            x.unflatten(2, (self.heads, -1)).transpose(1, 2)
            for x in (self.q(other), self.k(y), self.v(y))
        )
        o = F.scaled_dot_product_attention(q, k, v)  # Eq. 6
        y = self.norm_1(y + self.out(o.transpose(1, 2).flatten(2)))
        return self.norm_2(y + self.mlp(y))  # Eq. 7


class Tokens(nn.Module):
    """One stream's way into CMI and out again.

    A narrow model works on ``inner`` < C channels in between.
    """

    def __init__(self, c: int, inner: int, side: int):
        super().__init__()
        kind = nn.Identity if inner == c else nn.Linear
        self.narrow, self.widen = kind(c, inner), kind(inner, c, False)
        self.position = nn.Parameter(0.02 * torch.randn(side**2, inner))
        self.drop = nn.Dropout(DROPOUT)

    def embed(self, a: Tensor) -> Tensor:
        """(B, C, H, W) to tokens with positions (Eq. 3)."""
        return self.narrow(a.flatten(2).mT) + self.position

    def add_and_drop(self, a: Tensor, o: Tensor) -> Tensor:
        """The residual around the whole module."""
        return a + self.drop(self.widen(o)).mT.view_as(a)


def silent(layer: Layer) -> Layer:
    """Zero a last layer's gain, so that CMI starts as an identity.

    The next backbone stage then sees what it was pretrained on.
    """
    nn.init.zeros_(layer.norm_2.weight)
    return layer


class CMI(nn.Module):
    """a_r and a_d to f_rd and f_dr, all (B, C, side, side)."""

    def __init__(self, c: int, inner: int, side: int):
        super().__init__()
        self.rgb, self.depth = (Tokens(c, inner, side) for _ in "rd")
        self.cross_r, self.cross_d = Layer(inner), Layer(inner)
        self.self_r = silent(Layer(inner))
        self.self_d = silent(Layer(inner))

    def forward(
        self, a_r: Tensor, a_d: Tensor
    ) -> tuple[Tensor, Tensor]:
        y_r, y_d = self.rgb.embed(a_r), self.depth.embed(a_d)
        z_r = self.cross_r(y_r, y_d)  # Eq. 8
        z_d = self.cross_d(y_d, y_r)  # Eq. 9
        return (
            self.rgb.add_and_drop(a_r, self.self_r(z_r, z_r)),
            self.depth.add_and_drop(a_d, self.self_d(z_d, z_d)),
        )


class JointCMI(nn.Module):
    """CMI-V2: self-attention over both streams' tokens at once."""

    def __init__(self, c: int, inner: int, side: int):
        super().__init__()
        self.rgb, self.depth = (Tokens(c, inner, side) for _ in "rd")
        self.first, self.second = Layer(inner), silent(Layer(inner))

    def forward(
        self, a_r: Tensor, a_d: Tensor
    ) -> tuple[Tensor, Tensor]:
        y = torch.cat([self.rgb.embed(a_r), self.depth.embed(a_d)], 1)
        z = self.first(y, y)
        o_r, o_d = self.second(z, z).chunk(2, 1)
        return (
            self.rgb.add_and_drop(a_r, o_r),
            self.depth.add_and_drop(a_d, o_d),
        )
