"""Takes over BLAS's threads while blocks run, since two sets of threads on the same cores slow each other."""

from __future__ import annotations

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from threadpoolctl import ThreadpoolController

_lock = threading.Lock()


@cache
def _libraries() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


@contextmanager
def borrowed_threads(lanes: int, products: bool) -> Iterator[int]:
    """A thread for each lane, up to as many as BLAS may use. It is held to one meanwhile.

    That limit is the whole process's, so only one caller sets it. Any other finds the cores taken, and gets one thread.
    """
    if not _lock.acquire(blocking=False):
        yield 1
        return
    try:
        allowed = min((library["num_threads"] for library in _libraries().info()), default=os.cpu_count() or 1)
        if products and allowed > 2 * lanes:  # Most of the cores would be idle, and BLAS can use them.
            yield 1
            return
        with _libraries().limit(limits=1):
            yield min(allowed, lanes)
    finally:
        _lock.release()
