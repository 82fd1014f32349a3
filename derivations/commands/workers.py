"""Do jobs on all cores, in processes of their own, so that a job that crashes takes no other with it."""

from __future__ import annotations

import gc
import multiprocessing
import os
import signal
import sys
from collections.abc import Callable, Generator, Sequence
from contextlib import suppress
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from typing import Any, TypeVar

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress

Job = TypeVar("Job")
Outcome = TypeVar("Outcome")

_SECONDS_TO_CLEAN_UP, _SECONDS_IF_STUCK = 2, 120
_is_worker = False
# A forked worker starts with SymPy imported. Python deems forking unsafe on macOS, and Windows cannot.
_CONTEXT = multiprocessing.get_context("fork") if sys.platform == "linux" else multiprocessing.get_context("spawn")


def in_order(
    work: Callable[[Job], Outcome], jobs: Sequence[Job], *, size: Callable[[Job], int], noun: str, fresh: bool
) -> Generator[Outcome | None]:
    """Each job's outcome once those before it are in, or None if its process died. Closing this ends every process.

    The largest jobs start first. With `fresh`, no process does a second job.
    """
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    waiting = sorted(range(len(jobs)), key=lambda number: (size(jobs[number]), -number))
    running: dict[Any, int] = {}
    idle: list[Any] = []
    processes: list[BaseProcess] = []
    outcomes: dict[int, Outcome | None] = {}
    console = Console(stderr=True)
    # It has no thread to refresh it, since a lock that a thread holds at a fork is never released in the child.
    progress = Progress(
        *(BarColumn(), MofNCompleteColumn(), noun),
        console=console,
        disable=not console.is_interactive,
        auto_refresh=False,
        transient=True,
        redirect_stdout=False,
        redirect_stderr=False,
    )
    task = progress.add_task(noun, total=len(jobs))

    def start_more() -> None:
        while waiting and len(running) < cores:
            if not idle:
                ours, theirs = _CONTEXT.Pipe()
                process = _CONTEXT.Process(target=_serve, args=(work, theirs, ours, fresh))
                _hold_signals(True)
                try:
                    process.start()
                    processes.append(process)
                finally:
                    _hold_signals(False)
                theirs.close()
                idle.append(ours)
            pipe, number = idle.pop(), waiting.pop()
            running[pipe] = number
            with suppress(ConnectionError):  # A dead worker is noticed when its answer is read.
                pipe.send(jobs[number])

    def receive(pipe: Any) -> None:
        number = running.pop(pipe)
        try:
            outcomes[number] = pipe.recv()
        except (EOFError, ConnectionError):
            outcomes[number] = None
        if fresh or outcomes[number] is None:
            pipe.close()
        else:
            idle.append(pipe)

    # Otherwise each worker's collector would scan, and so copy, all that has been imported.
    gc.freeze()
    try:
        start_more()
        for position in range(len(jobs)):
            while position not in outcomes:
                progress.start()
                for pipe in wait(list(running)):
                    receive(pipe)
                    progress.advance(task)
                start_more()
                progress.refresh()
            progress.stop()  # The caller may print.
            yield outcomes.pop(position)
    finally:
        _end([process for process in processes if process.is_alive()])
        progress.stop()
        gc.unfreeze()


def stop_if_stuck() -> None:
    """Have the system end this worker unless it calls again within `_SECONDS_IF_STUCK` of processor time.

    This is a last resort against work that nothing counts. It does nothing outside a worker, or on Windows.
    """
    if sys.platform != "win32" and _is_worker:
        signal.setitimer(signal.ITIMER_VIRTUAL, _SECONDS_IF_STUCK)


def _hold_signals(held: bool) -> None:
    """A forked worker begins with its parent's handlers, and must not be interrupted before it has set its own."""
    if sys.platform == "linux":
        signal.pthread_sigmask(signal.SIG_BLOCK if held else signal.SIG_UNBLOCK, {signal.SIGINT, signal.SIGTERM})


def _serve(work: Callable[[Job], Outcome], pipe: Connection, parents_end: Connection, fresh: bool) -> None:
    global _is_worker
    _is_worker = True
    parents_end.close()  # So that the pipe closes if the parent is killed.
    # Ctrl-C is for the parent, which then asks once; a second interruption could cut the cleaning up short.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    _hold_signals(False)
    with suppress(KeyboardInterrupt, EOFError, ConnectionError):
        while True:
            job = pipe.recv()
            signal.signal(signal.SIGTERM, signal.default_int_handler)
            outcome = work(job)
            signal.signal(signal.SIGTERM, signal.SIG_DFL)
            pipe.send(outcome)
            if fresh:
                return


def _end(processes: list[BaseProcess]) -> None:
    try:
        for process in processes:
            process.terminate()
        for process in processes:
            process.join(_SECONDS_TO_CLEAN_UP)
    finally:
        for process in processes:
            process.kill()
            process.join()
