"""Attentive feature enhancement (Fig. 3)."""

from torch import Tensor, nn

from rgbdlab.models.layers import conv, squeeze_excite


class AFE(nn.Module):
    """Spatial, then channel attention; (B, C, H, W) in and out."""

    def __init__(self, c: int):
        super().__init__()
        self.spatial = conv(1, 1, 3, bias=False)
        self.channel = squeeze_excite(c, 4)

    def forward(self, f: Tensor) -> Tensor:
        s = self.spatial(f.amax(1, keepdim=True)).sigmoid()
        u = f * (1 + s)
        return u * self.channel(u.mean((2, 3)))
