"""The names of files, as a notebook's user types them."""

import os
from pathlib import Path

from .._ecc.plain_inputs import wrong_type
from .._files import FilePath


def typed_path(name: FilePath) -> Path:
    """Return a path with its `~` expanded, as a shell would have done."""
    if not isinstance(name, str | os.PathLike):
        raise wrong_type("path", "a file's name", name)
    # Path.expanduser would raise for a name such as ~draft.json.
    return Path(os.path.expanduser(name))  # noqa: PTH111
