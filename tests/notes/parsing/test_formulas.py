"""One formula: its nodes, and how it splits into statements."""

import pytest

from derivations.notes.parsing.documents import read_formula
from derivations.notes.syntax import Unreadable
from tests.notes.parsing.outline import outline


def cases(table):
    return pytest.mark.parametrize(("latex", "expected"), [line.split("  ⟶  ") for line in table.strip().split("\n")])


@cases(r"""
\frac12 + \frac1{x} + x^23 + {a \over b}  ⟶  frac(1; 2) + frac(1; x) + x^(2) 3 + frac(a; b)
\sigma^2_j {x_i}^2 {a+b}^2 {x^2}^3  ⟶  sigma_(j)^(2) x_(i)^(2) ‹a + b›^(2) x^(2)^(3)
w_{ij} - w_{ji}  ⟶  w_(i j) - w_(j i)
h' f^{\prime\prime} x'^2 x_i' w^{'}  ⟶  h' f'' x'^(2) x'_(i) w'
\pdv{f}{x} \pdv[2]{f}{x}  ⟶  frac(partial f; partial x) frac(partial^(2) f; partial x^(2))
\pdv{f}{x}{y} \dv{t}(a)  ⟶  frac(partial^(2) f; partial x partial y) frac(d.roman; d.roman t) (‹a›
\qty(a) \qty{b} \abs{x} \norm{y}^2 \dd{x} \grad \vb{w}  ⟶  (‹a› {‹b› |‹x› ||‹y›^(2) d.roman x nabla w.bold
\eval{f}_{x=0} + {\frac{a}{b}|}_{x=0}  ⟶  ‹f› |_(x = 0) + frac(a; b) |_(x = 0)
{\bf x} {\rm d}x \bm\mu \mathbf{x_i} \mbox{tr} \mathbb 1  ⟶  x.bold d.roman x mu.bold x.bold_(i) "tr" 1.bb
\tilde{w_j} \hat\mathbf{w} \overline{x^2} \bar{ab}  ⟶  w.tilde_(j) w.bold.hat bar(x^(2)) bar(a b)
\underbrace{a+b}_{c} \overset{\text{def}}{=} \cancel{x} \stackrel{(a)}{=} y  ⟶  a + b «:=» x «=» y
|a||b| + ||x||^2 + ||a|-|b|| + \|\cdot\|_2  ⟶  |‹a› |‹b› + ||‹x›^(2) + |‹|‹a› - |‹b›› + ||‹cdot›_(2)
KL(p||q) p(x|y) p(x \mid |y|)  ⟶  "KL" (‹p || q› p (‹x | y› p (‹x | |‹y››
\left\{y\right(x)-t{\}}^2 {\sum }_{i=1}^D  ⟶  {‹y (‹x› - t›^(2) SUM_(i = 1)^(D)
ylogy + exp(x) + w_{ln} + x_{max} + by  ⟶  y "log" y + "exp" (‹x› + w_(l n) + x_("max") + b y
\exp{a+b} + \ln{x}  ⟶  "exp" ‹a + b› + "ln" x
\arg\max_w \underset{v}{\operatorname{arg\,min}} \iint  ⟶  ARGMAX_(w) ARGMIN_(v) INT INT
\sum\limits_{\substack{i=1 \\ i \ne j}}^{}  ⟶  SUM_(i = 1 , i != j)
\sqrt[3]{x} + 1\,000 + 0{,}25 + 2\,3 + \binom nk  ⟶  root3(x) + 1000 + 0.25 + 2 3 + binom(n; k)
\begin{cases} 1, & \text{if } x = 0 \\ 0 & else. \end{cases}  ⟶  cases(1 & "if" x = 0 // 0 & "else")
f = \left\{\begin{array}{ll} 1 & x = 0 \end{array}\right.  ⟶  f «=» cases(1 & x = 0)
\begin{bmatrix} a & b \end{bmatrix} (\begin{array}{c} a \\ b \end{array})  ⟶  [‹matrix(a & b)› (‹matrix(a // b)›
\color{red}{a} = \textcolor{blue}{b} \tag*{1} \label{x} \boxed{= c}.  ⟶  a «=» b «=» c
n!=m, i != j  ⟶  n ! «=» m ;; i «!=» j
""")
def test_nodes(latex, expected):
    assert outline(read_formula(latex)) == expected


@cases(r"""
a &= b \\ &\quad + c \\ &\quad \times d \\ =& e  ⟶  a «=» b + c times d «=» e
a &= b + \\ & c = \\ & d  ⟶  a «=» b + c «=» d
a = b + \\ + c = \\ = d  ⟶  a «=» b + c «=» d
a &= b \\ -c &= d  ⟶  a «=» b ;; - c «=» d
a &= b \\ &\quad - c = d  ⟶  a «=» b - c «=» d
a &= \left(b \right. \\ &\left. + c\right) = d  ⟶  a «=» (‹b + c› «=» d
a &= b & c &= d \\ &= e & &= f  ⟶  a «=» b «=» e ;; c «=» d «=» f
& a \\ =& b \\ & c \\ =& d  ⟶  a «=» b ;; c «=» d
a &= b && \text{by (3)} \\ &= c && (x > 0)  ⟶  a «=» b «=» c # "by (3)" # (‹x > 0›
a &= b && \text{since } x = 1 \\ &= c  ⟶  a «=» b «=» c ;; since: x «=» 1
a &= b \quad \because x = 1 \\ &= c  ⟶  a «=» b «=» c ;; because: x «=» 1
a &= b \\ &\Rightarrow c = d \\ &= e  ⟶  a «=» b ;; implies: c «=» d «=» e
x_i = 0, \quad i = 1, \dots, N  ⟶  x_(i) «=» 0 ;; i «=» 1 , dots , N
x = 0 \quad \forall i \in S  ⟶  x «=» 0 # forall i in S
x = 0 \; (i \neq j)  ⟶  x «=» 0 # (‹i != j›
a = b \text{ where } c = d \text{ and } e = f  ⟶  a «=» b ;; where: c «=» d ;; and: e «=» f
a = b \\ so we get \\ c = d  ⟶  a «=» b ;; so we get: c «=» d
a = b \\ отсюда следует \\ c = d  ⟶  a «=» b ;; отсюда следует: c «=» d
a = b となるので \\ c = d  ⟶  a «=» b # "となるので" ;; c «=» d
a = b \quad \text{donde} \quad c = d  ⟶  a «=» b ;; donde: c «=» d
a = b + \text{terms without } x  ⟶  a «=» b + "terms without" x
\text{test error} = 2 \text{Leaky ReLU}(z)  ⟶  "test error" «=» 2 "Leaky ReLU" (‹z›
x, y \in \mathbb R, a = 1, b, c > 0  ⟶  x , y «in» R.bb ;; a «=» 1 ;; b , c «>» 0
a = b \cdots (1)  ⟶  a «=» b # (‹1›
a &= b \\ &\vdots \\ c &= d \\ &\vdotswithin{=} \\ &= e  ⟶  a «=» b # dots ;; c «=» d «=» e # dots
a &= b \\ &\cdots \\ &+ c  ⟶  a «=» b dots + c
a = b \quad s.t. \quad c = d  ⟶  a «=» b ;; s.t.: c «=» d
= a  ⟶  «=» a
\left\{\begin{aligned} a &= b \\ c &= d \end{aligned}\right.  ⟶  a «=» b ;; c «=» d
\begin{eqnarray} \lefteqn{a} \\ &=& b \\ && + c \\ && (d) \end{eqnarray}  ⟶  a «=» b + c (‹d›
\begin{multline} a = b \\ - c = d \end{multline}  ⟶  a «=» b - c «=» d
\begin{alignat}{2} a &= b \\[2pt] [c] &= d \end{alignat}  ⟶  a «=» b ;; [‹c› «=» d
""")
def test_statements(latex, expected):
    assert outline(read_formula(latex)) == expected


@cases(r"""
a &= (b \\ &= c) \\ &= d  ⟶  a «=» ? b «=» c ? «=» d
\frac{a}{b = c  ⟶  frac(a; ?) b «=» c
a = \foo{b} = c} = d  ⟶  a «=» ? ‹b› «=» c ? «=» d
a^ = b  ⟶  a^(?) «=» b
\def\a{\a} x = \a = y  ⟶  x «=» ? «=» y
\def\a#1{\a{#1#1}} x = \a{1} = y  ⟶  x «=» ? «=» y
\def\a{\setbox0=\hbox{}} x = \a = y  ⟶  x «=» ? «=» y
""")
def test_a_bad_side_loses_no_other(latex, expected):
    assert outline(read_formula(latex)) == expected


@cases(r"""
\newcommand{\p}[2][x]{#1^{#2}} \p{2} + \p[y]3  ⟶  x^(2) + y^(3)
\newcommand\a{x} \providecommand\a{y} \a \renewcommand*{\a}{z} \a  ⟶  x z
\def\p(#1|#2){#2-#1} \p(a+b|c)  ⟶  c - a + b
\let\old\phi \def\phi{\old_0} \phi  ⟶  phi_(0)
\DeclareMathOperator*{\best}{arg\,max} \DeclareMathOperator{\Var}{Var} \best_x \Var  ⟶  ARGMAX_(x) "Var"
\DeclarePairedDelimiter\size{\lvert}{\rvert} \size*{a} \size[\big]{b}  ⟶  |‹a› |‹b›
\newcommand{\abs}[1]{(#1)} \abs{x}  ⟶  (‹x›
\def\f#1{\ifx#1*a\else b\fi} \f* \f.  ⟶  a b
\NewDocumentCommand\f{s O{1} m}{\IfBooleanT{#1}{-}#3^#2} \f{a} \f*[2]b  ⟶  a^(1) - b^(2)
\NewDocumentCommand{\f}{o +m}{\IfNoValueTF{#1}{#2}{#2_#1}} \f{a} \f[i]{b}  ⟶  a b_(i)
\DeclareDocumentCommand\f{e{_} r() g}{#2 \IfValueT{#1}{+#1} \IfValueT{#3}{-#3}} \f_i(a) \f(b){c}  ⟶  a + i b - c
\NewDocumentCommand\f{v}{#1} \f{a}  ⟶  ? ‹a›
\DeclarePairedDelimiterX\f[2]{(}{)}{#1 \delimsize\| #2} \f*{p}{q}  ⟶  (‹p || q›
\DeclarePairedDelimiterXPP\f[1]{g}{[}{]}{_2}{#1} \f{p}  ⟶  g [‹p›_(2)
\let\f{} a \f  ⟶  a
\let\div\relax a \div b  ⟶  a / b
\def\small{\@setfontsize\small} \def\left{\bgroup} \small \left( a \right)  ⟶  (‹a›
\newenvironment{round}{(}{)} \begin{round} a \end{round}  ⟶  (‹a›
""")
def test_macros(latex, expected):
    assert outline(read_formula(latex)) == expected


@cases(r"""
\E[X] \E_q{X + Y} \E{X} Y  ⟶  \mathbb E[X] \mathbb E_q{X + Y} \mathbb E[X] Y
\Var{X} \Cov{X}{Y} \KL{p}{q}  ⟶  \text{Var}(X) \text{Cov}(X, Y) \text{KL}(p \| q)
\N(0, 1) \N\left(x\right) \N \R^n  ⟶  \mathcal N(0, 1) \mathcal N(x) \mathbb N \mathbb R^n
\mW^\T \vx + \vb - \bA^{-\T} \btheta  ⟶  \bm W^\top \bm x + \bm b - \bm A^{-\top} \bm\theta
\cL \eps \beta \norm[\big]{x} \abs y \inner{a}{b}  ⟶  \mathcal L \epsilon β \|x\| |y| \langle a, b \rangle
\softmax(z) \diag{a + b} \pd{f}{x}  ⟶  \text{softmax}(z) \text{diag}(a + b) \frac{\partial f}{\partial x}
\E{\bf x} y \norm{\bf x} y  ⟶  \mathbb E[\mathbf x] y \|\mathbf x\| y
\def\E{e} \E  ⟶  e
""")
def test_usual_macros(latex, expected):
    assert read_formula(latex) == read_formula(expected)


@pytest.mark.parametrize(
    "latex",
    [
        r"\E{q}{f}",
        r"\E{q}[f]",
        r"\E[q]{f}",
        r"\norm[1]{x}",
        r"\norm{x}{1}",
        r"\KL{p}{q}{r}",
        r"A\T",
        r"\bb{R}",
        r"\vb\mu",
        r"\bR",
        r"\dd{f}{x}",
    ],
)
def test_a_use_on_which_authors_differ_stays_unknown(latex):
    (statement,) = read_formula(latex)
    (reason,) = [node.reason for node in statement.sides[0] if isinstance(node, Unreadable)]
    assert reason.split()[2] in latex


@cases(r"""
\foo{a + b}{c} d  ⟶  ? ‹a + b› ‹c› d
\foo_i^2{a + b} - \foo[n]{c} - \foo*{d}  ⟶  ?_(i)^(2) ‹a + b› - ? [‹n› ‹c› - ? ‹*› ‹d›
{\foo + a}^2  ⟶  ‹? + a›^(2)
\foo{a &= b \\ &= c}  ⟶  ? a «=» b «=» c
\overset{a}{b} + \begin{foo} c \end{foo}  ⟶  ? ‹a› ‹b› + ? ‹matrix(c)›
""")
def test_what_is_unknown_keeps_its_parts(latex, expected):
    assert outline(read_formula(latex)) == expected


@cases(r"""
a \overset{d}{=} b =^{+c} c \stackrel?= d \xlongequal{def} e  ⟶  a «eqdist» b «eqconst» c «eqquery» d «:=» e
a \overset{x = 0}{=} b \underset{\text{iid}}{=} c  ⟶  a «=» b «=» c # x = 0 # "iid"
a \cancel{=} b  ⟶  a «!=» b
\frac{\cancel{6}^3}{\cancel{2} x}  ⟶  frac(? ‹6›^(3); 2 x)
c = \underbrace{a + b}_{= 0} + \cancelto{1}{d}  ⟶  where: a + b «=» 0 ;; where: d «to» 1 ;; c «=» a + b + d
= \overbrace{a}^{\ge 0}  ⟶  «=» a ;; where: a «>=» 0
\underset{n}{\underbrace{a}} + \underset{= 0}{b}  ⟶  where: b «=» 0 ;; a + b
\Box u = 0 \quad \square  ⟶  ? u «=» 0
{e^x}' + \dot{x^2} + B {}^t A + R^i{}_j  ⟶  e^(x)' + dot(x^(2)) + B ‹›^(t) A + R_(j)^(i)
\log_2{a + b} - \mathrm{Var}{X + Y}  ⟶  "log"_(2) ‹a + b› - "Var" ‹X + Y›
\sum_i{a + b} + \sum_i{a b} + \max{a, b}  ⟶  SUM_(i) ‹a + b› + SUM_(i) a b + MAX ‹a , b›
\phi - \varphi + \vartheta + \varpi + ½x  ⟶  phi - varphi + theta + varpi + frac(1; 2) x
a = b \text{; } c = d \Leftarrow e = f  ⟶  a «=» b ;; c «=» d ;; because: e «=» f
\forall x > 0  ⟶  for all: x «>» 0
\iff \begin{cases} \begin{aligned} a &= b \\ &= c \end{aligned} \end{cases}  ⟶  implies: a «=» b «=» c
\begin{cases} a = b \\ c = d \end{cases}  ⟶  a «=» b ;; c «=» d
f = \begin{cases} \begin{aligned} &1 && x \\ &0 && y \end{aligned} \end{cases}  ⟶  f «=» cases(1 & x // 0 & y)
f &= & \left\{ \begin{array}{ll} 1 & x = 0 \end{array} \right.  ⟶  f «=» cases(1 & x = 0)
a &= b \\ \intertext{as $x = 1$ and $y$ is small,} &= c  ⟶  a «=» b «=» c ;; as: x «=» 1 # "and" y # "is small,"
a &= b \pause \\ \onslide<2->{&= \alert<2>{c}} \only<3>{+ d} (\#eq:a-1)  ⟶  a «=» b «=» c + d
a = \only<1>{b} \only<2->{c}  ⟶  a «=» ? ‹b› ‹c›
""")
def test_nothing_is_dropped_or_invented(latex, expected):
    assert outline(read_formula(latex)) == expected


@cases(r"""
α_i ＝ β² − （x＋y）× 𝐰ᵀ，∑_i x̂ ≤ ŷ。  ⟶  \alpha_i = \beta^2 - (x+y) \times \mathbf{w}^T, \sum_i \hat x \le \hat y.
ϵ µ ∂ ∇ ℓ x₁₂ ∈ ℝ  ⟶  \varepsilon \mu \partial \nabla \ell x_{12} \in \mathbb{R}
""")
def test_typed_symbols_are_their_commands(latex, expected):
    assert read_formula(latex) == read_formula(expected)


def test_spans_are_the_authors_own_text():
    (statement,) = read_formula(r"\def\d#1{\frac{d}{d#1}} \d{x} \mathbf{w}_i^2 ＝ \left( a \right) \overset{!}{=} 0")
    assert [node.span.text for side in statement.sides for node in side] == [
        r"\d{x}",
        r"\mathbf{w}_i^2",
        r"\left( a \right)",
        "0",
    ]
    assert [relation.span.text for relation in statement.relations] == ["＝", "="]


@pytest.mark.parametrize(("opening", "closing"), ["()", "{}", (r"\sqrt{", "}"), (r"\hat", ""), ("", "^2")])
def test_deep_nesting_is_unreadable(opening, closing):
    (statement,) = read_formula("x = " + opening * 10_000 + " y" + closing * 10_000 + " = z")
    assert len(statement.relations) == 2
    assert "?" in outline([statement])
