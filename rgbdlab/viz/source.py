"""Show the package's real code in a chapter."""

import inspect
from textwrap import dedent
from typing import Any

from IPython.display import Markdown


def source(*objects: Any) -> Markdown:
    """The source of functions or classes, highlighted."""
    code = "\n\n".join(dedent(inspect.getsource(o)) for o in objects)
    return Markdown(f"````python\n{code}````")
