"""Steps about probabilities, sent through `check` and judged by adding up small tables.

    python -m tests.campaign.chance_notes 1000 SEED

A formula is a nested tuple. An identity is one of the laws below, and a mutant has one part changed.
"""

import itertools
import math
import sys
from collections import Counter
from random import Random

from derivations import check

VALUES = (0.4, -1.1, 1.9)
"""All variables share these, so that a mutant may put any letter for another."""


def laws(a, b, c):
    def p(event, given="", head="p"):
        return "p", head, event, given

    def q(event, given=""):
        return p(event, given, "q")

    def ratio(top, bottom):
        return "log", ("/", top, bottom)

    f, g = ("f", "f", a + b), ("f", "g", a)
    return [
        (("*", p(a, b + c), p(b, c)), ("*", p(b, a + c), p(a, c))),
        (("log", p(a, c)), ("log", ("sum", b, ("*", p(a, b + c), p(b, c))))),
        (("log", p(a, b)), ratio(("*", p(b, a), p(a)), ("sum", a, ("*", p(b, a), p(a))))),
        (("sum", a, ("sum", b, ("*", g, p(a + b, c)))), ("sum", a, ("*", g, p(a, c)))),
        (("E", p(b), ("E", p(a, b), f)), ("E", p(a + b), f)),
        (("E", p(a, c), f), ("E", q(a, b), ("*", ("/", p(a, c), q(a, b)), f))),
        (("log", p(b)), ("+", ("E", q(a, b), ratio(p(a + b), q(a, b))), ("KL", q(a, b), p(a, b)))),
        (("E", q(a), ratio(("*", p(b, a), p(a)), q(a))), ("-", ("E", q(a), ("log", p(b, a))), ("KL", q(a), p(a)))),
        (("KL", p(a + b), q(a + b)), ("+", ("KL", p(a), q(a)), ("E", p(a), ("KL", p(b, a), q(b, a))))),
        (("-", ("H", a + b, c), ("H", a, c)), ("H", b, a + c)),
        (("+", ("I", a, b), ("H", a, b)), ("H", a, "")),
        (("mean", ("mean", f, b), ""), ("mean", f, "")),
        (("mean", ("*", ("f", "g", b), ("mean", f, b + c)), b), ("*", ("f", "g", b), ("mean", f, b))),
        # These need the independence that a note may or may not state.
        (("log", p(a + b, c)), ("+", ("log", p(a, c)), ("log", p(b, c)))),
        (("log", p(a, b)), ("log", ("sum", c, ("*", p(a, c), p(c, b))))),
        (("log", p(c, a + b)), ratio(("*", p(a + b, c), p(c)), ("*", p(a), p(b)))),
        (("mean", ("*", g, ("f", "h", b)), ""), ("*", ("mean", g, ""), ("mean", ("f", "h", b), ""))),
    ]


def mutated(formula, random):
    kind, *parts = formula
    inner = [n for n, part in enumerate(parts) if isinstance(part, tuple)]
    if inner and random.random() < 0.8:
        n = random.choice(inner)
        return kind, *parts[:n], mutated(parts[n], random), *parts[n + 1 :]
    if kind in ("+", "-", "*", "/", "KL"):
        return {"+": "-", "-": "+", "*": "/"}.get(kind, kind), *(parts[::-1] if kind in ("/", "KL") else parts)
    if kind == "p":
        head, event, given = parts
        forms = [
            (head, given or event, event * bool(given)),
            (head, event, given[1:]),
            ("pq".replace(head, ""), event, given),
        ]
        return kind, *random.choice([*forms, (head, event, given + random.choice("xyz"))])
    if not (letters := [n for n, part in enumerate(parts) if isinstance(part, str) and set(part) <= set("xyz")]):
        return formula
    n = random.choice(letters)
    return kind, *parts[:n], parts[n][1:] + random.choice("xyz"), *parts[n + 1 :]


def is_well_formed(formula):
    kind, *parts = formula
    letters = "".join(part for part in parts if isinstance(part, str) and set(part) <= set("xyz"))
    fits = kind != "KL" or parts[0][2] == parts[1][2]
    inner = all(is_well_formed(part) for part in parts if isinstance(part, tuple))
    return len(set(letters)) == len(letters) and fits and inner and (kind != "sum" or len(letters) == 1)


def latex(formula, style, capitals=False):
    kind, *parts = formula
    capitals = capitals or kind in ("H", "I")
    shown = [
        latex(e, style, capitals) if isinstance(e, tuple) else ", ".join(e.upper() if capitals else e) for e in parts
    ]
    given = f" {style['bar']} {shown[-1]}" * bool(parts[-1])
    match kind:
        case "p":
            return f"{parts[0]}({shown[1]}{given})"
        case "f":
            return f"{parts[0]}({shown[1]})"
        case "+" | "-":
            return f"[{shown[0]} {kind} {shown[1]}]"
        case "*":
            return rf"{shown[0]} \cdot {shown[1]}"
        case "/":
            return rf"\frac{{{shown[0]}}}{{{shown[1]}}}"
        case "log":
            return rf"[\ln ({shown[0]})]"
        case "sum":
            return rf"[\sum_{shown[0]} {shown[1]}]" if style["is_discrete"] else rf"[\int {shown[1]} \, d{shown[0]}]"
        case "E":
            drawn = rf"{', '.join(parts[0][2])} \sim " * style["has_tilde"]
            return rf"\mathbb{{E}}_{{{drawn}{shown[0]}}}[{shown[1]}]"
        case "mean":
            return rf"\mathbb{{E}}[{shown[0]}{given}]"
        case "KL":
            return rf"{style['KL']}({shown[0]} \| {shown[1]})"
    return f"H({shown[0]}{given})" if kind == "H" else f"I({shown[0]}; {shown[1]})"


class World:
    """Two joint tables over x, y and z, in which a and b may be independent, or independent given c."""

    def __init__(self, random, order, statement):
        self.random, self.functions = random, {}
        self.tables = {head: self._table(order, statement) for head in "pq"}

    def _table(self, order, statement):
        a, b, c = order
        parents = {"": {a: "", b: a, c: a + b}, "apart": {a: "", b: "", c: a + b}, "given": {c: "", a: c, b: c}}[
            statement
        ]
        rows, table = {}, []
        for point in self.points("xyz", {}):
            chance = 1.0
            for own, others in parents.items():
                row = rows.setdefault((own, *map(point.get, others)), [self.random.uniform(0.1, 1) for _ in VALUES])
                chance *= row[VALUES.index(point[own])] / sum(row)
            table.append((point, chance))
        return table

    def points(self, letters, at):
        return [at | dict(zip(letters, each, strict=True)) for each in itertools.product(VALUES, repeat=len(letters))]

    def chance(self, head, event, given, at):
        def total(letters):
            return sum(chance for point, chance in self.tables[head] if all(point[n] == at[n] for n in letters))

        return total(event + given) / total(given)

    def value(self, formula, at):
        kind, *parts = formula
        match kind:
            case "p":
                return self.chance(*parts, at)
            case "f":
                return self.functions.setdefault((parts[0], *map(at.get, parts[1])), self.random.uniform(0.5, 2))
            case "sum":
                return sum(self.value(parts[1], each) for each in self.points(parts[0], at))
            case "E":
                return sum(self.value(("*", *parts), each) for each in self.points(parts[0][2], at))
            case "mean":
                return self.value(
                    ("E", ("p", "p", "".join(sorted(set("xyz") - set(parts[1]))), parts[1]), parts[0]), at
                )
            case "KL":
                return self.value(("E", parts[0], ("log", ("/", *parts))), at)
            case "H":
                return -self.value(("E", ("p", "p", "".join(parts), ""), ("log", ("p", "p", *parts))), at)
            case "I":
                return self.value(("-", ("H", parts[0], ""), ("H", *parts)), at)
        first, *others = (self.value(part, at) for part in parts)
        if kind == "log":
            return math.log(first)
        return {"+": first + others[0], "-": first - others[0], "*": first * others[0], "/": first / others[0]}[kind]

    def agree(self, left, right):
        points = self.random.sample(self.points("xyz", {}), 4)
        return all(math.isclose(self.value(left, at), self.value(right, at), abs_tol=1e-9) for at in points)


def trials(name):
    """For a law and a mutant of it: the note, whether its step is true, and the verdict."""
    random = Random(name)
    a, b, c = order = random.sample("xyz", 3)
    statement = random.choice(["", "", "apart", "given"])
    words = {
        "": "",
        "apart": f"Let ${a}$ and ${b}$ be independent.",
        "given": f"${a}$ and ${b}$ are independent given ${c}$.",
    }
    style = {"bar": random.choice(["|", r"\mid"]), "KL": random.choice(["D_{KL}", r"\mathrm{KL}"])}
    style |= {flag: random.random() < 0.5 for flag in ("is_discrete", "has_tilde")}
    left, right = random.choice(laws(*order))
    has_capitals = "mean" in str(left)
    opening = "The random variables $X$, $Y$ and $Z$ have some entropy. "
    opening += (
        words[statement]
        .replace(f"${a}$", f"${a.upper()}$")
        .replace(f"${b}$", f"${b.upper()}$")
        .replace(f"${c}$", f"${c.upper()}$")
    )
    for side in filter(is_well_formed, (right, mutated(right, random))):
        note = f"{opening}\n\n$$u = {latex(left, style, has_capitals)} = {latex(side, style, has_capitals)}$$"
        try:
            is_true = World(random, order, statement).agree(left, side)
        except (ValueError, ZeroDivisionError):
            continue
        yield note, is_true, check(note, kind="markdown").steps[-1]


def is_fault(is_true, step):
    return step.reason == "bug" or step.verdict in (("refuted",) if is_true else ("proved", "tested"))


if __name__ == "__main__":
    counts = Counter()
    for number in range(int(sys.argv[1])):
        for note, is_true, step in trials(f"{sys.argv[2]}/{number}"):
            counts[is_true, str(step.verdict)] += 1
            if is_fault(is_true, step) or (sys.argv[3:] and is_true and step.verdict != "proved"):
                print(step.verdict, " ".join(note.split()), step.message)
    print(
        *(f"{'true' if is_true else 'false'} and {verdict}: {n}" for (is_true, verdict), n in sorted(counts.items())),
        sep="\n",
    )
