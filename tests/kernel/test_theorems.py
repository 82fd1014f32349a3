"""Only the kernel makes a theorem, each says what it rests on, and no rule draws a conclusion that does not follow."""

import ast
import dataclasses
import pickle
from pathlib import Path

import pytest
import sympy as sp

import derivations
from derivations import arrays, define, indices, integral, partial, prove, reals, remainder, sizes, total
from derivations.kernel import conclusions
from derivations.kernel.prover import proved
from derivations.kernel.theorem import Needs, Theorem
from derivations.proofs.claims import follows
from derivations.proofs.record import Step, Verdict

N = sizes("N")
i, m = indices("i", N), indices("m", N - 1)
a, b, x, y = reals("a b x y")
c, p = arrays("c p")


def theorem(left, right, *given):
    found = proved(sp.sympify(left), sp.sympify(right), given, given, thorough=True)
    assert found is not None
    return found


def test_a_theorem_carries_its_claim_and_only_the_facts_that_it_used():
    normalised = sp.Eq(total(p[i], i), 1)
    found = prove(total(a * p[i], i), a, given=[b > 0, normalised]).theorem
    assert (found.relation, found.left, found.right) == ("=", total(a * p[i], i), a)
    assert (found.assumptions, found.provisos) == ((normalised,), ())
    assert pickle.loads(pickle.dumps(found)) == found


@pytest.mark.parametrize(
    ("left", "right", "needs"),
    [
        (partial(sp.Abs(x), x), sp.sign(x), Needs.NO_SEAM),
        (partial(integral(sp.exp(x * y), y, 0, 1), x), integral(y * sp.exp(x * y), y, 0, 1), Needs.DOMINATION),
        (integral(integral(x * y, x, 0, 1), y, 0, 2), 1, Needs.JOINT_CONVERGENCE),
    ],
)
def test_what_no_formula_can_state_is_listed_too(left, right, needs):
    outcome = prove(left, right)
    assert [proviso.needs for proviso in outcome.theorem.provisos] == [needs]
    assert repr(outcome) == f"proved, {outcome.caveats[0]}"


def test_a_kink_that_does_not_move_needs_no_proviso():
    assert prove(partial(sp.Abs(a) * x, x), sp.Abs(a)).theorem.provisos == ()


def test_a_claim_that_is_not_proved_has_no_theorem():
    assert prove(a, b).theorem is None


def test_a_theorem_cannot_be_made_or_changed_from_outside():
    with pytest.raises(TypeError):
        Theorem("=", a, b, (), ())
    with pytest.raises(TypeError):
        dataclasses.replace(theorem(a, a), right=b)
    with pytest.raises(dataclasses.FrozenInstanceError):
        theorem(a, a).right = b
    with pytest.raises(TypeError):
        _ = Step(a, (), Verdict.PROVED).verdict


def test_one_function_gives_out_the_verdict_proved():
    """Elsewhere the name may only be compared with, or be listed in a table."""
    givers = []
    for path in Path(derivations.__file__).parent.rglob("*.py"):
        tree = ast.parse(path.read_text(encoding="utf-8"))
        idle = [node for node in ast.walk(tree) if isinstance(node, ast.Compare)]
        idle += [key for node in ast.walk(tree) if isinstance(node, ast.Dict) for key in node.keys if key]
        idle += [node.value for node in tree.body if isinstance(node, ast.Assign) and isinstance(node.value, ast.Tuple)]
        excused = {id(part) for node in idle for part in ast.walk(node)}
        uses = (node for node in ast.walk(tree) if isinstance(node, ast.Attribute) and node.attr == "PROVED")
        givers += [path.name for node in uses if id(node) not in excused]
    assert givers == ["record.py"]


def test_a_chain_inherits_from_its_steps_and_must_join_up():
    first, second = theorem(sp.Abs(a), a, a > 0), theorem(a, b, sp.Eq(a, b))
    found = conclusions.chained([first, second])
    assert (found.left, found.right, found.assumptions) == (sp.Abs(a), b, (a > 0, sp.Eq(a, b)))
    assert found.provisos == ((Needs.DEFINED, a),)
    assert conclusions.chained([second, first]) is None


def test_a_chain_cannot_narrow_a_symbol_or_let_a_fixed_one_tend_to_zero():
    count = total(1, (sp.Idx("k"), 1, x))
    assert conclusions.chained([theorem(x, count), theorem(count, sp.Abs(x))]) is None
    assert conclusions.chained([theorem(1, x, sp.Eq(x, 1)), theorem(x, remainder(x))]) is None
    assert conclusions.reversed_(theorem(x**2, remainder(x))) is None


def test_no_rule_forgets_that_a_size_is_positive():
    k, j = sp.Symbol("k", integer=True), sp.Idx("j")
    count, nothing = total(1, (j, 1, k)), total(c[j], (j, 1, k)) - total(c[i], (i, 1, k))
    assert conclusions.chained([theorem(sp.Abs(k), count), theorem(count, k)]) is None
    assert conclusions.restated(theorem(sp.Abs(k) + nothing, k), sp.Abs(k), k) is None


def test_the_pole_in_the_slope_of_a_root_excuses_nothing():
    root = sp.sqrt((x - 10) ** 4 + (x - 10) ** 6)
    wrong_at_ten = sp.Piecewise((root.diff(x), sp.Ne(x, 10)), (7, True))
    assert not follows(partial(root, x), wrong_at_ten)
    assert follows(partial(root, x), root.diff(x))


def test_a_fact_about_one_point_does_not_pass_under_a_derivative():
    inner = partial(x**3, x)
    at_one = theorem(inner, 3, sp.Eq(x, 1))
    assert conclusions.with_slopes(2 * inner, {inner: at_one}.get).right == 6
    assert conclusions.with_slopes(partial(inner, x), {inner: at_one}.get).right == partial(inner, x)


def test_solving_assumes_what_it_cannot_show():
    zero, product = conclusions.assumed(a * x - a * b, sp.S.Zero), theorem(a * x - a * b, a * (x - b))
    assert sp.Ne(a, 0) in conclusions.solved(zero, product, x, b, a, []).assumptions
    assert sp.Ne(a, 0) not in conclusions.solved(zero, product, x, b, a, [a > 0]).assumptions
    assert (Needs.DEFINED, a * x - a * b) in conclusions.solved(zero, product, x, b, a, []).provisos
    assert conclusions.solved(zero, product, x, -b, a, []) is None


def test_coefficients_are_matched_only_in_a_free_variable():
    assert conclusions.coefficient(a * x + b, [x], [], [], []).left == b
    assert conclusions.coefficient(a * x + b, [x], [], [x], []).provisos == ((Needs.IDENTITY, x),)
    assert conclusions.coefficient(a * x + b, [x], [], [], [x > 1]) is None
    assert conclusions.coefficient(a * x + b, [x], [], [a], []) is None


def test_induction_needs_its_own_start_and_step_for_every_index():
    doubling, start = conclusions.assumed(c[m + 1], 2 * c[m]), conclusions.assumed(c[1], sp.Integer(2))
    step = theorem(2 * 2**m, 2 ** (m + 1))
    assert conclusions.by_induction(c[i], 2**i, doubling, start, step).right == 2**i
    assert conclusions.by_induction(c[i], 2**i, doubling, conclusions.assumed(c[2], sp.Integer(4)), step) is None
    assert conclusions.by_induction(c[i], 2 * i, doubling, start, step) is None
    only_once = theorem(4 * m, 2 * (m + 1), sp.Eq(m, 1))
    assert conclusions.by_induction(c[i], 2 * i, doubling, start, only_once) is None


def test_a_theorem_may_be_restated_only_as_the_same_formula():
    found, named = theorem(total(2 * c[i], i), 2 * total(c[i], i)), define("s", (), total(c[i], i))
    assert conclusions.restated(found, found.left, 2 * named).right == 2 * named
    assert conclusions.restated(found, found.left, named) is None
