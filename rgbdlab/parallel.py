"""Threads for decoding and scoring, which release the GIL."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

A = TypeVar("A")
B = TypeVar("B")
THREADS = min(os.cpu_count() or 1, 16)


def threaded(work: Callable[[A], B], items: Iterable[A]) -> Iterator[B]:
    """``map`` on every core, in order, only a few items ahead.

    Executor.map would take all items at once, and hold every result.
    """
    with ThreadPoolExecutor(THREADS) as pool:
        pending: deque[Future[B]] = deque()
        for item in items:
            pending.append(pool.submit(work, item))
            if len(pending) > 2 * THREADS:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
