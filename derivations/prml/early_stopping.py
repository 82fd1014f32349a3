"""Stopping gradient descent early shrinks the weights much as weight decay does (exercise 5.25)."""

from sympy import Abs, Eq

from derivations import Derivation, arrays, indices, limit, partial, reals, remainder, sizes, substitute, total

proof = Derivation("early-stopping", "Early stopping")

W, T, tau = sizes("W T tau")
i, k = indices("i k", W)
n, m = indices("n", T, first=0), indices("m", T - 1, first=0)
w, best, H, path, u = arrays(["w", r"w^{\star}", "H", "v", r"u_{j \cdot}"])
E0 = reals("E_0")
rho, eta, lam, epsilon = reals("rho eta_j lambda epsilon", positive=True)

proof.say(r"Near its minimum $\mathbf{w}^{\star}$ the error is quadratic, with Hessian $H$.")
E = proof.define("E", (), E0 + total((w[i] - best[i]) * H[i, k] * (w[k] - best[k]), i, k) / 2, words="The error")
proof.assume(Eq(H[i, k], H[k, i]), "The Hessian is symmetric.")
gradient = proof.differentiate(E, w[i], title="The gradient", expected=total(H[i, k] * (w[k] - best[k]), k))

proof.assume(Eq(path[0, i], 0), r"The weights after $n$ steps are $v_{ni}$. They start from zero.")
descent = proof.assume(
    Eq(path[m + 1, i], path[m, i] - rho * substitute(gradient.right, w[i], path[m, i])),
    r"Each step goes down the gradient, at the rate $\rho$.",
)
proof.assume(Eq(total(u[i] * H[i, k], i), eta * u[k]), r"$\mathbf{u}_j$ is one eigenvector, with eigenvalue $\eta_j$.")
component = proof.define("c", n, total(u[i] * path[n, i], i), words="The component of the weights along it")
target = proof.define(
    r"w_j^{\star}", (), total(u[i] * best[i], i), words="That of the minimum, where $j$ labels the eigenvector"
)

one_step = proof.calculate(component[m + 1]).unfold().use(descent).simplify().conclude("One step")
after_n_steps = proof.induct(
    component[n], one_step, title="After $n$ steps", label="ex5.25", expected=(1 - (1 - rho * eta) ** n) * target
)

stopped = substitute(after_n_steps.right, n, tau)
proof.say(
    r"Now stop after $\tau$ steps, and write $\epsilon = \rho \tau \eta_j$. Where that is small, $c_\tau$ is too."
)
early = (
    proof.calculate(substitute(stopped, eta, epsilon / (rho * tau)))
    .series(epsilon, 3)
    .conclude(
        "Stopping early",
        label="ex5.25",
        expected=(epsilon - (1 - 1 / tau) * epsilon**2 / 2) * target + remainder(epsilon, 3),
    )
)
proof.assume(Abs(1 - rho * eta) < 1, "The steps are small enough.")
late = proof.calculate(limit(stopped, tau)).take_limit().conclude("Stopping late", label="ex5.25", expected=target)

proof.say(r"Weight decay instead adds $\frac{\lambda}{2} \sum_i w_i^2$, and goes to where the gradient is zero.")
w_j = proof.define("w_j", (), total(u[i] * w[i], i), words="The component of these weights")
slope = total(u[i] * partial(E + lam / 2 * total(w[k] ** 2, k), w[i]), i)
decayed = proof.solve(slope, w_j, title="With weight decay", label="ex5.25", expected=eta / (eta + lam) * target)
flat = (
    proof.calculate(decayed.right)
    .series(eta, 2)
    .conclude("Weight decay in a flat direction", label="ex5.25", expected=eta / lam * target + remainder(eta, 2))
)
proof.say(r"""Both methods keep the components with large $\eta_j$, and shrink the others in proportion to $\eta_j$: by
    $\rho \tau \eta_j$ and by $\eta_j / \lambda$. So $1 / (\rho \tau)$ plays the part of $\lambda$.""")

if __name__ == "__main__":
    proof.show()
