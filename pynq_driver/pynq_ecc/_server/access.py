"""Who can reach the service: its address, its certificate and its token."""

import hmac
import ipaddress
import socket
import ssl
from dataclasses import dataclass, field
from typing import NoReturn

from .._errors import InvalidInput
from .._files import MIB, read_file
from .protocol import checked_token, is_loopback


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
        listener.setblocking(False)
        return listener

    def url(self, port: int) -> str:
        """Return the service's address, once its port is known."""
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"{'https' if self.tls else 'http'}://{host}:{port}"


def _no_passphrase() -> NoReturn:
    raise InvalidInput("--key has a passphrase: save a copy without, with `openssl pkey`")


def _tls(certificate: str, key: str | None) -> ssl.SSLContext:
    for path in (certificate, certificate if key is None else key):
        read_file(path, MIB)  # OpenSSL would not say which one is missing
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    try:
        context.load_cert_chain(certificate, key, _no_passphrase)
    except ssl.SSLError as error:
        cause = (error.reason or "").lower().replace("_", " ")
        raise InvalidInput(
            "--cert and --key must be a certificate and its private key, as PEM in ASCII"
            + f" ({cause})" * bool(cause)
        ) from None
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
