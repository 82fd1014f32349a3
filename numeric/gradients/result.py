"""What a gradient check found."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

Status = Literal["passed", "failed", "inconclusive"]


@dataclass(frozen=True)
class GradientCheck:
    status: Status
    max_error: float
    """The largest difference between the claimed and measured slopes, relative to the largest slope; after a failure,
    relative to the slope that failed."""
    entry: tuple[int, ...] | None
    """Where in the gradient the worst difference is; None if it was along a random direction."""
    claimed: float
    measured: float
    tolerance: float
    reason: str = ""
    """Why the check is inconclusive."""
    precision: str = "float64"
    """The coarsest type among the point, the function and the gradient. The verdict is at that precision."""

    @property
    def ok(self) -> bool:
        return self.status == "passed"

    def __bool__(self) -> bool:
        return self.ok

    def __str__(self) -> str:
        where = "along a random direction " if self.entry is None else f"at {list(self.entry)} " if self.entry else ""
        status = self.status if self.precision == "float64" else f"{self.status} in {self.precision}"
        return (
            f"{status}: {self.reason + '; ' if self.reason else ''}{where}the gradient is {self.claimed:.12g} and "
            f"the function's slope is {self.measured:.12g} ± {self.tolerance:.1g} (relative error {self.max_error:.1e})"
        )
