"""Read a config as OpenVPN does. No message repeats its text, since any line may be a secret."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from .._errors import InvalidInput
from .._files import MIB, failure, read_file

MOST_BYTES = MIB  # of a config with all that it includes, and of each file that it names
MOST_CRL_BYTES = 16 * MIB
MOST_NAMED_BYTES = 32 * MIB  # of all the files that it names
MOST_DETOURS = 100
_DEEPEST_INCLUDE = 10  # OpenVPN's limits
_LONGEST_LINE = 254

_SERVER_MODES = ("server", "server-bridge", "server-ipv6")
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
    text: str  # as written, with a block's tags and the last line's end
    inline: str | None = None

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
        if not words:
            continue
        name, *rest = words
        name, inline, written = name.removeprefix("--"), None, f"{line}\n"
        if name == "setenv" and rest[:1] == ["opt"] and len(rest) > 1:
            _, name, *rest = rest
        elif not rest and name.startswith("<") and name.endswith(">") and name[1] != "/":
            name = name[1:-1]
            inline = _block(lines, name, place)
            written += f"{inline}</{name}>\n"
        if not _NAME.fullmatch(name):
            raise InvalidInput(
                f"{place} does not start with an option. Their names have only small letters, "
                "digits and hyphens, and a plain space or a tab follows"
            )
        yield Option(name, tuple(rest), place, written, inline)


def _block(lines: Iterator[tuple[int, str]], name: str, place: str) -> str:
    inside: list[str] = []
    for _, line in lines:
        if line.lstrip().startswith(f"</{name}>"):
            return "".join(inside)
        if f"</{name}>" in line:  # OpenVPN reads a long line in pieces, and might end it here
            raise InvalidInput(f"{place} opens a block whose end is not on a line of its own")
        inside.append(f"{line}\n")
    raise InvalidInput(f"{place} opens a block that is never closed")


class Config:
    """A config's options in order, with those of the files that it includes."""

    def __init__(self, path: str) -> None:
        self.folder = Path(path).parent  # where systemd's units start OpenVPN
        self.options: list[Option] = []
        self._bytes = self._detours = self._named_bytes = 0
        self._files: dict[Path, bytes] = {}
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

    @property
    def is_tls_server(self) -> bool:
        return bool(self.last(*_SERVER_MODES, "tls-server"))

    @property
    def is_site_to_site(self) -> bool:
        return not self.last(*_SERVER_MODES, "client", "pull") and self.value("mode") != "server"

    def path(self, option: Option) -> Path:
        """Return the file that an option names."""
        if option.name == "crl-verify" and (root := self.last("chroot")):
            return self.path(root) / option.value.lstrip("/")
        return self.folder / option.value

    def contents(self, option: Option) -> bytes:
        """Return an option's block, or its file's bytes."""
        if option.inline is not None:
            return option.inline.encode(errors="surrogateescape")
        return self.read(self.path(option), option)

    def read(self, path: Path, option: Option) -> bytes:
        """Return the bytes of a file that an option leads to."""
        if path not in self._files:
            self._files[path] = self._read(path, option)
            self._named_bytes += len(self._files[path])
            if self._named_bytes > MOST_NAMED_BYTES:
                limit = f"the limit of {MOST_NAMED_BYTES // MIB} MiB"
                raise InvalidInput(f"{option.place} takes the config's files past {limit}")
        return self._files[path]

    def _read(self, path: Path, option: Option) -> bytes:
        name = f"the file of `{option.name}` ({option.place})"
        try:
            if not path.exists():
                start = self.folder.absolute()
                raise MissingFile(f"{name} is missing; relative names start at {start}")
            if not path.is_file():  # a pipe would never end
                raise MissingFile(f"{name} is a folder, a device or a pipe")
            path.open("rb").close()
        except PermissionError:
            raise ForbiddenFile(f"{name} cannot be read without sudo") from None
        except OSError as error:
            raise failure("read", name, error) from None
        return read_file(path, MOST_CRL_BYTES if option.name == "crl-verify" else MOST_BYTES, name)


class MissingFile(InvalidInput):
    """A config names a file that is not there, or is no file."""


class ForbiddenFile(InvalidInput):
    """A config names a file that this user may not read."""
