"""The one exception that means "your input", not "our bug"."""

from collections.abc import Iterable, Mapping


class InputError(ValueError):
    """A file, folder or setting that cannot be used, and why."""


def pick[T](options: Mapping[str, T], name: str, kind: str) -> T:
    """``options[name]``, or an error that lists the valid names."""
    if name not in options:
        raise InputError(
            f"There is no {kind} {name!r}. "
            f"Choose from: {', '.join(options)}"
        )
    return options[name]


def some(names: Iterable[object], most: int = 10) -> str:
    """The first few names, and how many more there are."""
    texts = sorted(map(str, names))
    rest = f" and {len(texts) - most} more" if texts[most:] else ""
    return ", ".join(texts[:most]) + rest
