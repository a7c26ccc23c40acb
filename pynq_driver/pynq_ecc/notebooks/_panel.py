"""Controls with a progress bar and a place for results, in what ipywidgets 7 and 8 both have."""

import threading
import traceback
from collections.abc import Callable, Iterable, Sequence
from html import escape

import ipywidgets as widgets
from IPython import display

from .._bench.chart import RED, Chart
from .._errors import DeviceError, InvalidInput
from ._run import Run, Stopped

# Returns the HTML to show when it is done.
Action = Callable[[], str]

_FORESEEN: tuple[type[Exception], ...] = (InvalidInput, DeviceError, OSError)
_STOPPED = "Stopped before the end, so that run has no result."
_BUSY = "Another panel's run is going on: wait for it, or press its Stop."


def show_html(html: str) -> None:
    """Display HTML under the running cell."""
    display.display(display.HTML(html))  # type: ignore[no-untyped-call]


def table(head: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Return an HTML table of text, whose first column names the rows."""

    def line(tag: str, cells: Sequence[str]) -> str:
        aligned = zip(["left"] + ["right"] * len(cells), cells, strict=False)
        return "".join(
            f'<{tag} style="padding: 0 12px; text-align: {side}">{escape(text)}</{tag}>'
            for side, text in aligned
        )

    lines = [line("th", head), *(line("td", row) for row in rows)]
    return "<table>" + "".join(f"<tr>{each}</tr>" for each in lines) + "</table>"


class Panel:
    """Controls that show an action's result or error where the user is looking.

    JupyterLab would hide a callback's error in a log. `errors` are further ones whose message says
    it all; any other is shown with its traceback.
    """

    def __init__(self, errors: tuple[type[Exception], ...] = ()) -> None:
        self._errors = _FORESEEN + errors
        self.message = widgets.HTML()
        self.picture = widgets.Image(format="png", layout={"display": "none"})

    def perform(self, action: Action) -> None:
        """Do a short action now."""
        try:
            self.message.value = action()
        except Exception as error:
            self.message.value = self._explained(error)

    def draw(self, chart: Chart | None) -> None:
        """Put a chart into `picture`, or hide it."""
        if chart:
            self.picture.value = chart.png()
        self.picture.layout.display = None if chart else "none"

    def show(self, *rows: Sequence[widgets.Widget]) -> None:
        """Display rows of widgets under the running cell."""
        boxes = [widgets.HBox(list(row), layout={"flex_flow": "row wrap"}) for row in rows]
        display.display(widgets.VBox(boxes))  # type: ignore[no-untyped-call]

    def _explained(self, error: BaseException) -> str:
        foreseen = isinstance(error, self._errors)
        text = str(error) if foreseen else "".join(traceback.format_exception(error))
        return f'<pre style="color: {RED}; white-space: pre-wrap">{escape(text)}</pre>'


class RunPanel(Panel):
    """A panel for long actions, with a progress `bar` and a `stop` button to show beside them.

    Such an action calls `progress` or `check_stop` often, which is where Stop or an interrupt ends
    it. What it returns goes into `result`, and stays until another run has finished, so it must
    name its settings. Errors and other news go into `message`.
    """

    def __init__(self, errors: tuple[type[Exception], ...] = ()) -> None:
        super().__init__(errors)
        self._buttons: list[widgets.Button] = []
        self._run: Run | None = None
        self._worker: threading.Thread | None = None
        self.result = widgets.HTML()
        self.bar = widgets.IntProgress(description="Progress")
        self.stop = widgets.Button(description="Stop", button_style="danger", disabled=True)
        self.stop.on_click(lambda _: self._run.stop() if self._run else None)

    def button(self, label: str, action: Action) -> widgets.Button:
        """Return a button for a short action."""
        return self._button(label, "", lambda: self.perform(action))

    def run_button(self, label: str, action: Action) -> widgets.Button:
        """Return a button for a long action.

        It gets a thread, because a kernel takes no click on Stop until this click's callback ends.
        """
        return self._button(label, "primary", lambda: self.perform_in_thread(action))

    def perform_in_thread(self, action: Action) -> None:
        """Start a long action, unless another is running in this kernel."""
        run = Run.if_free()
        if run is None:
            self.message.value = _BUSY
            return
        self._set_run(run)
        self._worker = threading.Thread(target=self._carry_out, args=(run, action), daemon=True)
        self._worker.start()

    def perform_in_cell(self, action: Action) -> None:
        """Do a long action before the cell ends, so that an executed notebook has its result.

        It stops any other run, whose Stop button may have gone with this cell's last output.
        """
        run = Run.taking_over()
        self._set_run(run)
        failure = self._carry_out(run, action)
        if failure and not isinstance(failure, (Stopped, *self._errors)):
            raise failure

    def progress(self, done: int, total: int) -> None:
        """Move the bar, in hundredths since each change is a message, or end a stopped run."""
        self.check_stop()
        self.bar.value = self.bar.max * done // total

    def check_stop(self) -> None:
        """End a run that has been stopped."""
        if self._run:
            self._run.check()

    def wait(self) -> None:
        """Return once the run that a button has started is over."""
        if self._worker:
            self._worker.join()

    def _button(self, label: str, style: str, callback: Callable[[], None]) -> widgets.Button:
        button = widgets.Button(description=label, button_style=style)
        # A double click's second half is on its way before the browser hears of `disabled`.
        button.on_click(lambda _: None if button.disabled else callback())
        self._buttons.append(button)
        return button

    def _carry_out(self, run: Run, action: Action) -> BaseException | None:
        failure = None
        try:
            self.message.value, self.bar.value = "", 0
            self.result.value = action()
        except BaseException as error:
            failure = error
        try:
            run.end()
            if failure:
                # An interrupt also reaches the run's own programs, which may fail of it first.
                stopped = run.is_stopped or isinstance(failure, KeyboardInterrupt)
                self.message.value = _STOPPED if stopped else self._explained(failure)
        finally:
            self._set_run(None)
        return failure

    def _set_run(self, run: Run | None) -> None:
        self._run = run
        self.stop.disabled = run is None
        for button in self._buttons:
            button.disabled = run is not None
