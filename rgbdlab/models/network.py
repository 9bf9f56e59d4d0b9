"""What the trainer and the predictor need from a network."""

from abc import ABC, abstractmethod
from collections.abc import Iterator

from torch import Tensor, nn

from rgbdlab.config import Config

# rgb (B, 3, H, W); depth, mask and damaged (B, 1, H, W); all in [0, 1]
Batch = dict[str, Tensor]


class Network(nn.Module, ABC):
    config: Config
    fixed_work = True  # predict runs the same kernels for any input

    @abstractmethod
    def loss(self, batch: Batch) -> Tensor:
        """The training loss of a batch, a scalar."""

    @abstractmethod
    def predict(self, rgb: Tensor, depth: Tensor) -> Tensor:
        """Saliency in [0, 1], (B, 1, H, W)."""

    @abstractmethod
    def backbone_parameters(self) -> Iterator[nn.Parameter]:
        """The weights that pretraining supplies."""

    def forward(self, batch: Batch) -> Tensor:
        # Multi-process training only sees what goes through forward.
        return self.loss(batch)
