"""One look for every figure: as wide as a printed page's text, in Okabe and Ito's colour-blind-safe colours."""

from __future__ import annotations

import io
from collections.abc import Callable
from typing import Any

import matplotlib.style
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from derivations.experiments.summary import Numbers

BLUE, RED, GREEN, ORANGE, GREY = "#0072B2", "#D55E00", "#009E73", "#E69F00", "#666666"
POINTS: dict[str, Any] = {"linestyle": "", "marker": "o", "markersize": 3.5, "color": "black", "fillstyle": "none"}

_STYLE: dict[Any, Any] = {
    "font.size": 8.5,
    "axes.titlesize": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "legend.fontsize": 8,
    "lines.markersize": 4,
}


def page_wide(height: float) -> Figure:
    return Figure(figsize=(6.3, height), dpi=200, layout="constrained")


def png(draw: Callable[[Numbers], Figure], numbers: Numbers, software: str) -> bytes:
    """The figure, whatever the user's own Matplotlib settings are. `software` goes in the field of that name."""
    content = io.BytesIO()
    with matplotlib.style.context(["default", _STYLE]):
        draw(numbers).savefig(content, format="png", metadata={"Software": software})
    return content.getvalue()


def band(axes: Axes, positions: ArrayLike, by_seed: ArrayLike, color: str, **line: Any) -> None:
    """The median over the seeds as a line, and their range as a band."""
    low, middle, high = np.quantile(np.asarray(by_seed), [0, 0.5, 1], axis=0)
    axes.fill_between(positions, low, high, color=color, alpha=0.15, linewidth=0)
    axes.plot(positions, middle, color=color, **line)


def strip(axes: Axes, position: float, by_seed: ArrayLike, color: str, width: float = 0.25, **dots: Any) -> None:
    """A dot for each seed, and a bar at their median."""
    values = np.asarray(by_seed)
    places = position + width * np.linspace(-0.7, 0.7, len(values))
    axes.plot(places, values, color=color, linestyle="", alpha=0.8, **{"marker": "o", "markersize": 3, **dots})
    axes.hlines(np.median(values), position - width, position + width, color="black", linewidth=1, zorder=3)


def picture(axes: Axes, image: ArrayLike, title: str, **colours: Any) -> None:
    axes.imshow(image, **{"cmap": "gray_r", "vmin": 0, "vmax": 1, **colours})
    axes.set(title=title, xticks=[], yticks=[])
    axes.spines[:].set(visible=True, color="0.75")
