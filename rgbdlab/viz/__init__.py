"""Figures and source listings, in one style."""

from pathlib import Path

from matplotlib import style

style.use(Path(__file__).with_name("book.mplstyle"))
