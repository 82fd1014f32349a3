"""Every LaTeX command that may reach our output from a name or from prose, with its Unicode form.

None of them defines anything, reads a file or leaves math mode, and all are known to amsmath, MathJax and KaTeX.
"""

from __future__ import annotations


def _table(text: str) -> dict[str, str]:
    words = text.split()
    return {"\\" + name: character for name, character in zip(words[::2], words[1::2], strict=True)}


GREEK = _table(
    """alpha α beta β gamma γ delta δ epsilon ϵ varepsilon ε zeta ζ eta η theta θ vartheta ϑ iota ι kappa κ lambda λ
    mu μ nu ν xi ξ pi π varpi ϖ rho ρ varrho ϱ sigma σ varsigma ς tau τ upsilon υ phi ϕ varphi φ chi χ psi ψ omega ω
    Gamma Γ Delta Δ Theta Θ Lambda Λ Xi Ξ Pi Π Sigma Σ Upsilon Υ Phi Φ Psi Ψ Omega Ω ell ℓ"""
)
QUESTIONED = r"\overset{?}{=}"
RELATIONS = {"=": "=", "<": "<", ">": ">", ":": ":", QUESTIONED: "≟"} | _table(
    """leq ≤ geq ≥ neq ≠ le ≤ ge ≥ ne ≠ ll ≪ gg ≫ approx ≈ simeq ≃ sim ∼ equiv ≡ propto ∝ in ∈ notin ∉ subset ⊂
    subseteq ⊆ mid | parallel ∥ perp ⊥ rightarrow → to → leftarrow ← mapsto ↦ Rightarrow ⇒ Leftrightarrow ⇔"""
)
OPERATIONS = {"+": "+", "-": "−"} | _table(
    "pm ± mp ∓ times × cdot · ast * star ⋆ circ ∘ odot ⊙ oslash ⊘ otimes ⊗ oplus ⊕ cup ∪ cap ∩ land ∧ lor ∨ bmod mod"
)
LARGE = _table("sum ∑ prod ∏ int ∫")
WORDS = {
    "\\" + word: word
    for word in "exp ln log sin cos tan sinh cosh tanh arcsin arccos arctan max min arg det lim sup inf Pr".split()  # noqa: SIM905
}
SPACES = {"\\,": " ", "\\;": " ", "\\ ": " ", "\\!": "", "\\quad": "  ", "\\qquad": "    "}
_OTHERS = _table(
    r"""partial ∂ nabla ∇ infty ∞ top ⊤ prime ′ dagger † ldots … dots … cdots ⋯ forall ∀ exists ∃ lnot ¬ emptyset ∅
    langle ⟨ rangle ⟩ lfloor ⌊ rfloor ⌋ lceil ⌈ rceil ⌉ | ‖ { { } } _ _ # # $ $ % % & & backslash \ """
)
SYMBOLS = GREEK | RELATIONS | OPERATIONS | LARGE | WORDS | SPACES | _OTHERS

BRACKETS = {
    "(": ")",
    "[": "]",
    r"\{": r"\}",
    r"\langle": r"\rangle",
    r"\lfloor": r"\rfloor",
    r"\lceil": r"\rceil",
}
SYNONYMS = {
    "*": r"\ast",
    "~": "\\ ",
    r"\bm": r"\boldsymbol",
    r"\tfrac": r"\frac",
    r"\dfrac": r"\frac",
    r"\vert": "|",
    r"\lvert": "|",
    r"\rvert": "|",
    r"\Vert": r"\|",
    r"\lVert": r"\|",
    r"\rVert": r"\|",
    r"\lbrace": r"\{",
    r"\rbrace": r"\}",
    r"\textrm": r"\text",
    r"\intercal": r"\top",
}

# Each accent with its combining character, and each font with the words that name its letters in Unicode.
ACCENTS = _table(
    "tilde \u0303 widetilde \u0303 hat \u0302 widehat \u0302 bar \u0304 overline \u0304 dot \u0307 ddot \u0308 "
    "check \u030c vec \u20d7"
)
FONTS = {
    r"\mathbf": "BOLD",
    r"\boldsymbol": "BOLD",
    r"\mathcal": "SCRIPT",
    r"\mathbb": "DOUBLE-STRUCK",
    r"\mathrm": "",
    r"\mathit": "",
    r"\mathsf": "",
    r"\operatorname": "",
}
ARITY = dict.fromkeys([*ACCENTS, *FONTS, r"\sqrt"], 1) | {r"\frac": 2, r"\binom": 2}

# The command for a character typed directly. Where two commands draw one character, the first listed is taken.
TYPED = {character: command for command, character in reversed(SYMBOLS.items()) if not character.isascii()} | {
    "\N{MICRO SIGN}": r"\mu",
    "\N{OHM SIGN}": r"\Omega",
}
