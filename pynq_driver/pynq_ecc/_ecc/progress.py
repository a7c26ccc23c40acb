"""A batch's progress bar, in a terminal or a notebook."""

from collections.abc import Callable, Iterator, Sized
from contextlib import contextmanager

from .plain_inputs import wrong_type


@contextmanager
def progress_bar(wanted: object, done: Sized, total: int) -> Iterator[Callable[[], None]]:
    """Yield what brings the bar up to the length of `done`."""
    if not isinstance(wanted, bool):
        raise wrong_type("progress", "True or False", wanted)
    if not wanted:
        yield lambda: None
        return
    try:
        from tqdm.auto import tqdm
    except ImportError as error:
        raise ImportError("a progress bar needs the `tqdm` package: install it") from error
    with tqdm(total=total) as bar:

        def advance() -> None:
            bar.update(len(done) - bar.n)

        yield advance
