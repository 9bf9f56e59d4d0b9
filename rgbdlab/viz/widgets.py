"""A slider that works in JupyterLab and on the static site alike."""

import base64
import html
import io
from collections.abc import Callable, Iterable
from typing import Any

import ipywidgets as widgets
import matplotlib.pyplot as plt


def frame(caption: str, alt: str) -> widgets.HTML:
    """The current figure, closed, as an image under its caption."""
    plt.savefig(png := io.BytesIO(), format="png")
    plt.close()
    content = base64.b64encode(png.getvalue()).decode()
    caption, alt = html.escape(caption), html.escape(alt)
    return widgets.HTML(
        f'<b>{caption}</b><br><img alt="{alt} ({caption})" '
        f'style="max-width:100%" src="data:image/png;base64,{content}">'
    )


def slider(
    draw: Callable[[Any], None],
    values: Iterable[Any],
    name: str,
    alt: str,
    start: int = 0,
) -> widgets.VBox:
    """Browse the figures that ``draw(value)`` makes.

    A page has no Python behind it. So all the frames are drawn now,
    and the browser itself links the slider to the one on show.
    """
    frames = []
    for value in values:
        draw(value)
        frames.append(frame(f"{name}: {value}", alt))
    stack = widgets.Stack(frames, selected_index=start)
    handle = widgets.IntSlider(
        start,
        max=len(frames) - 1,
        description=name,
        readout=False,
        style={"description_width": "initial"},
        layout={"width": "min(26em, 95%)"},
    )
    widgets.jslink((handle, "value"), (stack, "selected_index"))
    return widgets.VBox([handle, stack])
