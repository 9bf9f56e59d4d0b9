"""The two networks, behind one interface."""

import torch

from rgbdlab.config import Config
from rgbdlab.models.diffrgbd.network import DiffRGBD
from rgbdlab.models.dtminet.network import DTMINet
from rgbdlab.models.network import Network

CLASSES = {"diffrgbd": DiffRGBD, "dtminet": DTMINet}


def build(config: Config) -> Network:
    """A new network on the CPU, initialised from ``config.seed``."""
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(config.seed)
        network = CLASSES[config.network](config)
    return network.to(memory_format=torch.channels_last)
