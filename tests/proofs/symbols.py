"""The small vocabulary that the tests of the script interface share."""

from derivations import arrays, indices, reals, sizes, unknown

N, M = sizes("N M")
i, j = indices("i j", N)
k = indices("k", M)
x, w, A = arrays("x w A")
a, b, u, t, xi = reals("a b u t xi")
lam = reals("lambda", positive=True)
h = unknown("h", u)
