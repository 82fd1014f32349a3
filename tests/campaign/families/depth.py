"""Gradients of small deep models, by backpropagation as one writes it by hand, and with one slip in one layer."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import mpmath
import sympy as sp

from numeric.terms.binders import apply, guarded, relation
from numeric.terms.nodes import Definition, Partial
from tests.algebra.formulas import N, i, j, x, y
from tests.campaign.claims import law, total
from tests.loops import MEMORY

ZERO, ONE = sp.S.Zero, sp.S.One
_WIDEST = 3
_ACTIVATIONS = (
    *[(lambda a: apply(sp.tanh, a), lambda a: 1 - apply(sp.tanh, a) ** 2)] * 2,
    (lambda a: apply(sp.sin, a), lambda a: apply(sp.cos, a)),
    (lambda a: apply(sp.log, 1 + apply(sp.exp, a)), lambda a: 1 / (1 + apply(sp.exp, -a))),
    (lambda a: apply(sp.Max, a, ZERO), lambda a: guarded(ONE, relation(sp.Gt, a, ZERO))),
)
"""Each function with its slope."""


def _nothing(vector, at):
    return ZERO


def _same(vector, at):
    return vector(at)


def _next(vector, at):
    return guarded(vector(at + 1), relation(sp.Lt, at + 1, N))


def _previous(vector, at):
    return guarded(vector(at - 1), relation(sp.Gt, at, ZERO))


_BYPASSES = (*[(_nothing, _nothing)] * 5, *[(_same, _same)] * 2, (_next, _previous))
"""What a layer adds from its input, and how an error passes back that way."""


class Layer(NamedTuple):
    weights: sp.IndexedBase
    bias: sp.IndexedBase | None
    function: Callable
    slope: Callable
    bypass: Callable
    bypass_back: Callable
    is_transposed: bool = False
    """A slip in the backward pass."""


def _layers(random, count):
    layers = []
    for number in range(count):
        is_shared = layers and random.random() < 0.2
        weights = random.choice(layers).weights if is_shared else sp.IndexedBase(f"W{number}", real=True)
        bias = random.choice([None, sp.IndexedBase(f"b{number}", real=True)])
        layers.append(Layer(weights, bias, *random.choice(_ACTIVATIONS), *random.choice(_BYPASSES)))
    return layers


def _named(name, vector):
    return Definition(name, (j,), vector(j))


def _plain(name, vector):
    return cache(vector)


def _forward(layers, naming):
    """The input and the outputs of the layers, and what each layer applies its function to."""
    outputs, sums = [lambda at: x[at]], []

    def add(number, layer):
        before, index = outputs[-1], sp.Idx(f"i{number}", N)

        def weighted(at):
            return total(layer.weights[at, index] * before(index), index) + (layer.bias[at] if layer.bias else 0)

        sums.append(inner := naming(f"a{number}", weighted))
        outputs.append(naming(f"z{number}", lambda at: layer.function(inner(at)) + layer.bypass(before, at)))

    for number, layer in enumerate(layers):
        add(number, layer)
    return outputs, sums


def _backward(layers, naming, outputs, sums, variable):
    """The terms of the gradient, one for each place where the variable is used."""

    def through(number, layer, error):
        index = sp.Idx(f"k{number}", N)
        delta = naming(f"d{number}", lambda at: error(at) * layer.slope(sums[number](at)))

        def earlier(at):
            weight = layer.weights[at, index] if layer.is_transposed else layer.weights[index, at]
            return total(weight * delta(index), index) + layer.bypass_back(error, at)

        return delta, naming(f"e{number}", earlier)

    terms, error = [], naming("e", lambda at: outputs[-1](at) - y[at])
    for number, layer in reversed(list(enumerate(layers))):
        delta, error = through(number, layer, error)
        if variable.base == layer.weights:
            terms.append(delta(i) * outputs[number](j))
        elif variable.base == layer.bias:
            terms.append(delta(i))
    return terms or [error(i)]


def _slipped(random, layer):
    slips = [
        layer._replace(is_transposed=True),
        layer._replace(slope=lambda a: ONE),
        layer._replace(slope=lambda a: layer.slope(layer.function(a))),
        layer._replace(bypass_back={_nothing: _same, _same: _nothing, _previous: _next}[layer.bypass_back]),
    ]
    return random.choice(slips)


def depth(random):
    naming = random.choice([_named, _named, _plain])
    layers = _layers(random, random.randint(4, 8 if naming is _named else 5))
    early, index = random.choice(layers[:2]), sp.Idx("n", N)
    variable = random.choice([early.weights[i, j]] * 2 + [x[i], (early.bias or x)[i]])
    outputs, sums = _forward(layers, naming)
    loss = total((outputs[-1](index) - y[index]) ** 2, index) / 2
    place = random.randrange(2, len(layers))
    careless = [_slipped(random, layer) if number == place else layer for number, layer in enumerate(layers)]
    terms, wrong = (_backward(each, naming, outputs, sums, variable) for each in (layers, careless))

    def prepare(values, random):
        width = min(values[N], _WIDEST)
        drawn = {N: width, i: values[i] % width, j: values[j] % width, MEMORY: {}}
        for layer in layers:
            pairs = [(row, column) for row in range(width) for column in range(width)]
            drawn[layer.weights] = {pair: mpmath.mpf(random.uniform(-1, 1.5)) for pair in pairs}
            if layer.bias:
                drawn[layer.bias] = {(row,): mpmath.mpf(random.uniform(-1, 1)) for row in range(width)}
        return drawn

    one_use_missed = [sp.Add(*terms[1:])] * (len(terms) > 1)
    sides = Partial(loss, variable), sp.Add(*terms), sp.Add(*wrong), *one_use_missed
    return law(*sides, prepare=prepare, ties=False, thorough=False)
