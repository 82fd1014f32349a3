"""What writers usually mean by a letter or a word. These tables break the ties that the formulas leave open."""

from __future__ import annotations

import re


def _letters(names: str) -> frozenset[str]:
    return frozenset(names.split())


INDICES = _letters("i j k l m n t")
COUNTS = _letters("n k m N")
CLASS_LABELS = _letters("y")
SIZES = _letters("N n M m D d K B H L T C J P")
FUNCTIONS = _letters("f g h phi psi ell F Phi sigma Gamma")
ACTIVATIONS = _letters("sigma phi g h f a")
JOINTS = _letters("p P Pr")
PROBABILITIES = JOINTS | _letters("q Q")
VALUE_FUNCTIONS = _letters("Q")
DENSITIES = PROBABILITIES | _letters("f g pi rho Prob")
VECTORS = _letters("w x u v theta q k")
INPUTS = _letters("x h z e")
WEIGHTS = _letters("w W U V theta Theta")
RESPONSIBILITIES = _letters("gamma r q")
LOSSES = _letters("E J L ell")
CONSTANTS = _letters("a b c d k mu sigma theta lambda alpha beta gamma eta pi")
RANDOM_CAPITALS = _letters("X Y Z")
RANDOM = RANDOM_CAPITALS | _letters("epsilon")


def _words(whole: str, anywhere: str = "") -> re.Pattern[str]:
    """Alternatives are parted by commas, and a star ends a stem. Scripts without spaces match anywhere."""
    words = "|".join(" ".join(word.split()).replace("*", r"\w*") for word in whole.split(","))
    return re.compile("|".join([rf"\b(?:{words})\b", *anywhere.split()]), re.IGNORECASE)


# What the words before a formula make of it.
WHERE = _words(
    "where, with, here, in which, où, avec, wobei, mit, donde, onde, dove, где",
    "ここで ただし 但し 其中 式中 这里 여기서",
)
CONDITION = _words(
    """solv*, satisf*, condition, constrain*, setting, set, suppos*, assum*, if, iff, when, whenever, unless, requir*,
    such that, subject to, equat(e|ing), stationar*, fixed point, roots?, (to|is|equals?) zero, so that, vanish*,
    let, defin*, called, impos*, obeys?, boundary, optim(um|al)*, m(in|ax)im(um|a), equilibrium, must, want, need,
    seek, si, résou*, vérifi*, wenn, falls, bedingung*, erfüll*, löse*, cumpl*, resolv*, если, услови*, реш(им|ая)""",
    "満た 解 条件 制約 仮定 とおく と置く とする ならば とき 境界 令 满足 假设 约束 边界 当 若 만족 조건 가정",
)
CONSEQUENCE = _words(
    """giv(es|ing), yield*, so, hence, thus, therefore, then, solv*, rearrang*, (get|obtain|find|have)s?, impl(y|ies),
    leads?, follows, whence, donc, d'où, also, daher, folgt, entonces, откуда, получ*, следовательно""",
    "よって したがって より ゆえに 得 所以 因此 即 따라서",
)
SET_TO_ZERO = re.compile(
    r"\b(set(ting|s)?|equat\w+|putting)\b.{0,60}\b(zero|0)\b|vanish"
    r"|(ゼロ|0|零) ?(と[お置]|に等し)|令.{0,20}(为|等于) ?(零|0)",
    re.I,
)
AS_A_FUNCTION_OF = re.compile(
    r"\b(function of|depend\w* (only )?(up)?on|independent of|involv\w+|with respect to|w\.?r\.?t\.?|proportional in)"
    r"( both| the( \w+){1,2})?\W*$",
    re.I,
)
FOR_SOME = re.compile(
    r"\b(for (some|certain|at least one|one|even|odd)|for (all |every |any )?(\w+ly )?(large|small|even|odd)( enough)?"
    r"|exists?( an?| some)?|there is( an?| some)?)( \w+)?\W*$|ある\W*$|存在\W*$",
    re.I,
)
IF_AND_ONLY_IF = re.compile(r"\b(only if|iff|equivalent(ly| to)?)\W*$", re.I)
HYPOTHESIS = _words(
    "since, because, as, if, provided, between, never, no, equality, (non-?)?negative, non-?positive, da, puisque",
    "ので から 因为 由于",
)
FAR_OUT = _words("larger?, infinity, asymptotic*, limit", "大き 很大")
CONTRADICTION = _words("contradict*, absurd*, impossible, widerspruch, противореч*", "矛盾")
SUPPOSING = _words("if, whether, when, whenever, case, wenn, falls, si, если", "ならば とき 場合 当 若")
NEW_DEFINITION = _words(
    """alternativ*, instead, another, other, variant, redefin*, replac*, modif*, whereas, example, second, now, new,
    take""",
    "代わり 別の 改めて 另一 或者 改为",
)
NOT_EXACT = _words(
    """mistakes?, wrong(ly)?, incorrect(ly)?, false, fallacy, tempting, naively, not true, is it true, pretend*, erreur,
    falsch, (first|second|leading)[- ]order, approximat*, neglect*, absorb*, up to a factor, lineari[sz]*, roughly,
    (single|for one) (training )?(example|sample|pattern|data point), näherung*, aproxim*""",
    "間違 誤り 错误 近似 無視 忽略",
)
CONSTANT_DROPPED = _words(
    "drop(s|ping|ped)?, omit*, ignor*, discard*, up to (an? )?(additive )?constants?, irrelevant",
    "定数を除 定数項 省略 常数项",
)
HELD_FIXED = _words(
    "fixed, constants?, hold*, held, m[- ]?step, detach*, stop[- ]?grad*, no gradient, frozen, semi-gradient",
    "固定 定数 常数",
)
ONE_CASE = _words("diagonal, cases?, distinct, different, same (index|class|unit)", "対角 場合 对角 情况")
EXAMPLE = _words("exerci*, problems?, examples?, questions?, aufgabe, ejercicio", "演習 問題 例 习题 练习")
ANSWER = _words("solutions?, proof, answer, lösung, solución", "解答 証明 证明")

# What a sentence says of the names in it.
VECTOR = _words("ve[ck]t(or|eur|ore)(s|es|en)?, вектор*", "ベクトル 向量 벡터")
MATRIX = _words("matri(x|ces|z|ce|zen), матриц*", "行列 矩阵 矩陣 행렬")
NUMBER = _words("scalars?, real numbers?, скаляр*", "スカラー 标量")
SYMMETRIC = _words(
    "symm?[eé]tri(c|que|sch)*, simétric*, positive[- ](semi-?)?definite, симметри*", "対称 对称 대칭 正定"
)
DEFINITE = _words("positive[- ](semi-?)?definite", "正定")
SEMIDEFINITE = _words("semi-?definite", "半正定")
INTEGER = _words("integers?, (whole|natural) numbers?, entiers?, ganze Zahl*, enteros?, цел(ое|ые)", "整数 自然数 정수")
POSITIVE = _words("positive(?![- ](semi|def|ex|sam|pair|class|key|lab|item))")
ORTHOGONAL = _words("ortho(normal|gonal)*", "直交 正交")
CONSTANT = _words("constants?, fixed, deterministic, konstant*", "定数 常数")
FUNCTION = _words("fun[ck]tions?, non-?linearity, fonctions?, función, функци*", "関数 函数")
PARAMETER = _words("(hyper-?)?parameters?, coefficients?, temperature")
RANDOM_VARIABLE = _words("random, zufalls*, aléatoires?, aleatori*, случайн*", "確率変数 随机")
MEAN = _words(
    "(sample|empirical|arithmetic) (mean|average)s?, (mean|average)s?, mittelwert, moyenne, media", "平均 均值"
)
SOFTMAX = _words("softmax")
BEFORE_APPOSITION = _words("with, and, where")
ALTERNATIVE = _words("or, such, like, g, inverse, leaky, hard, scaled, log, derivative, typically, usually, often")
DENIAL = _words("not, non, no, nicht, не", "非 不 ない")
LINK = _words(r"is, are, be, denotes?, for, as, ist, sei(en)?, sind, est, sont, es, son", "は を 为 是 表示 —")
SINGULAR = _words("is, denotes, ist, est, es")
PHRASE_END = _words("of, in, on, with, from, by, to, at, that, whose, if, so, then, we, where, than, between, over")
QUANTIFIER = _words("for, if, when, whenever, unless, provided, für, pour, para, для")
ANY_TIME = _words(
    """all, every, each, any, the, an?, current, integers?, natural, numbers?, non-?negative, times?,
    (time-?)?steps?, iterations?, index, indices, layers?, rounds?, epochs?, alle, jedes, tout, todo, всех"""
)

# What the prose of a section makes plausible.
CENTRED = _words("cent(e?red|ering|ring), zero[- ]mean, mean zero, standardi[sz]ed, zentriert*", "中心化 均值为零")
UNIT_LENGTH = _words("unit (length|norm|vector)s?, normali[sz]ed", "単位ベクトル 单位向量")
BINARY = _words("binary, labels?, class*, bernoulli, one-hot, indicator", "クラス 二値 分类")
BITS = _words("bits?, base[- ](2|two)", "ビット 比特")
DOT_PRODUCT = _words("(dot|inner|scalar) products?, skalarprodukt*, produit scalaire", "内積 内积 点积")
BY_COLUMNS = _words("denominator[- ]layout", "分母レイアウト 分母布局")
SAME_SHAPE = _words("same (shape|size|dimensions?), denominator[- ]layout", "同じ形 形状相同 同型")
INDEPENDENT = _words(r"(?<!not )independent(ly)?, i\.?i\.?d, indépendant*, unabhängig*", "独立")
INFORMATION = _words("entrop*, mutual information", "エントロピー 熵 情報量 互信息")
MARKOV = _words(
    "markov(ian)?[- ](chains?|process*|propert*|models?|assumption), markovian, is markov", "マルコフ 马尔可夫"
)
HIDDEN_MARKOV = _words("hidden markov, hmms?, state[- ]space models?", "隠れマルコフ 隐马尔可夫")
NOT_MARKOV = _words("no[nt][- ](an? )?markov*, (second|higher|\\w*th)[- ]order")
SCORE = _words("fisher, score function, cram[eé]r*", "フィッシャー")
