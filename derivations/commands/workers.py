"""Do jobs on all cores, each in a process of its own, so that no job can disturb or take down another."""

from __future__ import annotations

import multiprocessing
import os
import signal
import sys
from collections.abc import Callable, Generator, Sequence
from multiprocessing.connection import Connection, wait
from typing import Any, TypeVar

Job = TypeVar("Job")
Outcome = TypeVar("Outcome")

_SECONDS_TO_CLEAN_UP = 2


def in_order(work: Callable[[Job], Outcome], jobs: Sequence[Job]) -> Generator[Outcome | None]:
    """Each job's outcome once those before it are in, or None if its process died. Closing this ends every process."""
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    waiting = list(enumerate(jobs))
    running: dict[Any, int] = {}
    processes: list[multiprocessing.Process] = []
    outcomes: dict[int, Outcome | None] = {}

    def start_more() -> None:
        while waiting and len(running) < cores:
            number, job = waiting.pop(0)
            receiver, sender = multiprocessing.Pipe(duplex=False)
            running[receiver] = number
            processes.append(multiprocessing.Process(target=_serve, args=(work, job, sender)))
            processes[-1].start()
            sender.close()

    try:
        start_more()
        for position in range(len(jobs)):
            while position not in outcomes:
                for receiver in wait(list(running)):
                    outcomes[running.pop(receiver)] = _receive(receiver)
                start_more()
            yield outcomes.pop(position)
    finally:
        _end([process for process in processes if process.is_alive()])


def _serve(work: Callable[[Job], Outcome], job: Job, sender: Connection) -> None:
    # Ctrl-C is for the parent, which then asks once; a second interruption could cut the cleaning up short.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        outcome = work(job)
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        sender.send(outcome)
    except KeyboardInterrupt:
        pass


def _receive(receiver: Any) -> Any:
    with receiver:
        try:
            return receiver.recv()
        except EOFError:
            return None


def _end(processes: list[multiprocessing.Process]) -> None:
    try:
        for process in processes:
            process.terminate()
        for process in processes:
            process.join(_SECONDS_TO_CLEAN_UP)
    finally:
        for process in processes:
            process.kill()
            process.join()
