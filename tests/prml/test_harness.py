"""The harness itself cannot pass for want of evidence."""

import numpy as np
import pytest
from hypothesis import strategies as st

from tests.prml.harness import Inconclusive, Mismatch, holds, rejects, shrinks_at_order, slopes_agree


def at_a_kink(draw):
    height = draw(st.floats(1, 2))
    slopes_agree(lambda x: height * np.abs(x), np.sign, 0.0)


def test_inconclusive_draws_are_not_passes():
    with pytest.raises(AssertionError, match="too few draws were conclusive"):
        holds(at_a_kink)


def test_inconclusive_draws_do_not_reject_a_slip():
    with pytest.raises(AssertionError, match="too few draws were conclusive"):
        rejects(at_a_kink)


@pytest.mark.parametrize(("power", "outcome"), [(2, Mismatch), (4, Inconclusive), (20, Inconclusive)])
def test_only_the_stated_order_passes(power, outcome):
    shrinks_at_order(lambda size: size**3, 3, 0.01)
    with pytest.raises(outcome):
        shrinks_at_order(lambda size: size**power, 3, 0.01)
