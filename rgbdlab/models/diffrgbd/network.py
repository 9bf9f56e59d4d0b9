"""DiffRGBD: z = f(x_t, λ, R, D), its loss and its sampler (Fig. 3)."""

from collections import deque
from collections.abc import Iterator
from functools import cache
from itertools import cycle

import torch
from torch import Tensor, nn

from rgbdlab import diffusion
from rgbdlab.config import DiffRGBDConfig
from rgbdlab.losses import structure_loss
from rgbdlab.models.diffrgbd.denoiser import MaskDecoder, MaskEncoder
from rgbdlab.models.diffrgbd.encoder import Encoder
from rgbdlab.models.diffrgbd.fusion import Fusion
from rgbdlab.models.diffrgbd.mdam import MDAM, Sum
from rgbdlab.models.diffrgbd.tcem import TCEM
from rgbdlab.models.diffrgbd.time import TimeEmbedding, TimeGate
from rgbdlab.models.diffrgbd.tsrm import TSRM
from rgbdlab.models.layers import Standardise
from rgbdlab.models.network import Batch, Network


@cache
def noise(seed: int, T: int, side: int, device: torch.device) -> Tensor:
    """The sampler's draws, (T + 1, side, side).

    Every image gets the same ones, on every device, so a map depends on
    neither its batch nor its place in a folder.
    """
    generator = torch.Generator().manual_seed(seed)
    return torch.randn(T + 1, side, side, generator=generator).to(
        device
    )


class DiffRGBD(Network):
    """A noise level ``lam`` is (B,), or (1,) for the whole batch."""

    config: DiffRGBDConfig

    def __init__(self, config: DiffRGBDConfig):
        super().__init__()
        self.config = config
        self.fixed_work = not config.exit_tolerance
        self.shift = diffusion.resolution_shift(
            config.side, config.noise_side
        )
        c = config.width
        widths = [c, 2 * c, 4 * c, 8 * c]
        self.standardise = Standardise()
        self.encoder = Encoder(config)
        self.gates = nn.ModuleList()
        if config.inject == "gated":
            self.gates.extend([TimeGate(config), TimeGate(config)])
        self.mdam = nn.ModuleList(
            MDAM(w, config) if config.fusion == "mdam" else Sum()
            for w in widths
        )
        self.time = TimeEmbedding(c)
        self.tcem = nn.ModuleList()
        if config.tcem:
            self.tcem.extend(map(TCEM, [c, *widths], widths))
        self.fusion = Fusion(c)
        self.mask_encoder = MaskEncoder(c)
        self.tsrm = None
        if config.tsrm:
            self.tsrm = TSRM(8 * c, config.side // 32, config)
        self.decoder = MaskDecoder(c, config.skips)

    def condition(
        self, x_t: Tensor, lam: Tensor, rgb: Tensor, depth: Tensor
    ) -> list[Tensor]:
        """Inject x_t, encode both modalities, and fuse them: f_c^i."""
        rgb = self.standardise(rgb)
        if self.config.inject != "none":
            g_r, g_d = [gate(lam) for gate in self.gates] or (1, 1)
            rgb, depth = rgb + g_r * x_t, depth + g_d * x_t
        levels = self.encoder(rgb, depth.expand_as(rgb))
        return [mdam(*f) for mdam, f in zip(self.mdam, levels)]

    def denoise(
        self, x_t: Tensor, lam: Tensor, f_c: list[Tensor]
    ) -> Tensor:
        """Logits of the clean mask, (B, 1, H, W)."""
        tau = query = self.time(lam)
        f_ct = list(f_c)
        for i, tcem in enumerate(self.tcem):
            f_ct[i], query = tcem(f_c[i], query)
        x = self.mask_encoder(x_t, f_ct, tau)
        f = self.fusion(f_ct)
        x_ct = self.tsrm(x[3], f, tau) if self.tsrm else x[3] + f
        return self.decoder(x_ct, x, f_ct).float()

    def loss(self, batch: Batch) -> Tensor:
        """Noise the damaged mask, and ask for the true one (Eq. 17)."""
        x_0 = 2 * batch["damaged"] - 1
        if self.config.diffusion:
            t = torch.rand(len(x_0))
            lam = diffusion.log_snr(t, self.shift).to(x_0)
            eps = torch.randn_like(x_0)
            x_t = diffusion.diffuse(x_0, lam.view(-1, 1, 1, 1), eps)
        else:
            x_t, lam = torch.zeros_like(x_0), x_0.new_zeros(1)
        f_c = self.condition(x_t, lam, batch["rgb"], batch["depth"])
        logits = self.denoise(x_t, lam, f_c)
        return structure_loss(logits, batch["mask"])

    def trajectory(
        self, rgb: Tensor, depth: Tensor
    ) -> Iterator[diffusion.Step]:
        """Sample a mask in [-1, 1], step by step (Eq. 6)."""
        config, T = self.config, self.config.sampling_steps
        # Without injection, the condition is the same at every step.
        every = T if config.inject == "none" else config.encode_every
        encode = cycle([True] + [False] * (min(every, T) - 1))
        f_c: list[Tensor] = []

        def estimate(x_t: Tensor, lam: Tensor) -> Tensor:
            lam = x_t.new_full((1,), float(lam))
            if next(encode):
                f_c[:] = self.condition(x_t, lam, rgb, depth)
            return self.denoise(x_t, lam, f_c).tanh()

        if not config.diffusion:
            x_t, lam = torch.zeros_like(depth), torch.zeros(())
            return iter([diffusion.Step(lam, x_t, estimate(x_t, lam))])
        draws = iter(noise(config.seed, T, config.side, depth.device))
        steps = diffusion.sample(
            estimate,
            lambda: next(draws).expand_as(depth),
            diffusion.noise_levels(T, self.shift),
            config.sampler,
        )
        if config.exit_tolerance:
            return diffusion.until_settled(steps, config.exit_tolerance)
        return steps

    def predict(self, rgb: Tensor, depth: Tensor) -> Tensor:
        (last,) = deque(self.trajectory(rgb, depth), maxlen=1)
        return (last.x_0 + 1) / 2

    def backbone_parameters(self) -> Iterator[nn.Parameter]:
        return self.encoder.trunk.parameters()
