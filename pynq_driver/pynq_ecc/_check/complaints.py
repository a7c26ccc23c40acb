"""Find the cause in OpenVPN's log, and keep the config's arguments out of it."""

import re
from collections.abc import Iterable

from .._vpn.process import Entry
from .algorithms import CIPHER_NAME
from .config import Config, Option

_TROUBLE = 0x10 | 0x20 | 0x40 | 0x8000  # M_FATAL, M_NONFATAL, M_WARN and M_OPTERR
_NO_CAUSE = re.compile(
    r"WARNING|(?i:deprecated|note)\b|Error: private key password"
    r"|Use --help|Exiting due|Options error: Please correct"
    r"|TLS Error: TLS (object|handshake)|TLS_ERROR: BIO read|Fatal TLS error|read UDP"
    r"|Cipher negotiation is disabled"
    r"|Unrecognized option"  # without "Options error" before it, the config lets OpenVPN skip it
)
# Ours ends a line so wherever it cannot do what the system's OpenVPN does.
REMEDY = re.compile(r"(,? or|[:;,.])? run the system's OpenVPN with the pynq-ecc provider.*")
_CLUTTER = re.compile(
    r"^(Options error: |OpenSSL: error:\w{8}:[^:]*:[^:]*:|\w+:\d+: )"
    r"| \(errno=\d+\)| ?/proc/\d+/fd/\d+(:\d+)?|[:.]$"
)
# How OpenVPN's messages name the files of some options.
_FILES = {"private key": "key", "CA cert": "ca", "certificate file": "cert", "DH param": "dh"}
_WORD = re.compile(r"""[^\s:,;'"()\[\]?!=]+""")
_NO_SECRET = re.compile(rf"[A-Z]{{1,6}}|DEFAULT|@SECLEVEL|[\d.]{{1,5}}|{CIPHER_NAME.pattern}")
_MOST_LINES, _LONGEST_TEXT = 3, 500


def causes(entries: Iterable[Entry]) -> list[str]:
    """Return the lines that may say why OpenVPN failed."""
    return [
        entry.text
        for entry in entries
        if REMEDY.search(entry.text) or (entry.flags & _TROUBLE and not _NO_CAUSE.match(entry.text))
    ]


def explained(lines: list[str], config: Config) -> tuple[Option | None, str]:
    """Return the option that some lines of a log are about, and a text that is fit to show."""
    lines = list(dict.fromkeys(lines))[-_MOST_LINES:] or ["it ends without giving a cause"]
    text = "; ".join(_CLUTTER.sub("", REMEDY.sub("", line)) for line in lines)
    names = re.findall(r"--([a-z][a-z0-9-]*)", text)
    names += [name for words, name in _FILES.items() if words.lower() in text.lower()]
    arguments = " ".join(word for option in config.options for word in option.words)
    hidden = {word.strip(".") for word in _WORD.findall(arguments.upper())}

    def shown(match: re.Match[str]) -> str:
        word = match[0].upper().strip(".")
        is_secret = word in hidden and word and not _NO_SECRET.fullmatch(word)
        return "..." if is_secret or not word.isprintable() else match[0]

    return next(filter(None, map(config.last, names)), None), _WORD.sub(shown, text)[:_LONGEST_TEXT]
