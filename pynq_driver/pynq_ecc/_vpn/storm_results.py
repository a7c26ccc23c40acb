"""The result of a storm, and the JSON file that keeps it."""

import json
import sys
from dataclasses import asdict, dataclass
from typing import Any

from .._errors import InvalidInput
from .._files import (
    MOST_JSON_BYTES,
    MOST_LABEL_CHARACTERS,
    FilePath,
    JsonFormat,
    read_file,
    replace_file,
)

FORMAT = "pynq-ecc-storm"
VERSION = 1
_FILE = JsonFormat(FORMAT, VERSION, "`make storm`")
_MOST_ROUNDS = 20  # a run has three at most, and a plot draws each


@dataclass(frozen=True)
class Round:
    """One handshake by every client.

    `seconds` has each client's time from the start of the round, or None if it was lost.
    `server_memory_kb` is the server's own resident memory afterwards, if it ran on this machine.
    """

    name: str
    seconds: list[float | None]
    server_memory_kb: int | None = None

    @property
    def lost(self) -> int:
        return self.seconds.count(None)

    @property
    def last_client_seconds(self) -> float | None:
        """The time until every client was through, or None if one never was."""
        return None if self.lost else max(each or 0.0 for each in self.seconds)


@dataclass(frozen=True)
class Storm:
    """The rounds of one run. `server` is an address, or says which simulation served."""

    server: str
    simulated: bool
    rounds: list[Round]

    @property
    def clients(self) -> int:
        return len(self.rounds[0].seconds)


def write_storm(storm: Storm, path: FilePath) -> None:
    """Save a run. An earlier file stays whole until the new one is."""
    document = {"format": FORMAT, "version": VERSION, **asdict(storm)}
    for saved, each in zip(document["rounds"], storm.rounds, strict=True):
        saved["last_client_seconds"] = each.last_client_seconds
    data = (json.dumps(document, indent=1) + "\n").encode()
    _parse(data, f"what was to be saved as {path}")
    replace_file(path, data)


def read_storm(path: FilePath) -> Storm:
    """Load a saved run, or raise an `InvalidInput` that says what is wrong with the file."""
    return _parse(read_file(path, MOST_JSON_BYTES), str(path))


def _parse(data: bytes, name: str) -> Storm:
    document = _FILE.parse(data, name)
    try:
        if len(_field(document, "rounds", list)) > _MOST_ROUNDS:
            raise ValueError(f"it is past the limit of {_MOST_ROUNDS} rounds")
        rounds = [_read_round(saved) for saved in document["rounds"]]
        if len({len(each.seconds) for each in rounds}) != 1:
            raise ValueError("it needs at least one round, and as many clients in each")
        return Storm(_field(document, "server", str), _field(document, "simulated", bool), rounds)
    except ValueError as error:
        raise InvalidInput(f"{name} is damaged: {error}") from None


def _read_round(saved: object) -> Round:
    seconds = _field(saved, "seconds", list)
    if not seconds or not all(each is None or _is_amount(each) for each in seconds):
        raise ValueError("`seconds` must list a time or null for each client")
    memory = _field(saved, "server_memory_kb", int | float | None)
    if not (memory is None or _is_amount(memory)):
        raise ValueError("`server_memory_kb` must be a size or null")
    return Round(_field(saved, "name", str), seconds, None if memory is None else round(memory))


def _is_amount(value: Any) -> bool:
    return type(value) in (int, float) and 0 <= value <= sys.float_info.max


def _field(saved: object, name: str, kind: Any) -> Any:
    if not isinstance(saved, dict) or not isinstance(saved.get(name), kind):
        raise ValueError(f"`{name}` is missing or of the wrong type")
    if kind is str and len(saved[name]) > MOST_LABEL_CHARACTERS:
        raise ValueError(f"`{name}` is past the limit of {MOST_LABEL_CHARACTERS} characters")
    return saved.get(name)
