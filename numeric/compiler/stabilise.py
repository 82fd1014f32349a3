"""Rewrites logarithms, ratios and products of exponentials so that only a result itself can overflow.

Nothing is scaled until a logarithm, a denominator or a product of large numbers asks for it.
"""

from __future__ import annotations

from collections.abc import Sequence
from enum import IntEnum

import sympy as sp

from numeric.compiler.graph import ORDERINGS, SELECTIONS, Graph, Node, Value, factors_of, in_order, merged, terms_of
from numeric.compiler.scaled import Arithmetic, Scaled
from numeric.compiler.signs import Signs

_EXPONENTIALS = ("exp", "cosh", "sinh", "_gamma", "_binomial")
HIGH_POWER = 8


class Growth(IntEnum):
    NONE = 0
    """Moderate for moderate inputs."""
    BOUNDED = 1
    """May be tiny, but does not overflow: a softmax or a Gaussian."""
    POWER = 2
    """A high power or a long product, which is most accurate as written."""
    EXPONENTIAL = 3


def stabilise(graph: Graph, roots: Sequence[Value]) -> list[Value]:
    stabiliser = _Stabiliser(graph)
    for node in in_order(roots):
        stabiliser.visit(node)
    return [stabiliser.plain(root) for root in roots]


class _Stabiliser:
    def __init__(self, graph: Graph) -> None:
        self.graph, self.arithmetic, self._signs = graph, Arithmetic(graph), Signs()
        self._plain: dict[Node, tuple[Value, Growth]] = {}
        self._scaled: dict[tuple[Node, bool], Scaled] = {}

    def visit(self, node: Node) -> tuple[Value, Growth]:
        if node not in self._plain:
            value, growth = self._rewrite(node)
            self._plain[node] = value.named(node.name), growth
        return self._plain[node]

    def plain(self, value: Value) -> Value:
        return self.visit(value.node)[0].at(value)

    def growth(self, value: Value) -> Growth:
        return self.visit(value.node)[1]

    def scaled(self, value: Value, *, strict: bool = True) -> Scaled:
        if not self.growth(value):
            return self.arithmetic.plain(self.plain(value))
        if (value.node, strict) not in self._scaled:
            result = self._scaled[value.node, strict] = self._scale(value.node, strict)
            if value.node.name and list(result.factors.values()) == [1] and result.scale:
                (mantissa,) = result.factors
                if mantissa.node.op in ("sum", "add") and mantissa.node not in self._plain:
                    mantissa.named(f"{value.node.name}_scaled")
        return self._scaled[value.node, strict].at(value)

    def _rewrite(self, node: Node) -> tuple[Value, Growth]:
        graph = self.graph
        if node.op == "mul":
            return self._product(node)
        if ratio := self._cancelled(node):
            return self.plain(ratio), self.growth(ratio)
        if exponent := self._exp_minus_one(node):
            return graph.times(-node.data[0], graph.apply("expm1", self.plain(exponent))), Growth.EXPONENTIAL
        if node.applies("log"):
            return self._logarithm(node.args[0]), Growth.NONE
        if node.applies("sign") and self._is_exponential(node.args[0]):
            return self._sign(node.args[0]), Growth.NONE
        if node.applies(*ORDERINGS, "equal", "not_equal") and all(map(self._is_exponential, node.args)):
            # Both may overflow, or both underflow.
            return graph.apply(node.data, self._sign(graph.minus(*node.args)), graph.zero), Growth.NONE
        value = graph.rebuild(node, [self.plain(arg) for arg in node.args])
        if node.applies("power") and (excess := self._excess(node.args[0])):
            value = graph.apply("_power1p", *map(self.plain, node.args), excess)
        if node.applies("special.erfc") or (node.applies("exp") and _decays(graph, node.args[0])):
            return value, Growth.BOUNDED
        if node.applies(*_EXPONENTIALS):
            return value, Growth.EXPONENTIAL
        growth = max(map(self.growth, node.args), default=Growth.NONE)
        if node.op == "prod" or node.applies("power"):
            return value, max(self.growth(node.args[0]), Growth.POWER)
        linear = node.op in ("times", "add", "sum", *SELECTIONS) or node.applies("where", "abs")
        return value, growth if linear else Growth.NONE

    def _is_exponential(self, value: Value) -> bool:
        """Whether the value is a sum of multiples of exp. Powers and factorials stay plain, to keep their ties."""
        return all(term.node.applies("exp") for term, _ in terms_of(value, lambda node: True))

    def _sign(self, value: Value) -> Value:
        return self.graph.apply("sign", self.arithmetic.mantissa(self.scaled(value)))

    def _excess(self, value: Value) -> Value | None:
        """The u of a moderate 1 + u."""
        terms = _beyond_one(self.graph, value)
        return self.plain(self.graph.add(terms)) if terms and not self.growth(value) else None

    def _logarithm(self, argument: Value) -> Value:
        graph, (number, inner) = self.graph, self.graph.split(argument)
        if inner.node.applies("maximum", "minimum") and number == 1:
            sides = inner.args
            if any(map(self.growth, sides)) and all(self._signs.is_positive(side.node) for side in sides):
                return graph.apply(inner.node.data, *map(self._logarithm, sides))
        if inner.node.applies("special.erfc") and number == sp.S.Half:  # The normal distribution, also near 1.
            return graph.apply("special.log_ndtr", graph.times(-sp.sqrt(2), self.plain(inner.args[0])))
        if terms := _beyond_one(graph, argument):
            rest = graph.add(terms)
            if not self.growth(rest) or (self.growth(rest) == Growth.BOUNDED and all(n > 0 for _, n in terms)):
                return graph.apply("log1p", self.plain(rest))
        return self.arithmetic.log(self.scaled(argument))

    def _product(self, node: Node) -> tuple[Value, Growth]:
        graph, arithmetic, pairs = self.graph, self.arithmetic, node.value.pairs()
        direct = graph.mul((self.plain(factor), power) for factor, power in pairs)
        if (
            node.data == (1, -1)
            and pairs[0][0].node.applies("exp")
            and pairs[1][0] == graph.total(graph.one, pairs[0][0])
        ):
            # e/(1 + e) as 1/(1 + 1/e) needs no further exponential, and has the right limits.
            return graph.mul([(graph.total(graph.one, graph.mul([(self.plain(pairs[0][0]), -1)])), -1)]), Growth.BOUNDED
        growing = [(factor, power) for factor, power in pairs if self.growth(factor)]
        large = [(factor, power) for factor, power in growing if power < 0 or self.growth(factor) > Growth.BOUNDED]
        high = Growth.POWER if max(map(abs, node.data)) > HIGH_POWER else Growth.NONE
        growth = max(high, *map(self.growth, node.args))
        if all(power >= 1 for _, power in large) and (len(growing) < 2 or growth < Growth.EXPONENTIAL):
            return direct, growth
        if len(large) == 1 and large[0][1] == 1 and (terms := self._one_large_term(large[0][0])):
            # Only that term needs a scale, so a share times (1 - exp(u) v) takes one exponential instead of three.
            shares = [pair for pair in growing if pair != large[0]]
            inner = graph.add((graph.mul([*shares, *factors_of(term)]), number) for term, number in terms)
            expanded = graph.mul([(inner, 1), *(pair for pair in pairs if pair not in growing)])
            return self.plain(expanded), self.growth(expanded)
        for chosen in (large, growing):
            product = Scaled()
            for factor, power in pairs:
                if (factor, power) in chosen:
                    product *= arithmetic.power(self.scaled(factor, strict=bool(power < 0)), power)
                else:
                    product *= arithmetic.power(arithmetic.plain(self.plain(factor)), power)
            if bounded := arithmetic.bounded(product):
                # A lone denominator, as in a sigmoid, may overflow: that gives the right limit, zero.
                return direct if len(growing) == 1 else bounded, Growth.BOUNDED
        return arithmetic.value(product), Growth.BOUNDED if _is_guarded_share(graph, growing) else Growth.EXPONENTIAL

    def _one_large_term(self, value: Value) -> list[tuple[Value, sp.Expr]]:
        """The terms of a sum in which just one can overflow, unless the sum has a more accurate form."""
        node = value.node
        if node.op != "add" or self._exp_minus_one(node) or self._cancelled(node):
            return []
        return value.pairs() if sum(self.growth(arg) > Growth.BOUNDED for arg in node.args) == 1 else []

    def _scale(self, node: Node, strict: bool) -> Scaled:
        graph, arithmetic = self.graph, self.arithmetic
        if ratio := self._cancelled(node):
            return self.scaled(ratio, strict=strict)
        if exponent := self._exp_minus_one(node):
            return arithmetic.expm1(self.plain(exponent)) * Scaled(number=-node.data[0])
        if node.applies(*_EXPONENTIALS, "special.erfc"):
            return self._exponential(node.data, *map(self.plain, node.args))
        if node.applies("power"):
            return self._power(self.scaled(node.args[0]), self.plain(node.args[1]), self._excess(node.args[0]))
        if node.op == "mul":
            product = Scaled()
            for factor, power in node.value.pairs():
                base = self.scaled(factor, strict=strict or bool(power < 0))
                high = abs(power) > HIGH_POWER
                product *= self._power(base, graph.constant(power)) if high else arithmetic.power(base, power)
            return product
        parts = [self.scaled(arg, strict=strict) for arg in node.args]
        if node.op == "times":
            return parts[0] * Scaled(number=node.data)
        if node.op == "add":
            return arithmetic.add([part * Scaled(number=n) for part, n in zip(parts, node.data, strict=True)])
        if node.op == "sum":
            return arithmetic.sum(parts[0], node.bound, strict=strict)
        if node.op == "prod":
            sign, logarithm = self._sign_and_logarithm(parts[0])
            scale = arithmetic.exp(graph.reduce("sum", logarithm, node.bound))
            return scale if sign == graph.one else scale * arithmetic.plain(graph.reduce("prod", sign, node.bound))
        if node.op in SELECTIONS:
            rest = [self.plain(arg) for arg in node.args[1:]]
            both = (parts[0].factors, parts[0].scale)
            factors, terms = (merged((graph.rebuild(node, [v, *rest]), n) for v, n in each.items()) for each in both)
            return Scaled(factors, terms, parts[0].number)
        if node.applies("abs"):
            return arithmetic.plain(graph.apply("abs", arithmetic.mantissa(parts[0]))) * Scaled(scale=parts[0].scale)
        condition, branches = self.plain(node.args[0]), parts[1:]
        mantissa = graph.apply("where", condition, *map(arithmetic.mantissa, branches))
        exponent = graph.apply("where", condition, *map(arithmetic.scale, branches))
        return arithmetic.plain(mantissa) * arithmetic.exp(exponent)

    def _exponential(self, function: str, u: Value, *others: Value) -> Scaled:
        graph, arithmetic = self.graph, self.arithmetic
        if function == "exp":
            return arithmetic.exp(u)
        half = Scaled(number=sp.S.Half)
        if function == "cosh":
            return arithmetic.add([arithmetic.exp(u), arithmetic.exp(graph.times(-1, u))]) * half
        if function == "sinh":
            return arithmetic.expm1(graph.times(2, u)) * arithmetic.exp(graph.times(-1, u)) * half
        if function == "special.erfc":
            tail, positive = graph.apply("maximum", u, graph.zero), graph.apply("greater", u, graph.zero)
            mantissa = graph.apply("where", positive, graph.apply("special.erfcx", tail), graph.apply(function, u))
            return arithmetic.plain(mantissa) * arithmetic.exp(graph.times(-1, graph.mul([(tail, 2)])))
        if function == "_binomial":
            return self._binomial(u, *others)
        return arithmetic.plain(graph.apply("_gamma_sign", u)) * arithmetic.exp(graph.apply("special.gammaln", u))

    def _binomial(self, n: Value, k: Value, rest: Value) -> Scaled:
        """A coefficient that can be exact is its own mantissa. The scale of a larger one is written in ln Γ."""
        graph, arithmetic = self.graph, self.arithmetic
        value = graph.apply("_binomial", n, k, rest)
        large = graph.apply("greater", graph.apply("abs", value), graph.constant(2**53))
        whole = graph.apply("equal", k, graph.apply("floor", k))
        flip = graph.apply("logical_and", whole, graph.apply("less", n, graph.zero))
        top = graph.apply("where", flip, graph.times(-1, rest), graph.total(n, graph.one))
        rest = graph.apply("where", flip, graph.times(-1, n), graph.total(rest, graph.one))
        places = [(top, 1), (graph.total(k, graph.one), -1), (rest, -1)]
        scale = ((graph.apply("special.gammaln", graph.apply("where", large, x, graph.one)), n) for x, n in places)
        mantissa = graph.apply("where", large, graph.apply("sign", value), value)
        return arithmetic.plain(mantissa) * Scaled(scale=merged(scale))

    def _power(self, base: Scaled, exponent: Value, excess: Value | None = None) -> Scaled:
        """The excess is that of the base over 1, if it is known apart."""
        sign, logarithm = self._sign_and_logarithm(base)
        if excess:
            near = self.graph.apply("greater", excess, self.graph.constant(-sp.S.Half))
            logarithm = self.graph.apply("where", near, self.graph.apply("log1p", excess), logarithm)
        scale = self.arithmetic.exp(self.graph.product(exponent, logarithm))
        if sign == self.graph.one:
            return scale
        return scale * self.arithmetic.plain(self.graph.apply("power", sign, exponent))

    def _sign_and_logarithm(self, x: Scaled) -> tuple[Value, Value]:
        """A zero has the sign 0 and a finite logarithm, so that 0 ** 0 stays 1."""
        graph, mantissa = self.graph, self.arithmetic.mantissa(x)
        if mantissa.node.op == "constant" and mantissa.node.data.is_positive:
            return graph.one, self.arithmetic.log(x)
        size = graph.apply("where", graph.apply("equal", mantissa, graph.zero), graph.one, graph.apply("abs", mantissa))
        return graph.apply("sign", mantissa), graph.total(graph.apply("log", size), self.arithmetic.scale(x))

    def _exp_minus_one(self, node: Node) -> Value | None:
        """The u of a multiple of exp(u) - 1."""
        if node.op == "add" and len(node.args) == 2 and node.args[0] == self.graph.one and sum(node.data) == 0:
            other = node.args[1]
            return other.args[0] if other.node.applies("exp") else None
        return None

    def _cancelled(self, node: Node) -> Value | None:
        """c + n/d as (c d + n)/d, if that cancels a term of d exactly, as it does for one minus a sigmoid."""
        graph = self.graph
        if node.op != "add" or len(node.args) != 2 or node.args[0] != graph.one or not self.growth(node.args[1]):
            return None
        number, ratio = graph.split(node.args[1])
        factors = dict(ratio.pairs()) if ratio.node.op == "mul" else {}
        for denominator, power in factors.items():
            if power == -1 and denominator.node.op == "add":
                rest = graph.mul(pair for pair in factors.items() if pair[0] != denominator)
                terms = [(term, node.data[0] * coefficient) for term, coefficient in denominator.pairs()]
                terms.append((rest, node.data[1] * number))
                if len(merged(terms)) < len(denominator.node.args):
                    return graph.mul([(graph.add(terms), 1), (denominator, -1)])
        return None


def _beyond_one(graph: Graph, value: Value) -> list[tuple[Value, sp.Expr]]:
    """The terms of u, if the value is 1 + u."""
    number, inner = graph.split(value)
    terms = [(term, number * own) for term, own in inner.pairs()] if inner.node.op == "add" else []
    return terms[1:] if terms[:1] == [(graph.one, 1)] else []


def _is_guarded_share(graph: Graph, pairs: Sequence[tuple[Value, sp.Expr]]) -> bool:
    """Whether these are a term and the guarded sum that it is divided by, as in a softmax over earlier positions."""
    if sorted(power for _, power in pairs) != [-1, 1]:
        return False
    (total, _), (term, _) = sorted(pairs, key=lambda pair: pair[1])
    if total.node.op != "sum" or len(total.node.bound) != 1 or not total.node.args[0].node.applies("where"):
        return False
    (guarded,), (other,) = total.opened()
    _, body, otherwise = guarded.args
    return otherwise == graph.zero and any(body.renamed({other: index}) == term for index in term.indices)


def _decays(graph: Graph, exponent: Value) -> bool:
    """Whether an exponent looks like minus a distance. This decides only how much is scaled, never a value."""

    def distance(node: Node) -> bool:
        if node.op == "mul":
            return any(p > 0 and (p.is_even or distance(arg.node)) for arg, p in zip(node.args, node.data, strict=True))
        return node.applies("abs") or (node.op == "sum" and distance(node.args[0].node))

    number, rest = graph.split(exponent)
    return bool(number.is_negative) and distance(rest.node)
