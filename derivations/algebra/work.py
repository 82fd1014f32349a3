"""A limit on symbolic work. It counts operations, not seconds, so that a verdict does not depend on the machine."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar


class TooHard(Exception):
    """The problem is outside what the algebra handles, or has used up its work. It says nothing of the truth."""


_accounts: ContextVar[tuple[list[int], ...]] = ContextVar("accounts", default=())


@contextmanager
def limited(operations: int) -> Iterator[None]:
    """Allow this much work in the block. An enclosing limit still applies."""
    token = _accounts.set((*_accounts.get(), [operations]))
    try:
        yield
    finally:
        _accounts.reset(token)


def spend(operations: int) -> None:
    for account in _accounts.get():
        account[0] -= operations
        if account[0] < 0:
            raise TooHard("the work limit was reached")
