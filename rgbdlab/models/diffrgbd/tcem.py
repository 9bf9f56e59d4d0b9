"""The Temporal Channel Enhancement Module (Eq. 10)."""

import torch.nn.functional as F
from torch import Tensor, nn

HEADS = 12


class TCEM(nn.Module):
    """Attention pooling with time as the query, added as an offset.

    Takes f_c (B, c, H, W) and the finer level's query (B, c_query).
    Returns f_ct and this level's query (B, c).
    """

    def __init__(self, c_query: int, c: int):
        super().__init__()
        same = c_query == c
        self.query = nn.Identity() if same else nn.Linear(c_query, c)
        self.key, self.value = nn.Linear(c, c), nn.Linear(c, c)
        self.out = nn.Linear(c, c)

    def forward(
        self, f_c: Tensor, tau: Tensor
    ) -> tuple[Tensor, Tensor]:
        tau = self.query(tau)
        tokens = f_c.flatten(2).mT  # (B, H·W, c)
        query = tau[:, None].expand(len(f_c), -1, -1)
        q, k, v = (
            x.unflatten(2, (HEADS, -1)).transpose(1, 2)
            for x in (query, self.key(tokens), self.value(tokens))
        )
        pooled = F.scaled_dot_product_attention(q, k, v).flatten(1)
        return f_c + self.out(pooled)[:, :, None, None], tau
