"""Changes to one part of a formula, by means that share no logic with the prover."""

from contextlib import suppress

import sympy as sp

from numeric.terms.binders import bound, free, is_leaf, peel, rebuild
from numeric.terms.nodes import Expectation, Node, Use


class NotHere(Exception):
    """The change does not apply to this part."""


def require(holds):
    if not holds:
        raise NotHere


def put(expr, index, new):
    """Substitution of the simplest kind, which gives up wherever something might be captured."""
    if expr == index:
        return new
    if index not in free(expr):
        return expr
    require(not (isinstance(expr, Use) and index in free(expr.definition)))
    require(not (isinstance(expr, sp.Sum | sp.Product) and (free(new) | {index}) & set(bound(expr))))
    return rebuild(expr, [put(arg, index, new) for arg in expr.args])


def opened(expr, kinds=(sp.Sum, sp.Product)):
    require(isinstance(expr, kinds))
    body, (index, lower, upper) = peel(expr)
    return type(expr), body, index, lower, upper


def places(expr, path=()):
    """The paths to all the parts that are values, and not subscripts, limits or conditions."""
    if isinstance(expr, sp.Expr):
        yield path
    if isinstance(expr, sp.Sum | sp.Product | sp.functions.elementary.piecewise.ExprCondPair | sp.Pow | Expectation):
        yield from places(expr.args[0], (*path, 0))
    elif not is_leaf(expr) and not isinstance(expr, sp.Indexed | sp.KroneckerDelta | Node):
        for position, arg in enumerate(expr.args):
            yield from places(arg, (*path, position))


def changed_at(expr, path, change, random):
    if not path:
        return change(expr, random)
    args = list(expr.args)
    args[path[0]] = changed_at(args[path[0]], path[1:], change, random)
    return rebuild(expr, args)


def changed(expr, changes, random):
    """The expression after one of the changes, somewhere; or as it was, if none applies."""
    paths = list(places(expr))
    for change in random.sample(changes, len(changes)):
        for path in random.sample(paths, len(paths)):
            with suppress(NotHere):
                result = changed_at(expr, path, change, random)
                if result != expr and not result.has(sp.zoo, sp.nan, sp.I):
                    return result
    return expr
