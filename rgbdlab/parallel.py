"""Threads for decoding and scoring, which release the GIL."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor

THREADS = min(os.process_cpu_count() or 1, 16)


def threaded[A, B](
    work: Callable[[A], B], items: Iterable[A]
) -> Iterator[B]:
    """``map`` on every core, in order, only a few items ahead."""
    with ThreadPoolExecutor(THREADS) as pool:
        yield from pool.map(work, items, buffersize=2 * THREADS)
