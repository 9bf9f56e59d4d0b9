"""What every chapter does first."""

import re
from pathlib import Path

import torch
from IPython import get_ipython

from rgbdlab.config import PROFILES
from rgbdlab.errors import pick

BOOK = Path(__file__).parents[1] / "book"  # for its stored results


def begin(**parameters: str) -> None:
    """Check a chapter's parameters, and seed its random numbers.

    papermill only warns about a misspelt parameter, and would run the
    whole chapter with the default instead.
    """
    shell = get_ipython()
    for cell in shell.user_ns["In"] if shell else []:
        if cell.startswith("# Parameters\n"):  # papermill's own cell
            for name in re.findall(r"^(\S+) =", cell, re.MULTILINE):
                pick(parameters, name, "parameter")
    pick(PROFILES, parameters["profile"], "profile")
    torch.manual_seed(0)
