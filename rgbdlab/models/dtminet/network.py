"""DTMINet: encoders, decoder and the two heads (Fig. 2)."""

from collections.abc import Iterator

import torch
from torch import Tensor, nn

from rgbdlab.config import DTMINetConfig
from rgbdlab.losses import saliency_edge_loss
from rgbdlab.models.dtminet.decoder import Decoder, SkipConv
from rgbdlab.models.dtminet.encoders import Stream, encoder
from rgbdlab.models.layers import CBR, Standardise, conv, up
from rgbdlab.models.network import Batch, Network


class DTMINet(Network):
    config: DTMINetConfig

    def __init__(self, config: DTMINetConfig):
        super().__init__()
        self.config = config
        self.standardise = Standardise()
        self.encoder = encoder(config)
        wide, c = self.encoder.widths, config.head_width
        widths = [w // config.narrow for w in wide]
        self.narrow = nn.ModuleList(
            nn.Identity() if a == b else CBR(a, b, 1)
            for a, b in zip(wide, widths)
        )
        self.decoder = Decoder(widths, config.decoder)
        self.skip = SkipConv(wide, c)

        def head(c_in: int) -> nn.Sequential:
            return nn.Sequential(CBR(c_in, c, 3), conv(c, 1, 3))

        self.saliency = head(widths[0] + 2 * c)
        self.edge = head(widths[0]) if config.edge else None

    def logits(
        self, rgb: Tensor, depth: Tensor, edges: bool = True
    ) -> tuple[Tensor, Tensor | None]:
        """Saliency (Eq. 18) and edges (Eq. 19), each (B, 1, H, W)."""
        size = rgb.shape[2:]
        f_cm, raw = self.encoder(
            self.standardise(rgb), self.standardise(depth)
        )
        f_dec = self.decoder([m(f) for m, f in zip(self.narrow, f_cm)])
        s = self.saliency(torch.cat([f_dec, self.skip(raw)], 1))
        if self.edge is None or not edges:
            return up(s.float(), size), None
        return up(s.float(), size), up(self.edge(f_dec).float(), size)

    def loss(self, batch: Batch) -> Tensor:
        s, e = self.logits(batch["rgb"], batch["depth"])
        return saliency_edge_loss(s, e, batch["mask"])

    def predict(self, rgb: Tensor, depth: Tensor) -> Tensor:
        return self.logits(rgb, depth, edges=False)[0].sigmoid()

    def backbone_parameters(self) -> Iterator[nn.Parameter]:
        for stream in self.encoder.children():
            if isinstance(stream, Stream):
                yield from stream.stages.parameters()
