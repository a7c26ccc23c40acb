"""Read a plot as a person would."""

from matplotlib.figure import Figure
from matplotlib.text import Text


def texts(figure):
    """Return all the words on a matplotlib figure."""
    assert isinstance(figure, Figure)
    return "\n".join(text.get_text() for text in figure.findobj(Text))
