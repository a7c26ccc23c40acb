"""Figures that display themselves, and the colours that they share."""

import io

from matplotlib.axes import Axes
from matplotlib.figure import Figure

# Okabe and Ito's palette, which colour-blind readers can tell apart.
BLUE, SKY, GREEN, ORANGE, RED, PINK = (
    "#0072b2",
    "#56b4e9",
    "#009e73",
    "#e69f00",
    "#d55e00",
    "#cc79a7",
)
GREY = "#999999"

_WIDTH_INCHES = 9.0


class Chart(Figure):
    """A figure that needs no pyplot, whose state a widget's callback would leave behind."""

    def png(self) -> bytes:
        image = io.BytesIO()
        self.savefig(image, format="png", dpi=100, facecolor="white")
        return image.getvalue()

    def _repr_png_(self) -> bytes:
        return self.png()


def new_chart(title: str, x_label: str, y_label: str, height: float = 4.0) -> tuple[Chart, Axes]:
    """Return a figure and its one pair of axes."""
    chart = Chart(figsize=(_WIDTH_INCHES, height), constrained_layout=True)
    axes = chart.add_subplot(title=title, xlabel=x_label, ylabel=y_label)
    for side in ("top", "right"):
        axes.spines[side].set_visible(False)
    axes.set_axisbelow(True)
    return chart, axes


def legend_below(axes: Axes, columns: int) -> None:
    """Put the legend under the axis label, where it can cover nothing."""
    figure = axes.get_figure()
    assert isinstance(figure, Figure)
    below = -0.55 / (figure.get_figheight() - 1.5)
    axes.legend(loc="upper center", bbox_to_anchor=(0.5, below), ncol=columns, frameon=False)


def literal(text: str) -> str:
    """Keep matplotlib from reading a file's text as a formula."""
    return text.replace("$", r"\$")


def gain_over(ratio: float, rival: str) -> str:
    """Word a gain, to the three digits that the manual gives."""
    digits = f"{ratio:#.3g}".rstrip(".") if ratio < 999 else f"{ratio:,.0f}"
    return f"{digits} times as fast as {rival}"
