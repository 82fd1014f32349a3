"""Recurrences with their closed forms and derivatives, backpropagation through time, and infinite series."""

import mpmath
import sympy as sp

from derivations import diff
from derivations.notation import recurrence, series
from numeric.terms.binders import apply, guarded, reduction, relation
from numeric.terms.nodes import Partial
from tests.algebra.formulas import A, M, N, k, m, p, u, v, x, y
from tests.campaign.claims import law, total
from tests.loops import Lazy

t, s = sp.Idx("t", (1, N)), sp.Idx("s")
S, R = sp.IndexedBase("S", real=True), sp.IndexedBase("R", real=True)
n = sp.Symbol("n", integer=True)


def _sum(body, lower, upper, kind=sp.Sum):
    return reduction(kind, body, (s, lower, upper))


def _drive(random):
    a, b = random.choices([x, y, p], k=2)
    forms = [lambda at: a[at], lambda at: v * a[at], lambda at: a[at] * b[at - 1], lambda at: at * a[at], lambda _: v]
    return random.choice([*forms, lambda at: apply(sp.tanh, a[at]), lambda at: a[at] / p[at]])


def _rate(random):
    return random.choice([u, u, 1 - u, u * v, -u, u**2, sp.Integer(2), sp.Rational(-1, 2), sp.S.One, x[0]])


def _linear(random):
    a, b, start, now = _rate(random), _drive(random), random.choice([0, v, y[0]]), random.choice([N, M, N + 1, t])
    value = recurrence({S[t]: a * S[t - 1] + b(t)}, start={S[0]: start})[now]
    forward, first = _sum(a ** (now - s) * b(s), 1, now), a**now * start
    right = first + random.choice([forward, _sum(a**s * b(now - s), 0, now - 1)])
    wrong = [_sum(a ** (s - 1) * b(s), 1, now), _sum(a ** (now - s) * b(s), 0, now), a * forward]
    wrong += [_sum(a ** (now - s) * b(s), 1, now - 1), forward + guarded(v, relation(sp.Eq, now, random.randint(1, 5)))]
    return law(value, right, *(first + each for each in wrong), a ** (now - 1) * start + forward)


def _backward(random):
    a, b, end = _rate(random), _drive(random), random.choice([0, v])
    value = recurrence({S[t]: a * S[t + 1] + b(t)}, start={S[N + 1]: end})[t]
    last = a ** (N + 1 - t) * end
    rights = [_sum(a ** (s - t) * b(s), t, N), _sum(a**s * b(s), t, N), _sum(a ** (s - t) * b(s), t + 1, N)]
    return law(value, *(last + each for each in rights))


def _varying(random):
    """A rate that changes with time, and may be zero or have a pole at one time."""
    pole = random.randint(1, 3)
    rate, start = random.choice([lambda at: y[at], lambda at: at - pole, lambda at: u * at]), random.choice([1, v])
    value = recurrence({S[t]: rate(t) * S[t - 1]}, start={S[0]: start})[N]
    mean = recurrence({S[t]: S[t - 1] + (x[t] - S[t - 1]) / t}, start={S[0]: start})[N]
    broken = recurrence(
        {S[t]: (t - pole - 1) * S[t - 1] * guarded(1 / (t - pole), relation(sp.Ne, t, pole))}, start={S[0]: pole}
    )
    products = (start * _sum(rate(s), *ends, kind=sp.Product) for ends in ((1, N), (0, N), (2, N), (1, N - 1)))
    means = _sum(x[s], 1, N) / N, _sum(x[s], 1, N) / (N + 1), (start + _sum(x[s], 1, N)) / N
    steps = (
        broken[N + 1],
        (N - pole) * broken[N] * guarded(1 / (N + 1 - pole), relation(sp.Ne, N + 1, pole)),
        pole / (pole - N),
    )
    return random.choice([law(value, *products), law(mean, *means), law(*steps)])


def _second_order(random):
    (a, b), (c, d) = random.sample([u, v, 2, -1, 3], 2), random.choices([1, 2, x[0], y[0]], k=2)

    def closed(at):
        return c * sp.Pow(a, at) + d * sp.Pow(b, at)

    starts = {S[0]: closed(1), S[-1]: closed(0)}
    value = recurrence({S[t]: (a + b) * S[t - 1] - a * b * S[t - 2]}, start=starts)[N]
    pair = recurrence({S[t]: a * S[t - 1] + R[t], R[t]: b * R[t - 1]}, start={S[0]: 0, R[0]: c})
    # Each of the last two slips meets the step, and one of the two starts.
    single = law(value, closed(N + 1), closed(N), closed(1) * sp.Pow(a, N), closed(0) * sp.Pow(a, N + 1))
    return random.choice([single, law(pair[1][N], c * sp.Pow(b, N), c * sp.Pow(a, N), c * sp.Pow(b, N - 1))])


def _slopes(random):
    b, function = _drive(random), random.choice([sp.tanh, sp.sin])
    linear = recurrence({S[t]: u * S[t - 1] + b(t)}, start={S[0]: y[0]})
    bent = recurrence({S[t]: apply(function, u * S[t - 1] + b(t))}, start={S[0]: random.choice([u, y[0]])})
    inside = u * bent[N - 1] + b(N)
    slope = 1 - bent[N] ** 2 if function is sp.tanh else apply(sp.cos, inside)
    sums = [(N - s, s - 1), (N - s, s), (s - 1, s - 1), (N - s + 1, s - 1)]
    earlier = Partial(bent[N - 1], u)
    return random.choice(
        [
            law(Partial(linear[N], u), *(_sum(u**power * linear[at], 1, N) for power, at in sums)),
            law(Partial(bent[N], u), *(slope * (bent[N - 1] + c * earlier) for c in (u, 0, 1))),
            law(bent[N], apply(function, inside), inside, apply(function, u * bent[N] + b(N))),
        ]
    )


def recurrences(random):
    return random.choice([_linear, _linear, _linear, _backward, _varying, _second_order, _slopes, _slopes])(random)


def through_time(random):
    """A small network, and its gradient as it is derived or by errors that are written by hand."""
    drive, leak = _drive(random), random.choice([0, 0, v])
    inside = total(A[k, m] * S[t - 1, m], m) + u * drive(t)
    h = recurrence({S[t, k]: apply(sp.tanh, inside) + leak * S[t - 1, k]}, start={S[0, k]: y[k]})
    loss = total(p[t] * h[t, k] ** 2, t, k) / 2

    def slope(at, unit):
        return 1 - (h[at, unit] - leak * h[at - 1, unit]) ** 2

    def gradient(weight=A[m, k], later=t + 1, kept=leak):
        ahead = total(weight * slope(later, m) * R[t + 1, m], m) + kept * R[t + 1, k]
        error = recurrence({R[t, k]: p[t] * h[t, k] + guarded(ahead, relation(sp.Lt, t, N))}, start={R[N + 1, k]: 0})
        return total(error[t, k] * slope(t, k) * drive(t), t, k)

    wrong = gradient(weight=A[k, m]), gradient(later=t), gradient(kept=leak + 1)
    return law(Partial(loss, u), random.choice([gradient(), *[diff(loss, u)] * 3]), *wrong, thorough=False)


def _endless(values, random):
    """A ratio of at most a half, and sequences that repeat for ever."""

    def repeating(array):
        return Lazy(lambda place: array[place[0] % 11,])

    return {u: values[u] / mpmath.mpf(4), x: repeating(values[x]), y: repeating(values[y])}


def infinite_sums(random):
    r, first = random.choice([u, u, -u, u**2, u / 2, sp.Rational(1, 3)]), random.choice([0, 0, 1, 2, N])
    c, z, lead = random.choice([1, v, x[0]]), random.choice([v, -v, u]), random.choice([0, 1, M])
    power, a = sp.exp(z), random.choice([lambda at: x[at], lambda at: x[at] * y[at], lambda at: x[at] - v * y[at + 1]])

    def tail(at):
        return series(r**n * a(at + n), n)

    laws = [
        (series(c * r**n, n, first), *(c * r**e / d for e, d in ((first, 1 - r), (first + 1, 1 - r), (first, 1 + r)))),
        (series(n * r ** (n - 1), n, 1), 1 / (1 - r) ** 2, r / (1 - r) ** 2, 1 / (1 - r**2)),
        (series(n**2 * c * r**n, n), c * r * (1 + r) / (1 - r) ** 3, c * r / (1 - r) ** 3, 2 * c * r**2 / (1 - r) ** 3),
        (series(z**n / sp.factorial(n), n, 1), power - 1, power, power - 1 - z),
        (series(n * (n + lead) * z**n / sp.factorial(n), n), *((z**2 + e * z) * power for e in (lead + 1, lead))),
        (Partial(series(c * u**n, n, 1), u), *(series(c * n * u ** (n + e), n, 1) for e in (-1, 0))),
        (tail(lead), *(a(lead) + w * tail(lead + e) for w, e in ((r, 1), (1, 1), (r, 0), (r, 2)))),
        (tail(lead), *(_sum(r**s * a(lead + s), 0, N - 1) + r**e * tail(lead + N) for e in (N, N - 1, N + 1))),
        (series(r**n * a(n), n, first), *(r**e * tail(first) for e in (first, first + 1, 0))),
        (
            series(r**n * (x[n] + c * y[n]), n),
            *(series(r**n * x[n], n) + c * series(r**n * y[n], n, e) for e in (0, 1)),
        ),
    ]
    return law(*random.choice(laws), prepare=_endless, given=(u > -1, u < 1) * random.randint(0, 1))
