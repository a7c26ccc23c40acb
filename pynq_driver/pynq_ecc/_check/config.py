"""Read a config as OpenVPN does. No message repeats its text, since any line may be a secret."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from .._errors import InvalidInput
from .._files import MIB, read_file

MOST_BYTES = MIB  # of a config with all that it includes, and of each file that it names
MOST_DETOURS = 100
_DEEPEST_INCLUDE = 10  # OpenVPN's limits
_LONGEST_LINE = 254

_NAME = re.compile(r"[a-z][a-z0-9]{0,15}(-[a-z0-9]{1,15})*")
_WORD = re.compile(
    r"""\s*(?:
        [#;].* | $
        | "(?P<double>(?:[^"\\]|\\[\\"\s])*)"
        | '(?P<single>[^']*)'
        | (?!["'])(?P<bare>(?:[^\s\\]|\\[\\"\s])+)(?=\s|$)
    )""",
    re.VERBOSE | re.ASCII,
)


@dataclass(frozen=True, repr=False)
class Option:
    """A line of a config, or an inline block."""

    name: str
    words: tuple[str, ...]
    place: str
    inline: str | None = None
    optional: bool = False  # after `setenv opt`, so an OpenVPN that lacks it goes on

    @property
    def value(self) -> str:
        return self.words[0] if self.words else ""


def _words(line: str, place: str) -> list[str]:
    if len(line.encode(errors="surrogateescape")) > _LONGEST_LINE:
        raise InvalidInput(f"{place} is longer than OpenVPN's limit of {_LONGEST_LINE} bytes")
    words: list[str] = []
    at = 0
    while match := _WORD.match(line, at):
        if match.lastgroup is None:
            return words
        word, at = match[match.lastgroup], match.end()
        words.append(word if match.lastgroup == "single" else re.sub(r"\\(.)", r"\1", word))
    raise InvalidInput(f"{place} has an unclosed quote, or a backslash that is not doubled")


def _options(text: str, file: str) -> Iterator[Option]:
    if "\0" in text:
        raise InvalidInput(f"{file} is not text that OpenVPN reads: save it as UTF-8, not UTF-16")
    if "\r" in text.rstrip() and "\n" not in text.rstrip():
        raise InvalidInput(f"{file} ends its lines with CR alone, which OpenVPN does not read")
    lines = enumerate(text.split("\n"), start=1)
    for number, line in lines:
        place = f"{file}, line {number}"
        words = _words(line, place)
        optional = words[:2] == ["setenv", "opt"] and len(words) > 2
        if not words:
            continue
        name, *rest = words[2:] if optional else words
        name, inline = name.removeprefix("--"), None
        if not rest and name.startswith("<") and name.endswith(">") and name[1] != "/":
            name = name[1:-1]
            inline = _block(lines, name, place)
        if not _NAME.fullmatch(name):
            raise InvalidInput(
                f"{place} does not start with an option. Their names have only small letters, "
                "digits and hyphens, and a plain space or a tab follows"
            )
        yield Option(name, tuple(rest), place, inline, optional)


def _block(lines: Iterator[tuple[int, str]], name: str, place: str) -> str:
    inside: list[str] = []
    for _, line in lines:
        if line.lstrip().startswith(f"</{name}>"):
            return "".join(inside)
        inside.append(f"{line}\n")
    raise InvalidInput(f"{place} opens a block that is never closed")


class Config:
    """A config's options in order, with those of the files that it includes."""

    def __init__(self, path: str) -> None:
        self.folder = Path(path).parent  # where systemd's units start OpenVPN
        self.options: list[Option] = []
        self._bytes = self._detours = 0
        self._add(read_file(path, MOST_BYTES), path, depth=1)

    def _add(self, data: bytes, file: str, depth: int) -> None:
        self._bytes += len(data)
        if self._bytes > MOST_BYTES:
            raise InvalidInput(f"{file} takes the config past the limit of {MOST_BYTES // MIB} MiB")
        for option in _options(data.decode("utf-8-sig", "surrogateescape"), file):
            self.options.append(option)
            self._detours += option.name in ("cd", "config")
            if self._detours > MOST_DETOURS:
                raise InvalidInput(
                    f"{option.place} is past the limit of {MOST_DETOURS} `cd` and `config` lines"
                )
            if option.name == "cd":
                self.folder /= option.value
            elif option.name == "config":
                if depth == _DEEPEST_INCLUDE:
                    raise InvalidInput(f"{option.place} nests too deeply: does it include itself?")
                self._add(self.contents(option), option.value, depth + 1)

    def last(self, *names: str) -> Option | None:
        """Return the option that counts, of those with any of these names."""
        return next((option for option in reversed(self.options) if option.name in names), None)

    def value(self, *names: str, default: str = "") -> str:
        """Return the first argument of that option."""
        option = self.last(*names)
        return option.value if option else default

    def path(self, option: Option) -> Path:
        """Return the file that an option names."""
        return self.folder / option.value

    def contents(self, option: Option) -> bytes:
        """Return an option's block, or its file's bytes."""
        if option.inline is not None:
            return option.inline.encode(errors="surrogateescape")
        return self.read(self.path(option), option)

    def read(self, path: Path, option: Option) -> bytes:
        """Return the bytes of a file that an option leads to."""
        name = f"the file of `{option.name}` ({option.place})"
        try:
            if not path.exists():
                start = self.folder.absolute()
                raise MissingFile(f"{name} is missing; relative names start at {start}")
            if not path.is_file():  # a pipe would never end
                raise MissingFile(f"{name} is a folder, a device or a pipe")
        except OSError as error:
            raise InvalidInput(f"cannot read {name}: {error.strerror}") from None
        return read_file(path, MOST_BYTES, name)


class MissingFile(InvalidInput):
    """A config names a file that is not there, or is no file."""
