"""As much of PEM (RFC 7468) and DER as keys need. Malformed data raises `ValueError`."""

import base64
import re
from collections.abc import Iterator
from typing import NamedTuple

INTEGER, BIT_STRING, OCTET_STRING, OBJECT_IDENTIFIER, SEQUENCE = 2, 3, 4, 6, 0x30
CONTEXT = 0xA0  # the tag [0] of an optional field, which [1] and the others follow

_BEGIN = "-----BEGIN "
_MOST_FIELDS = 16  # a certificate and an RSA key have ten
_MOST_IDENTIFIER_BYTES = 32
_HEADER = re.compile(rb"(Proc-Type|DEK-Info): *(\S+)")


def is_pem(data: object) -> bool:
    """Say whether a value is text or bytes in which a block of PEM begins."""
    if isinstance(data, str):
        return _BEGIN in data
    return isinstance(data, bytes) and _BEGIN.encode() in data


class PemBlock(NamedTuple):
    """`dek_info` is the cipher and the IV of a key in OpenSSL's traditional encryption."""

    der: bytes
    dek_info: bytes | None = None


def pem_blocks(data: bytes, *labels: str) -> Iterator[PemBlock]:
    """Yield the blocks whose label ends with one of these."""
    endings = tuple(label.encode() for label in labels)
    for text in data.split(_BEGIN.encode())[1:]:
        label, _, rest = text.partition(b"-----")
        body, end, _ = rest.partition(b"-----END " + label[:64] + b"-----")
        if end and label.endswith(endings):
            letters = b"".join(_HEADER.sub(b"", body).split())
            headers = dict(_HEADER.findall(body))
            yield PemBlock(base64.b64decode(letters, validate=True), headers.get(b"DEK-Info"))


class Element(NamedTuple):
    """One value of DER."""

    tag: int
    contents: bytes

    def expect(self, tag: int) -> bytes:
        """Return the contents, if the tag is this one."""
        if self.tag != tag:
            raise ValueError("an element has the wrong tag")
        return self.contents

    def fields(self) -> "list[Element]":
        """Return the elements of a sequence."""
        rest = self.expect(SEQUENCE)
        found: list[Element] = []
        while rest:
            if len(found) == _MOST_FIELDS:
                raise ValueError("a sequence is too long")
            field, rest = split(rest)
            found.append(field)
        return found

    def integer(self) -> int:
        """Return an integer. Keys hold no negative ones."""
        contents = self.expect(INTEGER)
        if not contents or contents[0] & 0x80:
            raise ValueError("an integer is empty or negative")
        return int.from_bytes(contents, "big")

    def bits(self) -> bytes:
        """Return a bit string of whole bytes."""
        contents = self.expect(BIT_STRING)
        if contents[:1] != b"\0":
            raise ValueError("a bit string ends inside a byte")
        return contents[1:]

    def identifier(self) -> str:
        """Return an object identifier, with dots."""
        contents = self.expect(OBJECT_IDENTIFIER)
        if not 0 < len(contents) <= _MOST_IDENTIFIER_BYTES or contents[-1] & 0x80:
            raise ValueError("an object identifier is malformed")
        arcs, arc = [], 0
        for byte in contents:
            arc = (arc << 7) | (byte & 0x7F)
            if byte < 0x80:
                arcs.append(arc)
                arc = 0
        first = min(arcs[0] // 40, 2)
        return ".".join(map(str, (first, arcs[0] - 40 * first, *arcs[1:])))

    def algorithm(self) -> "tuple[str, Element]":
        """Return an AlgorithmIdentifier's name and parameters. Absent ones have the tag 0."""
        name, *parameters = self.fields()
        return name.identifier(), parameters[0] if parameters else Element(0, b"")


def split(data: bytes) -> tuple[Element, bytes]:
    """Return the first element, and what follows it."""
    tag, length = data[:2]
    start = 2
    if length & 0x80:
        start += length & 0x7F
        length = int.from_bytes(data[2:start], "big")
    if start + length > len(data):
        raise ValueError("an element is cut short")
    return Element(tag, data[start : start + length]), data[start + length :]


def parse(data: bytes) -> Element:
    """Return the one element that the data holds."""
    element, rest = split(data)
    if rest:
        raise ValueError("data follows the element")
    return element
