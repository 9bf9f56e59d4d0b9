"""What a chapter does first."""

import re
from pathlib import Path

import torch
from IPython import get_ipython

from rgbdlab.config import PROFILES
from rgbdlab.errors import pick
from rgbdlab.experiments.sources import find_runs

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


def recorded(profile: str) -> tuple[str, Path]:
    """The profile and folder of the runs behind a chapter's tables.

    A smoke run shows nothing about a paper, so it reads ``laptop``.
    """
    profile = "laptop" if profile == "smoke" else profile
    return profile, find_runs(profile, BOOK.parent)
