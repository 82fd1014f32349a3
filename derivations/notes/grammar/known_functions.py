"""The functions that everyone knows by name, with their usual spellings."""

from __future__ import annotations

import re

from derivations.notes.grammar.trees import Name, Op, Tree


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


ENTRYWISE = _names(
    """exp log sin cos tan sinh cosh tanh erf erfc arcsin arccos arctan artanh sign abs sigmoid softplus logit relu sech
    arsinh arcosh sec csc cot sqrt silu gelu elu mish logsigmoid factorial floor ceil binomial mod max min
    clip gamma digamma cdf sg"""
)
ELEMENTARY = _names("exp log sin cos tan sinh cosh tanh max min trace det factorial binomial")
"""Nobody redefines these, so an equation about one is a claim."""
ACTIVATIONS = _names("sigmoid tanh relu softplus silu gelu elu mish softmax")
OF_ARRAYS = _names("trace det diag softmax logsoftmax logsumexp sum mean")
_SPELLINGS = {
    "log": "ln",
    "sign": "sgn",
    "cos": "cosine",
    "artanh": "arctanh atanh tanh^-1",
    "arsinh": "arcsinh asinh sinh^-1",
    "arcosh": "arccosh acosh cosh^-1",
    "arcsin": "sin^-1",
    "arccos": "cos^-1",
    "arctan": "tan^-1",
    "logit": "sigmoid^-1 sigma^-1",
    "sigmoid": "logistic sigm expit invlogit logit^-1",
    "silu": "swish",
    "clip": "clamp",
    "sg": "stopgrad stopgradient detach",
    "trace": "tr",
    "logsumexp": "lse",
    "normal": "n",
}
_NAMES = {name: name for name in (*ENTRYWISE, *OF_ARRAYS, "normal")} | {
    spelling: name for name, spellings in _SPELLINGS.items() for spelling in spellings.split()
}
_LETTERS = {Name("sigma"): "sigmoid", Name("Gamma"): "gamma", Name("Phi"): "cdf", Name("N"): "normal"}
_LETTERS |= {Name("N", "cal"): "normal", Name("sigma", above="-1"): "logit"}


def known_as(name: Name) -> str:
    """The function that a name stands for unless the author defines it; or nothing."""
    if name.font != "word":
        return _LETTERS.get(name, "")
    if name.letter in ("Gamma", "gamma"):  # As a word, it is the distribution.
        return ""
    return _NAMES.get(re.sub(r"[\s_\\-]", "", name.letter).lower() + (f"^{name.above}" if name.above else ""), "")


_LAWS = {
    "normal": "n gaussian norm",
    "bernoulli": "bern ber",
    "binomial": "bin binom",
    "poisson": "poi pois po",
    "exponential": "exp expo expon",
    "uniform": "u unif",
    "gamma": "gam ga",
    "beta": "be",
    "laplace": "lap",
    "student": "st",
    "categorical": "cat",
    "dirichlet": "dir",
}
_LAW_NAMES = {spelling: law for law, spellings in _LAWS.items() for spelling in (law, *spellings.split())}
DIVERGENCE = Name("KL", "word")
"""The name that the grammar gives to the Kullback–Leibler divergence, however it was spelled."""


def law_named(name: Name) -> str:
    """The distribution that a name stands for, after a ∼ or before a bar; or nothing."""
    return "" if name != name.stem or not name.letter[:1].isupper() else _LAW_NAMES.get(name.letter.lower(), "")


def density_in(call: Tree) -> str:
    """The distribution of which this is the density at a point, as Gam(x | a, b) is; or nothing."""
    if call.op is not Op.CALL or call.args[0].args:
        return ""
    name = call.args[0].name
    if known_as(name) == "normal":
        return "normal" * (len(call.args) == 4)
    return law_named(name) if name.font and call.text[:1] in ("|", ";") else ""
