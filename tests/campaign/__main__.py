"""Count false verdicts and wrong numbers on random identities and their one-slip mutants.

    python -m tests.campaign --count 100000 --processes 2
    python -m tests.campaign --replay signs/0/17
    python -m tests.campaign --as-notes --count 20000

The exit status is 1 if anything went wrong, and 130 after Ctrl-C, which still prints the totals.
"""

import argparse
import gc
import signal
import sys
from functools import partial
from multiprocessing import get_context
from random import Random

from tests.campaign import as_notes
from tests.campaign.families import FAMILIES
from tests.campaign.tally import NoteTally, Tally
from tests.campaign.trial import FAULTS, claims, crashed, trial

_PROGRESS = 1000
_CHUNK, _CHUNKS_PER_WORKER = 10, 60
"""A worker collects no garbage, and is replaced now and then to give back its memory."""
_PATIENCE = 60
"""Seconds of processor time after which a draw counts as a crash, so that it cannot hold up the whole run."""


class _Stuck(BaseException):
    """Not an `Exception`, which the code under test might catch."""


def names(count, seed, families):
    """More than enough draws for this many cases, since most draws give two."""
    weights = [FAMILIES[family].weight for family in families]
    chosen = Random(seed).choices(families, weights, k=2 * count)
    return [f"{family}/{seed}/{number}" for number, family in enumerate(chosen)]


def _give_up(*_):
    raise _Stuck


def _watched(test, name):
    signal.setitimer(signal.ITIMER_VIRTUAL, _PATIENCE)
    try:
        return test(name)
    except _Stuck:
        return [crashed(name, f"no answer in {_PATIENCE} s")], _PATIENCE
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)


def _set_up_worker():
    signal.signal(signal.SIGVTALRM, _give_up)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    gc.disable()


def run(tally, draws, count, processes, test):
    with get_context("fork").Pool(processes, _set_up_worker, maxtasksperchild=_CHUNKS_PER_WORKER) as pool:
        for results, seconds in pool.imap(partial(_watched, test), draws, _CHUNK):
            before = tally.cases
            for result in tally.add(results, seconds):
                for fault in (fault for fault in FAULTS if fault in result.tallies):
                    print(f"{fault}: --replay {result.name}\n    {result.text}", flush=True)
            if tally.cases // _PROGRESS > before // _PROGRESS:
                print(f"{tally.cases:,} of {count:,} cases, {tally.faults} faults", file=sys.stderr, flush=True)
            if tally.cases >= count:
                return


def main(arguments=None):
    parser = argparse.ArgumentParser(prog="python -m tests.campaign", description=__doc__.splitlines()[0])
    parser.add_argument("--count", type=int, default=100_000, help="distinct cases to test")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--processes", type=int, default=1)
    parser.add_argument("--family", choices=FAMILIES, action="append", help="only this family; may be repeated")
    parser.add_argument("--replay", metavar="NAME", help="show and test one draw, by the name that a fault printed")
    parser.add_argument("--as-notes", action="store_true", help="write each case as a note, and send it to `check`")
    options = parser.parse_args(arguments)
    if options.replay and options.replay.partition("/")[0] not in FAMILIES:
        parser.error(f"{options.replay} is not a name such as signs/0/17")
    if options.replay:
        name = options.replay
        print(as_notes.shown(name) if options.as_notes else "identity: {}\nmutant: {}\n".format(*claims(name)))
    families = options.family or (as_notes.NOTE_FAMILIES if options.as_notes else list(FAMILIES))
    draws = [options.replay] if options.replay else names(options.count, options.seed, families)
    tally, test = (NoteTally(), as_notes.trial) if options.as_notes else (Tally(), trial)
    try:
        run(tally, draws, options.count, options.processes, test)
    except KeyboardInterrupt:
        return 130
    finally:
        print(tally)
    return int(tally.faults > 0)


if __name__ == "__main__":
    sys.exit(main())
