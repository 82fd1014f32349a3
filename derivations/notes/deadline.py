"""The limit on one stage of checking a step: a count of operations, with processor time as a last resort."""

from __future__ import annotations

import signal
import sys
import threading
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

from numeric.terms.work import TooHard, limited

_AGAIN = 0.05
"""The alarm repeats, since an exception would be lost inside the finaliser of a weak reference."""


class _OutOfTime(BaseException):
    """Not an `Exception`, so that no search takes it for one failed attempt and goes on to the next."""


def _expire(_: int, frame: FrameType | None) -> None:
    callers = ((each.f_globals.get("__name__"), each.f_code.co_name) for each, _ in traceback.walk_stack(frame))
    if ("weakref", "remove") not in callers:
        raise _OutOfTime


@contextmanager
def bounded(operations: int, seconds: float) -> Iterator[None]:
    """Raise `TooHard` past either limit. Some operations cost far more than they are counted for, hence the clock.

    It counts processor time, so a busy machine changes nothing. Only the main thread of a POSIX system has it.
    """
    with limited(operations):
        if sys.platform == "win32" or threading.current_thread() is not threading.main_thread():
            yield
            return
        previous = signal.signal(signal.SIGVTALRM, _expire)
        signal.setitimer(signal.ITIMER_VIRTUAL, seconds, _AGAIN)
        try:
            yield
        except _OutOfTime:
            raise TooHard("the time limit was reached") from None
        finally:
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)
            signal.signal(signal.SIGVTALRM, previous)
