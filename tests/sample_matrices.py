"""The matrices that the tests share."""

import sympy as sp

n, m = sp.symbols("n m", integer=True, positive=True)
lam, t = sp.symbols("lambda t", real=True)
beta = sp.Symbol("beta", positive=True)
A, B, P, S = (sp.MatrixSymbol(name, n, n) for name in "ABPS")
C, R = (sp.MatrixSymbol(name, m, m) for name in "CR")
X, V = (sp.MatrixSymbol(name, m, n) for name in "XV")
U = sp.MatrixSymbol("U", n, m)
w, u, v, x, b = (sp.MatrixSymbol(name, n, 1) for name in "wuvxb")
y = sp.MatrixSymbol("y", m, 1)

# The constructors, since SymPy's operators would do some of the work under test.
inv, det, tr, times = sp.Inverse, sp.Determinant, sp.Trace, sp.MatMul
In, Im = sp.Identity(n), sp.Identity(m)
GRAM = X.T * X + lam * In
RIDGE = (X * w - y).T * (X * w - y) + lam * w.T * w
