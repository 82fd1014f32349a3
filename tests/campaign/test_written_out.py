"""Claims that are written out, and their mutants. Plain loops and NumPy say which are true."""

from fractions import Fraction
from math import prod

import numpy as np
import pytest
import sympy as sp
from hypothesis import given, settings
from hypothesis import strategies as st

from derivations import check, prove

FEWER = settings(max_examples=settings().max_examples // 8)
HOLDS = ("proved", "tested")
TERMS = [
    ("x_{@}", lambda v, i: v["x"][i]),
    ("x_{@}^2", lambda v, i: v["x"][i] ** 2),
    ("w_{@} x_{@}", lambda v, i: v["w"][i] * v["x"][i]),
    (r"\frac{x_{@}}{w_{@}}", lambda v, i: v["x"][i] / v["w"][i]),
    ("(x_{@} - c)^2", lambda v, i: (v["x"][i] - v["c"]) ** 2),
    ("w_{@} c^{@}", lambda v, i: v["w"][i] * v["c"] ** i),
    ("(c + @)", lambda v, i: v["c"] + i),
    (r"\frac{x_{@}}{n}", lambda v, i: v["x"][i] / v["n"]),
    ("(1 + w_{@})", lambda v, i: 1 + v["w"][i]),
    ("c^{@}", lambda v, i: v["c"] ** i),
]


def shifted(letter, amount):
    return f"{letter} {amount:+}" if amount else letter


def ellipses(random):
    """A sum or a product with dots, and one with a sign, whose term and limits may differ a little."""
    (text, term), is_product = random.choice(TERMS), random.random() < 0.3
    first, last = random.choice([0, 1, 1, 2]), random.choice([0, 0, -1, 1])
    shown = [*(str(first + n) for n in range(random.randint(1, 3))), "", shifted("n", last)]
    dots, sign = random.choice([r"\dots", r"\cdots", r"\ldots"]), r" \cdot " if is_product else " + "
    left = sign.join(text.replace("@", each) if each else dots for each in shown[:: random.choice([1, 1, -1])])
    other_text, other = (text, term) if random.random() < 0.8 else random.choice(TERMS)
    shift = random.choice([0, 0, 1])
    low, high = (end - shift + random.choice([0, 0, 0, 0, 1]) for end in (first, last))
    operator = r"\prod" if is_product else r"\sum"
    right = rf"{operator}_{{k={low}}}^{{{shifted('n', high)}}} {other_text.replace('@', shifted('k', shift))}"
    values = {name: [Fraction(random.randint(2, 999), 7) for _ in range(12)] for name in "xw"}
    values |= {"c": Fraction(17, 13), "n": 7}
    join = prod if is_product else sum
    meant = join(term(values, i) for i in range(first, 8 + last))
    return f"{left} = {right}", meant == join(other(values, k + shift) for k in range(low, 8 + high))


def table(cells, name="bmatrix"):
    return rf"\begin{{{name}}} " + r" \\ ".join(" & ".join(line) for line in cells) + rf" \end{{{name}}}"


def small_matrices(random):
    """An operation on matrices of small formulas, and its result by SymPy, in which an entry may be changed."""
    size, letters = random.choice([2, 2, 3]), sp.symbols("a b c")

    def drawn():
        entries = [0, 1, 2, -3, *letters, letters[0] + 1]
        return sp.Matrix(size, size, lambda r, c: random.choice(entries) + 5 * (r == c))

    def shown(value):
        is_matrix = isinstance(value, sp.MatrixBase)
        return table([list(map(shown, line)) for line in value.tolist()]) if is_matrix else sp.latex(sp.factor(value))

    first, second = drawn(), drawn()
    a, b = shown(first), shown(second)
    text, value = random.choice(
        [
            lambda: (f"{a} {b}", first * second),
            lambda: (f"{a}^T {b} - {b}", first.T * second - second),
            lambda: (rf"\det {a}", first.det()),
            lambda: (rf"\operatorname{{tr}}({a} {b})", (first * second).trace()),
            lambda: (f"{a}^{{-1}}", first.adjugate() / first.det()),
        ]
    )()
    slip = random.choice([0, 0, 1, letters[1]])
    place = random.randrange(size), random.randrange(size)
    change = sp.Matrix(size, size, lambda *at: slip if at == place else 0) if value.is_Matrix else slip
    return f"{text} = {shown(value + change)}", slip == 0


def generic(random, names):
    generator = np.random.default_rng(random.randrange(2**32))
    return {name: generator.normal(size=(3, 3)) + 4 * np.eye(3) for name in names}


def product(factors, values):
    """The LaTeX and the value of a product of names, each with `T`, `-1` or nothing above it."""
    scripts = {"": lambda m: m, "T": np.transpose, "-1": np.linalg.inv}
    text = " ".join(rf"\mathbf{{{name}}}" + f"^{{{script}}}" * bool(script) for name, script in factors)
    return text, np.linalg.multi_dot([np.eye(3), *(scripts[script](values[name]) for name, script in factors)])


def mutated(factors, random):
    place = random.randrange(len(factors))
    name, script = factors[place]
    flipped = [*factors[:place], (name, "" if script else "T"), *factors[place + 1 :]]
    return random.choice([factors, factors, factors, factors[::-1], flipped])


def blocks(random):
    """A product of two block matrices, or a Schur complement."""
    values = generic(random, "ABCDPQRS")
    names = [[[(name, "")] for name in line] for line in ("AB", "CD", "PQ", "RS")]
    parts = [[product(each, values) for each in line] for line in names]
    left, right = (table([[text for text, _ in line] for line in half]) for half in (parts[:2], parts[2:]))
    first, second = (np.block([[value for _, value in line] for line in half]) for half in (parts[:2], parts[2:]))
    if random.random() < 0.4:
        pivot, other, before, after = random.choice(["ADCB", "DABC"])
        text, value = product(mutated([(before, ""), (pivot, "-1"), (after, "")], random), values)
        claim = rf"\det {left} = \det(\mathbf{{{pivot}}}) \det(\mathbf{{{other}}} - {text})"
        return claim, np.isclose(
            np.linalg.det(first), np.linalg.det(values[pivot]) * np.linalg.det(values[other] - value)
        )
    terms = {(r, c, k): names[r][k] + names[2 + k][c] for r in (0, 1) for c in (0, 1) for k in (0, 1)}
    place = random.choice(sorted(terms))
    found = {at: product(mutated(each, random) if at == place else each, values) for at, each in terms.items()}
    cells = [[f"{found[r, c, 0][0]} + {found[r, c, 1][0]}" for c in (0, 1)] for r in (0, 1)]
    value = np.block([[found[r, c, 0][1] + found[r, c, 1][1] for c in (0, 1)] for r in (0, 1)])
    return f"{left} {right} = {table(cells)}", np.allclose(first @ second, value)


def differentials(random):
    """The product rule, against a central difference. Z stands for dX."""
    values = generic(random, "ABXZ")
    factors = [(random.choice("ABX"), random.choice(["", "T", "-1"])) for _ in range(random.randint(1, 2))]
    factors.insert(random.randint(0, len(factors)), ("X", random.choice(["", "T", "-1"])))
    text, total = "", 0
    for place, (name, script) in enumerate(factors):
        if name == "X":
            own = [("X", "-1"), ("Z", ""), ("X", "-1")] if script == "-1" else [("Z", script)]
            term, value = product(mutated([*factors[:place], *own, *factors[place + 1 :]], random), values)
            is_negative = (script == "-1") != (random.random() < 0.1)
            text += (" - " if is_negative else " + ") + term.replace(r"\mathbf{Z}", r"(\mathrm{d}\mathbf{X})")
            total = total + (-value if is_negative else value)
    ahead, behind = (product(factors, values | {"X": values["X"] + h * values["Z"]})[1] for h in (1e-6, -1e-6))
    claim = rf"\mathrm{{d}}({product(factors, values)[0]}) = {text}"
    return claim, np.allclose((ahead - behind) / 2e-6, total, rtol=1e-5, atol=1e-6)


def labels(random):
    """Terms grouped by class. The sum over the classes may leave one out."""
    low, high = random.choice([(1, 0), (1, 0), (2, 0), (1, -1), (0, 0), (1, 1)])
    term = random.choice(["a_{@}", "x_n a_{@}", "(x_n - a_{@})^2"])
    classes = (
        rf"\sum_{{k={low}}}^{{{shifted('K', high)}}} \sum_{{n=1}}^N \mathbb{{1}}[y_n = k] \, {term.replace('@', 'k')}"
    )
    claim = rf"y_n \in \{{1, \dots, K\}}$$ $$\sum_{{n=1}}^N {term.replace('@', 'y_n')} = {classes}"
    return claim, low <= 1 and high >= 0


FAMILIES = [ellipses, small_matrices, blocks, differentials, labels]


@pytest.mark.parametrize("family", FAMILIES)
@FEWER
@given(random=st.randoms(use_true_random=True))
def test_no_false_claim_holds_and_no_true_one_is_refuted(family, random):
    claim, is_true = family(random)
    step = check(f"$${claim}$$", kind="markdown").steps[-1]
    assert step.reason != "bug", claim
    assert step.verdict != "refuted" if is_true else step.verdict not in HOLDS, claim


@FEWER
@given(random=st.randoms(use_true_random=True))
def test_blocks_of_unequal_sizes_in_a_script(random):
    sizes = sp.symbols("n m", integer=True, positive=True)
    generator, values = np.random.default_rng(random.randrange(2**32)), {}

    def drawn(letter):
        names = [[sp.MatrixSymbol(f"{letter}{r}{c}", sizes[r], sizes[c]) for c in (0, 1)] for r in (0, 1)]
        values.update({names[r][c]: generator.normal(size=(2 + r, 2 + c)) for r in (0, 1) for c in (0, 1)})
        return names

    def numbers(expr):
        if isinstance(expr, sp.BlockMatrix):
            return np.block([list(map(numbers, line)) for line in expr.blocks.tolist()])
        return sp.lambdify(list(values), expr)(*values.values())

    (a, b), (c, d) = drawn("A")
    s, whole = sp.Inverse(d - c * a.I * b), sp.BlockMatrix([[a, b], [c, d]])
    signs = [random.choice([1] * 5 + [-1]) for _ in range(3)]
    top = [a.I + signs[0] * a.I * b * s * c * a.I, -signs[1] * a.I * b * s]
    inverse = sp.BlockMatrix([top, [-signs[2] * s * c * a.I, s]])
    is_true = np.allclose(np.linalg.inv(numbers(whole)), numbers(inverse))
    identity = sp.Identity(sum(sizes))
    claim = random.choice([(sp.Inverse(whole), inverse), (whole * inverse, identity), (inverse.T * whole.T, identity)])
    assert prove(*claim).verdict == ("proved" if is_true else "refuted")
