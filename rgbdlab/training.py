"""One training loop for both networks."""

import math
import sys
import time
from contextlib import nullcontext
from dataclasses import dataclass, field
from pathlib import Path

import torch
from torch.utils.data import DataLoader
from tqdm import tqdm

from rgbdlab import checkpoint, hardware
from rgbdlab.config import Config
from rgbdlab.data.batches import Batches, stream
from rgbdlab.data.splits import Splits
from rgbdlab.errors import InputError
from rgbdlab.models import build
from rgbdlab.models.network import Batch
from rgbdlab.models.pretrained import load_strictly
from rgbdlab.optimisers import lr_factor, make_optimiser
from rgbdlab.parallel import THREADS

SNAPSHOT = "resume.safetensors"
SAVE_EVERY = 120  # seconds between snapshots


@dataclass
class History:
    """The loss of each step so far, and the time that they took."""

    losses: list[float] = field(default_factory=list)
    seconds: float = 0.0


class Trainer:
    """A network, its optimiser and its data, on whatever devices."""

    def __init__(self, config: Config, splits: Splits):
        hardware.keep_freed_memory()
        self.config, self.data = config, splits.fingerprint
        self.accelerator = accelerator = hardware.accelerator()
        rank, ranks = (
            accelerator.process_index,
            accelerator.num_processes,
        )
        if config.batch_size % (ranks * config.accumulate):
            raise InputError(
                f"batch_size={config.batch_size} cannot be shared "
                f"equally between {ranks} processes with "
                f"accumulate={config.accumulate}"
            )
        self.network = build(config).to(accelerator.device)
        if config.start:
            checkpoint.warm_start(self.network, config.start)
        self.model = accelerator.prepare(self.network)
        self.optimiser = make_optimiser(self.network)
        self.batches = Batches(splits.train, config, rank, ranks)
        # A GPU would wait for batches made in its own process.
        cuda = accelerator.device.type == "cuda"
        self.workers = THREADS // 2 // ranks if cuda else 0
        self.history = History()

    def loader(self) -> DataLoader[Batch]:
        """The batches that are still to come."""
        # Any other start method runs the caller's script over again.
        fork = self.workers and sys.platform == "linux"
        return DataLoader(
            self.batches,
            batch_size=None,
            sampler=range(len(self.history.losses), self.config.steps),
            num_workers=self.workers,
            multiprocessing_context="fork" if fork else None,
            pin_memory=self.accelerator.device.type == "cuda",
        )

    def gradients(self, batch: Batch) -> torch.Tensor:
        """Add up the gradient piece by piece, and return the loss."""
        accelerator, n = self.accelerator, self.config.accumulate
        device, losses = accelerator.device, []
        for i in range(n):
            piece = {
                k: v.chunk(n)[i].to(device, non_blocking=True)
                for k, v in batch.items()
            }
            # Processes exchange gradients after the last piece only.
            quiet = accelerator.no_sync if i < n - 1 else nullcontext
            with quiet(self.model):
                with hardware.autocast(self.config.precision, device):
                    loss = self.model(piece) / n
                accelerator.backward(loss)
            losses.append(loss.detach())
        return torch.stack(losses).sum()

    def step(self, batch: Batch) -> None:
        config, step = self.config, len(self.history.losses)
        # Seeded by step, so that a resumed run draws the same noise
        rng = stream(
            config.seed, step, self.accelerator.process_index, 0
        )
        torch.manual_seed(int(rng.integers(2**63)))
        loss = self.gradients(batch)
        norm = torch.nn.utils.clip_grad_norm_(
            self.network.parameters(), config.clip or math.inf
        )
        if not norm.isfinite():
            raise FloatingPointError(
                f"Training diverged at step {step}: the loss is "
                f"{loss.item():g}, the gradient norm {norm.item():g}. "
                "Try a lower lr, or precision=float32"
            )
        for group in self.optimiser.param_groups:
            group["lr"] = group["peak"] * lr_factor(config, step)
        self.optimiser.step()
        self.optimiser.zero_grad()
        self.history.losses.append(loss.item())

    def snapshot(self, path: Path) -> None:
        """Store all that ``resume`` needs to go on exactly."""
        tensors = checkpoint.trained_state(self.network)
        for name, parameter in self.network.named_parameters():
            for key, t in self.optimiser.state.get(
                parameter, {}
            ).items():
                tensors[f"{name}/{key}"] = t
        notes = {"data": self.data, "history": vars(self.history)}
        checkpoint.write(path, tensors, self.config, **notes)

    def resume(self, path: Path) -> None:
        _, notes = checkpoint.read_header(path)
        tensors = dict(checkpoint.read_tensors(path))
        self.history = History(**notes["history"])
        for full_name in [name for name in tensors if "/" in name]:
            name, key = full_name.split("/")
            parameter = self.network.get_parameter(name)
            value = tensors.pop(full_name).to(
                parameter.device, copy=True
            )
            if key != "step":  # the fused step needs the same layout
                value = torch.empty_like(parameter).copy_(value)
            self.optimiser.state[parameter][key] = value
        slots = checkpoint.trained_state(self.network)
        load_strictly(slots, tensors.items(), self.config.network)

    def fit(
        self, run: Path | None = None, save_every: float = SAVE_EVERY
    ) -> None:
        """Take the remaining steps.

        With a ``run`` folder, start from its snapshot if it has one,
        and write a new one every ``save_every`` seconds.
        """
        if run and (run / SNAPSHOT).exists():
            self.resume(run / SNAPSHOT)
        history, main = self.history, self.accelerator.is_main_process
        bar = tqdm(
            self.loader(),
            self.config.network,
            self.config.steps,
            initial=len(history.losses),
            mininterval=1,
            disable=not main,
        )
        saved = before = time.perf_counter()
        self.network.train()
        for batch in bar:
            self.step(batch)
            recent = history.losses[-20:]
            bar.set_postfix(
                loss=sum(recent) / len(recent), refresh=False
            )
            now = time.perf_counter()
            history.seconds += now - before
            before = now
            if run and main and now - saved >= save_every:
                self.snapshot(run / SNAPSHOT)
                saved = time.perf_counter()
        self.network.eval()
