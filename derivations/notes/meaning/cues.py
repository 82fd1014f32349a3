"""Words in the prose around a formula that bear on its meaning. A cue never makes a step `refuted`."""

from __future__ import annotations

import re


def _any_of(whole_words: str, anywhere: str) -> re.Pattern[str]:
    """Alternatives are parted by commas, and a star ends a stem. Scripts without spaces match anywhere."""
    words = "|".join(" ".join(word.split()).replace("*", r"\w*") for word in whole_words.split(","))
    return re.compile(rf"\b(?:{words})\b|{'|'.join(anywhere.split())}")


WHERE = _any_of(
    "where, with, here, in which, où, avec, wobei, mit, donde, onde, dove, где",
    "ここで ただし 但し 其中 式中 这里 여기서",
)
CONDITION = _any_of(
    """solv*, satisf*, condition*, constrain*, setting, set, suppos*, assum*, if, iff, when, whenever, unless, requir*,
    such that, subject to, equat(e|ing), stationar*, fixed point, roots?, (to|is|equals?) zero, so that, vanish*,
    let, defin*, called, impos*, obeys?, boundary, optim(um|al)*, m(in|ax)im(um|a), equilibrium, converge*, must,
    want, need, seek, find, si, résou*, vérifi*,
    wenn, falls, bedingung*, erfüll*, löse*, cumpl*, resolv*, если, услови*, реш(им|ая)""",
    "満た 解 条件 制約 仮定 とおく と置く とする ならば とき 境界 令 满足 假设 约束 边界 当 若 만족 조건 가정",
)
ANOTHER_DEFINITION = _any_of(
    """alternativ*, instead, another, other, variant, redefin*, replac*, modif*, whereas, for example, second, now,
    new, take, use, maximi[sz]*""",
    "代わり 別の 改めて 另一 或者 改为",
)
DENIAL = _any_of(
    """mistakes?, wrong(ly)?, incorrect(ly)?, false, fallacy, tempting, naively, not true, is it true, pretend*,
    erreur, falsch, error común""",
    "間違 誤り 错误",
)
APPROXIMATION = _any_of(
    """(first|second|leading)[- ]order, approximat*, neglect*, absorb*, up to a factor, for (a single|one)
    (example|sample|pattern|data point), lineari[sz]*, roughly, näherung*, aproxim*""",
    "近似 無視 忽略",
)
CONSTANT_DROPPED = _any_of(
    "drop(s|ping|ped)?, omit*, ignor*, discard*, up to (an? )?(additive )?constants?, irrelevant",
    "定数を除 定数項 省略 常数项",
)
ONE_CASE = _any_of("diagonal, cases?, distinct, different, same (index|class|unit)", "対角 場合 对角 情况")
SUMMATION_CONVENTION = _any_of("einstein, summation convention, repeated ind(ex|ices)", "縮約 爱因斯坦")
HELD_FIXED = _any_of(
    "fixed, constants?, hold*, held, m[- ]?step, detach*, stop[- ]?grad*, no gradient, frozen, semi-gradient",
    "固定 定数 常数 ステップ",
)
EXERCISE = _any_of(
    "exerci*, problems?, examples?, solutions?, questions?, aufgabe, ejercicio", "演習 問題 例 习题 练习"
)
MATRICES = _any_of("matri*, матриц*", "行列 矩阵 矩陣 행렬")
SAME_SHAPE = _any_of("same shape, denominator layout", "同じ形 同じサイズ 形状相同")
SYMMETRIC = _any_of("symm?[eé]tri*, simétric*, positive[- ](semi-?)?definite, симметри*", "対称 对称 대칭 正定")
LIKELY_SYMMETRIC = _any_of("covariance, hessian, kernel, precision, gram", "共分散 协方差")
ASYMMETRIC = _any_of("not (be |necessarily )?symmetric, non-?symmetric, asymmetric", "非対称 不对称 対称とは限")
ORTHONORMAL = _any_of("ortho(normal|gonal)*, rotation, eigenvectors?", "直交 正交 固有ベクトル")
CENTRED = _any_of("cent(e?red|ering|ring), zero[- ]mean, mean zero, standardi[sz]ed, zentriert*", "中心化 均值为零")
UNIT_LENGTH = _any_of("unit (length|norm|vector)s?, normali[sz]ed", "単位ベクトル 单位向量")
WEIGHTS = _any_of(
    "weighted (average|mean), convex combination, probabilit*, distribution, sums? to one", "加重平均 確率 概率"
)
BINARY = _any_of("binary, labels?, class*, bernoulli, one-hot, indicator", "クラス 二値 分类")
ZERO = _any_of("zeros?, origin, vanish*, null", "原点 ゼロ 零")
BITS = _any_of("bits?, base[- ](2|two)", "ビット 比特")
INDEPENDENT = _any_of(r"independent(ly)?, i\.?i\.?d, indépendant*, unabhängig*", "独立")
DEPENDENT = _any_of("not (be |necessarily )?independent, independence is not, correlated", "相関 相关")

_BESIDE = 30
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+(?=\S)|[。！？](?=\s*\S)")


def last_sentence(prose: str) -> str:
    return _SENTENCE_END.split(prose)[-1]


def is_called_symmetric(before: str, after: str) -> bool:
    """Of a formula, given the words on either side of it."""
    words = f"{last_sentence(before.rpartition('$')[2])[-_BESIDE:]} {_SENTENCE_END.split(after)[0][:_BESIDE]}"
    return bool(SYMMETRIC.search(words)) and not ASYMMETRIC.search(words)
