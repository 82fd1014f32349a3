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
def borrowed_threads() -> Iterator[int]:
    """As many threads as BLAS may use, which is held to one meanwhile.

    That limit is the whole process's, so only one caller sets it. Any other finds the cores taken, and gets one thread.
    """
    if not _lock.acquire(blocking=False):
        yield 1
        return
    try:
        allowed = min((library["num_threads"] for library in _libraries().info()), default=os.cpu_count() or 1)
        with _libraries().limit(limits=1):
            yield allowed
    finally:
        _lock.release()
