"""A plot under drop-down lists that choose its arguments."""

from collections.abc import Callable, Sequence

import ipywidgets as widgets

from .._bench.chart import Chart
from .._ecc.plain_inputs import wrong_type
from ._panel import Panel


def show_plot(plot: Callable[..., Chart], **choices: Sequence[object]) -> None:
    """Show a `plot_*` function's figure, with a list for each keyword's values or (label, value)s.

    It stands for `ipywidgets.interact`, whose Output widget can make `nbconvert --execute` hang.
    """
    if not callable(plot):
        raise wrong_type("plot", "a plot_* function, without calling it", plot)
    ChoicePanel(plot, choices).start()


class ChoicePanel(Panel):
    """Draws again whenever a choice changes."""

    def __init__(self, plot: Callable[..., Chart], choices: dict[str, Sequence[object]]) -> None:
        super().__init__()
        self._plot = plot
        self.lists: dict[str, widgets.Dropdown] = {}
        for name, options in choices.items():
            if not isinstance(options, list | tuple) or not options:
                raise wrong_type(name, "a list of at least one value", options)
            self.lists[name] = widgets.Dropdown(description=name, options=options)
            self.lists[name].observe(lambda _: self.perform(self._draw), "value")

    def start(self) -> None:
        """Display the panel, with the first of each list's choices drawn."""
        self._draw()
        self.show(list(self.lists.values()), [self.message], [self.picture])

    def _draw(self) -> str:
        try:
            self.draw(self._plot(**{name: each.value for name, each in self.lists.items()}))
        except BaseException:
            self.draw(None)  # or the last choice's picture would pass for this one's
            raise
        return ""
