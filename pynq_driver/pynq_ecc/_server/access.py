"""Who can reach the service: its address, its certificate and its token."""

import hmac
import ipaddress
import socket
import ssl
from dataclasses import dataclass, field
from typing import NoReturn

from .._ecc import encoded_keys
from .._errors import InvalidInput
from .._files import MIB, read_file
from .protocol import checked_token, is_loopback

MOST_KEY_BITS = 4096
MOST_PEM_BYTES = 64 << 10  # every connection holds a copy of the chain during its handshake
_SOCKET_BUFFER_BYTES = 64 << 10  # which Linux doubles
_NO_PAIR = "--cert and --key must be a certificate and its private key, as PEM in ASCII"


@dataclass(frozen=True)
class Access:
    """An address to serve on, with the protection that it needs."""

    host: str
    port: int
    tls: ssl.SSLContext | None
    token: str | None = field(repr=False)

    def admits(self, authorization: str) -> bool:
        """Say whether a request with this Authorization header may pass."""
        if self.token is None:
            return True
        kind, _, shown = authorization.partition(" ")
        matches = hmac.compare_digest(shown.strip().encode(), self.token.encode())
        return kind.lower() == "bearer" and matches

    def listen(self) -> socket.socket:
        """Return the bound socket."""
        family = socket.AF_INET6 if ":" in self.host else socket.AF_INET
        try:
            listener = socket.create_server((self.host, self.port), family=family)
        except OSError as error:
            raise InvalidInput(f"cannot listen: {error.strerror}") from None
        # Connections inherit these. The kernel would let each grow to megabytes.
        for buffer in (socket.SO_RCVBUF, socket.SO_SNDBUF):
            listener.setsockopt(socket.SOL_SOCKET, buffer, _SOCKET_BUFFER_BYTES)
        listener.setblocking(False)
        return listener

    def url(self, port: int) -> str:
        """Return the service's address, once its port is known."""
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"{'https' if self.tls else 'http'}://{host}:{port}"


def _no_passphrase() -> NoReturn:
    raise InvalidInput("--key has a passphrase: save a copy without, with `openssl pkey`")


def _check_key(data: bytes) -> None:
    """Refuse a key that would stall OpenSSL's loader, or every client at each handshake."""
    try:
        key = encoded_keys.private_key(encoded_keys.private_block(data).der)
    except ValueError:
        if b"ENCRYPTED" in data:
            _no_passphrase()
        raise InvalidInput(_NO_PAIR) from None
    if key.kind in (encoded_keys.DH, encoded_keys.DSA, encoded_keys.UNNAMED_CURVE):
        raise InvalidInput(f"--key is a key of {key.kind}: use one of P-256 or RSA")
    if (bits := max(key.numbers, default=0).bit_length()) > MOST_KEY_BITS:
        raise InvalidInput(f"--key has {bits:,} bits, past the limit of {MOST_KEY_BITS:,}")


def _tls(certificate: str, key: str | None) -> ssl.SSLContext:
    chain = read_file(certificate, MOST_PEM_BYTES)
    _check_key(chain if key is None else read_file(key, MOST_PEM_BYTES))
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    if ssl.OPENSSL_VERSION_INFO < (3, 5):
        # Or any stranger could choose ffdhe8192, which costs 300 times as much. Python can name
        # only one group, and every client has this one.
        context.set_ecdh_curve("prime256v1")
    try:
        context.load_cert_chain(certificate, key, _no_passphrase)
    except ssl.SSLError as error:
        cause = (error.reason or "").lower().replace("_", " ")
        raise InvalidInput(f"{_NO_PAIR} ({cause})" if cause else _NO_PAIR) from None
    return context


def checked_access(
    host: str, port: int, certificate: str | None, key: str | None, token_file: str | None
) -> Access:
    """Read the command's options, and refuse to serve other machines unprotected."""
    try:
        address = "127.0.0.1" if host == "localhost" else str(ipaddress.ip_address(host))
    except ValueError:
        raise InvalidInput("--host must be an IP address, or 0.0.0.0 for all of IPv4") from None
    if not 0 <= port <= 0xFFFF:
        raise InvalidInput("--port must be from 1 to 65535, or 0 for any that is free")
    if key is not None and certificate is None:
        raise InvalidInput("--key needs --cert")
    needed = {"TLS (--cert and --key)": certificate, "a token (--token-file)": token_file}
    missing = [what for what, given in needed.items() if given is None]
    if missing and not is_loopback(address):
        raise InvalidInput(f"{address} is not loopback, so it needs {' and '.join(missing)}")
    token = None
    if token_file is not None:
        # By another name, since somebody will give the token itself in place of its file.
        name = "the file of --token-file"
        token = checked_token(read_file(token_file, MIB, name), name)
    return Access(address, port, None if certificate is None else _tls(certificate, key), token)
