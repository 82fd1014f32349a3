"""The kernel refuses each wrong certificate of an inequality by itself, with no sample to warn it."""

import pytest
import sympy as sp

from derivations import arrays, expect, indices, integral, product, reals, sizes, total, unknown
from derivations.kernel.conclusions import chained, reversed_
from derivations.kernel.order.certificates import ordered
from derivations.kernel.order.lemmas import ByCases, Compared, Discriminant, Multiplied, Rise, Summed, Tangent
from numeric.terms.binders import apply, guarded, relation
from numeric.terms.errors import ModelError
from numeric.terms.plain import from_plain

x, y, t = reals("x y t")
a = reals("a", positive=True)
N = sizes("N")
n = sp.Symbol("n", integer=True)
i, j = indices("i j", N)
short = indices("r", N - 1)
u = arrays("u")
f = unknown("f", x)
ZERO, ONE = sp.S.Zero, sp.S.One


def nothing(_):
    return ()


def shown(margin, *move, given=(), sign=">=", then=nothing):
    """Whether the kernel accepts one move for margin ≥ 0."""
    margin, *given = from_plain(margin, *given)
    return ordered(margin, sign, ZERO, given, lambda goal: [(move, then)] * (goal.expr == margin))


def mean(body):
    return expect(body, x)


def test_sound_moves_are_accepted():
    assert shown(x**2 - 2 * x + 1, [(x - 1) ** 2]).relation == ">="
    assert shown(sp.exp(x) - 1 - x, [Tangent(sp.exp(t), t, x, ZERO)])
    assert shown(sp.atan(x + a) - sp.atan(x), [Rise(sp.atan(t), t, x + a, x)], sign=">")
    assert shown(sp.Abs(x) - x, [ByCases(sp.Abs(x) - x, sp.Abs(x))])
    assert shown(sp.sqrt(a + 1) - 1, [Compared(sp.sqrt(a + 1), ONE, 2)])


squares, size = total(u[i] ** 2, i), apply(sp.Abs, u[j])
WRONG = {
    "the sum of the move is something else": (x, [x**2]),
    "a root that the claim does not have": (x, [sp.Pow(x, sp.Rational(1, 3))] * 3),
    "a logarithm that the claim does not have": (x, [sp.exp(sp.log(x), evaluate=False)]),
    "a square that is divided by what may be zero": (-(guarded(ONE, relation(sp.Eq, x, 0))), [x**2, x**-2, ZERO]),
    "a concave function": (1 + x - sp.exp(x), [Tangent(-sp.exp(t), t, x, ZERO)]),
    "a point outside the convex part": (x**3 - 3 * x + 2, [Tangent(t**3, t, x, ONE, ZERO)]),
    "a pole between the points": (1 / x**2 + 2 * x - 3, [Tangent(t**-2, t, x, ONE)]),
    "a kink with no curvature": (x - sp.Abs(x), [Tangent(-sp.Abs(t), t, x, ONE)]),
    "a variable that hides a kink": (x - sp.Abs(x), [Tangent(-a, a, x, ONE)]),
    "a rise across a pole": (-1 / (x + a) + 1 / x, [Rise(-1 / t, t, x + a, x)]),
    "a rise in the wrong direction": (sp.atan(x) - sp.atan(y), [Rise(sp.atan(t), t, x, y)]),
    "squares of a side that may be negative": (2 * x - x, [Compared(2 * x, x, 2)]),
    "a negative power": (a - 2 * a, [Compared(a, 2 * a, -1)]),
    "a discriminant of no square": (x * y, [Discriminant(x, ZERO, y)]),
    "sums over two ranges": (
        total(u[short] ** 2, short) - squares,
        [Summed(((ONE, total(u[short] ** 2, short)), (-ONE, squares)))],
    ),
    "a reversed integral": (integral(f(x) ** 2, x, 0, y), [Summed(((ONE, integral(f(x) ** 2, x, 0, y)),))]),
    "a factor that the mean would capture": (x * mean(x), [Summed(((x, mean(x)),))]),
    "products of factors that may be negative": (
        product(u[i] + 1, i) - product(u[i], i),
        [Multiplied(product(u[i] + 1, i), product(u[i], i))],
    ),
    "a case for one index used for all": (
        total(size.func(u[j]), j) * -1 + size,
        [ByCases(size - total(size, j), size)],
    ),
    "a whole number made into a size": (n, [total(ONE, (sp.Idx("k"), 1, n))]),
}


@pytest.mark.parametrize("name", WRONG)
def test_a_wrong_move_is_refused(name):
    assert not shown(*WRONG[name])


def test_a_strict_bound_needs_a_term_that_is_there():
    assert shown(total(sp.exp(u[i]), i), sign=">")
    assert not shown(total(sp.exp(u[short]), short), sign=">")
    assert not shown(x**2, [x**2], sign=">")


def test_a_fact_about_no_entries_says_nothing():
    assert not shown(x, [x - u[short] ** 2], [u[short] ** 2], given=[x >= u[short] ** 2])


def test_a_fact_about_a_number_is_not_about_its_random_namesake():
    assert not shown(mean(x) + x, given=[x > 0])


def test_what_a_logarithm_needs_holds_only_at_its_own_index():
    assert shown(u[j] + sp.log(u[j]) ** 2)
    assert shown(u[j] + total(sp.log(u[i]) ** 2, i))
    assert not shown(total(u[i], i) + sp.log(u[j]) ** 2)
    assert not shown(u[j] + total(sp.log(u[short]) ** 2, short))


def test_no_rule_for_equations_takes_an_inequality():
    bound = shown(x**2)
    with pytest.raises(ModelError, match="an inequality was used"):
        reversed_(bound)


def test_a_chain_of_bounds_points_one_way():
    def step(left, sign, right):
        return ordered(left, sign, right, (), nothing)

    assert chained([step(x, "<=", x + y**2), step(x + y**2, "<", x + y**2 + a)]).relation == "<"
    assert chained([step(x, "<=", x + y**2), step(x + y**2, ">", x - a)]) is None
