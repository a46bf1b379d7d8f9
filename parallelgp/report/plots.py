"""Charts as inline SVG. Users' names stay out of them: captions and legends are HTML."""

import io
import re
from collections.abc import Callable, Sequence
from typing import Any

import matplotlib.style
import numpy as np
from markupsafe import Markup, escape
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from parallelgp.engine.convergence import Record
from parallelgp.report.curves import Floats, Roc, Share

BLUE, ORANGE, GREY, FAINT = "#1f66a8", "#d55e00", "#7b8794", "#cbd2d9"
PALETTE = (BLUE, ORANGE, "#009e73", "#b5549a", "#d9a000", "#56b4e9", "#323f4b", "#8c613c")
INCHES, SMALL_INCHES = (4.4, 3.4), (3.3, 2.1)
MARKED_POINTS, LINEAR_SIZES = 14, 100
SIZE_TICKS = [digit * 10**power for power in range(7) for digit in (1, 3)]
STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",
    "text.parse_math": False,
    "font.size": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": FAINT,
    "axes.labelcolor": "#3e4c59",
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#edf0f3",
    "xtick.color": "#52606d",
    "ytick.color": "#52606d",
    "xtick.major.size": 0,
    "ytick.major.size": 0,
    "lines.linewidth": 1.8,
    "lines.markersize": 4.5,
}


def roc_plot(curves: Sequence[tuple[Roc, str]]) -> Markup:
    def draw(axes: Axes) -> None:
        _unit_square(axes, "False positive rate (1 \N{MINUS SIGN} specificity)", "Sensitivity")
        for (false, true, _), colour in curves:
            axes.plot(false, true, color=colour, linewidth=0.8 if colour == FAINT else None)

    return _svg("ROC curves", draw)


def calibration_plot(bins: Sequence[tuple[float, Share]]) -> Markup:
    def draw(axes: Axes) -> None:
        _unit_square(axes, "Predicted probability", "Observed share")
        forecasts, values, lows, highs, _, rows = np.array([(at, *seen) for at, seen in bins]).T
        axes.vlines(forecasts, lows, highs, color=BLUE, alpha=0.35, linewidth=2)
        axes.scatter(forecasts, values, 12 + 90 * rows / rows.max(), BLUE, clip_on=False)

    return _svg("Calibration curve", draw)


def front_plot(
    sizes: Sequence[int], training: Sequence[float], held_out: Sequence[float], pick: int
) -> Markup:
    def draw(axes: Axes) -> None:
        axes.axvline(pick, color=ORANGE, linewidth=1.2)
        axes.plot(sizes, training, "o-", color=GREY)
        axes.plot(sizes[: len(held_out)], held_out, "o-", color=BLUE)
        axes.set(xlabel="Size of the formula", ylabel="Accuracy")
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        _whole_steps(axes)
        if sizes[-1] > LINEAR_SIZES:  # or the small formulas, which gain most, would be a smear
            axes.set_xscale("symlog", linthresh=1)
            axes.set_xlim(0.8 * sizes[0], 1.25 * sizes[-1])
            axes.set_xticks([size for size in SIZE_TICKS if sizes[0] <= size <= sizes[-1]])
            axes.xaxis.set_major_formatter("{x:g}")

    return _svg("Accuracy against size", draw)


def effect_plot(
    number: int, grid: Floats, lines: Sequence[tuple[Floats, str]], top: float
) -> Markup:
    def draw(axes: Axes) -> None:
        for line, colour in lines:
            axes.plot(grid, line, "o-" if len(grid) <= MARKED_POINTS else "-", color=colour)
        axes.set_ylim(-0.03 * top, 1.05 * top)
        axes.xaxis.set_major_locator(_steps(5, whole=bool((grid == grid.round()).all())))
        axes.yaxis.set_major_locator(_steps(5, whole=False))
        axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))

    return _svg(f"Effect {number}: mean probability against the value", draw, SMALL_INCHES)


def convergence_plot(generations: Sequence[int], record: Record) -> Markup:
    def draw(axes: Axes) -> None:
        finite = np.where(np.isfinite(record), record, np.nan)
        style = {"linewidth": 0.9, "alpha": 0.7, "marker": "o" if len(generations) == 1 else ""}
        axes.plot(generations, finite[..., 1].T, color=GREY, **style)  # type: ignore[arg-type]
        axes.plot(generations, finite[..., 0].T, color=BLUE, **style)  # type: ignore[arg-type]
        if (np.abs(finite) > 30).any():
            axes.set_yscale("symlog", linthresh=1)
            axes.yaxis.set_major_formatter(lambda value, _: f"{value:g}".replace("-", "\u2212"))
        axes.set(xlabel="Generation", ylabel="Fitness")
        _whole_steps(axes)

    return _svg("The islands' best and median fitness", draw)


def history_plot(history: Floats) -> Markup:
    def draw(axes: Axes) -> None:
        generations, losses, sizes = history.T
        axes.step(generations, losses, where="post", color=BLUE)
        axes.set(xlabel="Generation", ylabel="Training log loss", ylim=(0, None))
        right = axes.twinx()
        right.step(generations, sizes, where="post", color=ORANGE)
        right.set(ylabel="Size", ylim=(0, None))
        right.yaxis.set_major_locator(_steps(6))
        right.grid(visible=False)
        _whole_steps(axes)

    return _svg("The latest model's training loss and size", draw)


def _steps(count: int, whole: bool = True) -> MaxNLocator:
    return MaxNLocator(count, integer=whole, steps=[1, 2, 4, 5, 10], min_n_ticks=1)


def _whole_steps(axes: Axes) -> None:
    axes.xaxis.set_major_locator(_steps(6))


def _unit_square(axes: Axes, across: str, up: str) -> None:
    axes.plot([0, 1], [0, 1], "--", color=GREY, linewidth=0.9)
    axes.set(xlabel=across, ylabel=up, xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
    for axis in axes.xaxis, axes.yaxis:
        axis.set_major_formatter(PercentFormatter(1))


def _svg(title: str, draw: Callable[[Axes], None], inches: tuple[float, float] = INCHES) -> Markup:
    """The title must be unique on the page, as the ids inside derive from it."""
    image = io.StringIO()
    # "default" undoes the user's matplotlibrc, which may ask for TeX, say.
    with matplotlib.style.context(["default", STYLE | {"svg.hashsalt": title}]):
        figure = Figure(inches, layout="constrained", frameon=False)
        draw(figure.subplots())
        figure.savefig(image, format="svg")
    body = image.getvalue().partition("</metadata>")[2]
    body = re.sub(r'(?<=<g) id="[^"]*"|font-family:[^;"]*;?|\n *(?=<)', "", body)
    width, height = (round(72 * each, 2) for each in inches)
    return Markup(
        f'<svg viewBox="0 0 {width} {height}" role="img" aria-label="{escape(title)}">{body}'
    )
