"""Depth for a photograph that has none, from a pretrained model."""

import logging
from threading import Lock

import numpy as np
from numpy import ndarray as Array
from PIL import Image

from rgbdlab.errors import InputError

log = logging.getLogger(__name__)
MODEL = "Intel/dpt-large"


class DepthEstimator:
    """A photograph to relative depth, (h, w) uint8 with near bright.

    ``model`` is a name on Hugging Face, or a folder with a copy.
    """

    def __init__(self, model: str = MODEL):
        try:
            from transformers import pipeline
            from transformers.utils import logging as their_logging
        except ImportError:
            raise InputError(
                "There is no depth map, and estimating one needs the "
                "`depth` extra: pip install 'rgbdlab[depth]'"
            ) from None
        log.info(f"no depth map: estimating depth with {model}")
        their_logging.set_verbosity_error()
        their_logging.disable_progress_bar()
        options = {"use_kernels": False, "use_safetensors": True}
        try:
            self.pipeline = pipeline(
                "depth-estimation", model, model_kwargs=options
            )
        except (OSError, ValueError) as error:
            raise InputError(
                f"Could not load the depth model {model}: {error}\n"
                "Download its files from Hugging Face, and pass their "
                "folder as --depth-model"
            ) from error
        self.turn = Lock()  # one photograph already fills every core

    def __call__(self, photo: Array) -> Array:
        image = Image.fromarray(photo)
        image.thumbnail((768, 768))  # the model sees less than this
        with self.turn:
            return np.asarray(self.pipeline(image)["depth"])
