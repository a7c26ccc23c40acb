"""The one way in which a build fails, and how a command reports it."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager


class BuildError(Exception):
    """A failure that says what went wrong and, where it can, what to do about it."""

    def __init__(self, cause: str, remedy: str | None = None) -> None:
        super().__init__(f"{cause}\nRemedy: {remedy}" if remedy else cause)


@contextmanager
def exit_on_error() -> Iterator[None]:
    """End a command with the error's message and no traceback. Only entry points use this."""
    try:
        yield
    except BuildError as error:
        sys.exit(f"error: {error}")
