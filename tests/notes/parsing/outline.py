"""Trees as short text, so that a test can state a whole tree on one line."""

from derivations.notes import syntax as s


def row(nodes):
    return " ".join(map(node, nodes))


def scripts(each):
    return (f"_({row(each.below)})" if each.below else "") + (f"^({row(each.above)})" if each.above else "")


def node(each):
    # Exact types, so that none of the reader's own subclasses can pass for a node of the tree.
    return {
        s.Letter: lambda: ".".join(filter(None, [each.name, each.font, *each.accents])),
        s.Word: lambda: f'"{each.text}"',
        s.Number: lambda: each.text + (f".{each.font}" if each.font else ""),
        s.Mark: lambda: each.text,
        s.Bracket: lambda: f"{each.opening}‹{row(each.row)}›",
        s.Fraction: lambda: f"frac({row(each.top)}; {row(each.bottom)})",
        s.Binomial: lambda: f"binom({row(each.top)}; {row(each.bottom)})",
        s.Root: lambda: f"root{row(each.degree)}({row(each.row)})",
        s.Accented: lambda: f"{each.accent}({row(each.row)})",
        s.Scripted: lambda: node(each.base) + "'" * each.primes + scripts(each),
        s.Big: lambda: each.name.upper() + scripts(each),
        s.Table: lambda: f"{each.kind}({' // '.join(' & '.join(map(row, line)) for line in each.rows)})",
        s.Unreadable: lambda: "?",
    }[type(each)]()


def statement(each):
    parts = [f"{each.lead}:" if each.lead else "", row(each.sides[0])]
    for relation, side in zip(each.relations, each.sides[1:], strict=True):
        parts += [f"«{relation.text}»", row(side)]
    return " ".join(filter(None, [*parts, *(f"# {row(remark)}" for remark in each.remarks)]))


def outline(statements):
    return " ;; ".join(map(statement, statements))


def formulas(blocks):
    return [outline(block.statements) for block in blocks if isinstance(block, s.Formula)]
