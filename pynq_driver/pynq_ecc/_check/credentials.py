"""What a config's certificates, key and CRLs hold. Whether they load is for OpenVPN to say."""

import base64
import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime, timezone
from itertools import islice
from typing import NamedTuple

from .._ecc import asn1, encoded_keys
from .._errors import InvalidInput
from .._spec.curve_names import curve_called
from .config import Config, ForbiddenFile, MissingFile, Option
from .findings import Findings
from .programs import output_of

MOST_CERTIFICATES = 1000  # in all of a config's files
MOST_FOLDER_ENTRIES = 4 * MOST_CERTIFICATES  # `capath` has a link and maybe a CRL beside each

_OTHER_FILES = ("dh", "tls-auth", "tls-crypt", "tls-crypt-v2", "askpass")
_UTC_TIME, _GENERALIZED_TIME = 0x17, 0x18


class Kind(NamedTuple):
    """A kind of key, or of key exchange."""

    name: str
    rsa_bits: int = 0  # only if the core could take such a key


@dataclass
class Credentials:
    """Certificates are in DER. Without a kind, the config's own could not be read."""

    chain: list[bytes] = field(default_factory=list)
    trusted: list[bytes] = field(default_factory=list)
    own: Kind | None = None
    authorities: list[Kind] = field(default_factory=list)
    is_readable: bool = True  # every file, by this user
    is_locked: bool = False  # the key, by a password that no file holds


def _kinds(certificates: list[bytes]) -> Iterator[Kind]:
    for certificate in certificates:
        with suppress(ValueError):
            key = encoded_keys.certificate_key(certificate)
            if key.kind == encoded_keys.RSA:
                bits = key.numbers[0].bit_length()
                yield Kind(f"RSA-{bits}", bits)
            else:
                curve = curve_called(key.kind) if key.is_ec else None
                yield Kind(curve.name if curve else key.kind)


def crl_of(config: Config) -> Option | None:
    """Return the option that names the CRLs, if any peer is checked against them."""
    option = config.last("crl-verify")
    is_a_folder = option and option.words[1:] == ("dir",)
    return None if is_a_folder or config.value("verify-client-cert") == "none" else option


def _signed_fields(der: bytes) -> list[asn1.Element]:
    """Return what a certificate or a CRL says, from its signature's algorithm on."""
    signed, _, _ = asn1.split(der)[0].fields()
    return [each for each in signed.fields() if each.tag not in (asn1.CONTEXT, asn1.INTEGER)]


def _roots(certificates: list[bytes]) -> set[asn1.Element]:
    """Return the names of those that are their own issuers."""
    names = set()
    for certificate in certificates:
        with suppress(ValueError):
            _, issuer, _, subject, *_ = _signed_fields(certificate)
            if issuer == subject:
                names.add(subject)
    return names


def _issuers_out_of_date(crls: list[bytes]) -> set[asn1.Element]:
    """Return the names of the CAs all of whose CRLs have expired."""
    expired: set[asn1.Element] = set()
    current: set[asn1.Element] = set()
    for crl in crls:
        with suppress(ValueError, KeyError):
            _, issuer, _, until, *_ = _signed_fields(crl)
            year = {_UTC_TIME: "%y", _GENERALIZED_TIME: "%Y"}[until.tag]
            end = datetime.strptime(until.contents.decode(), f"{year}%m%d%H%M%S%z")
            (expired if end < datetime.now(timezone.utc) else current).add(issuer)
    return expired - current


class _Reader:
    def __init__(self, config: Config, findings: Findings) -> None:
        self.credentials = Credentials()
        self._config, self._findings = config, findings
        self._count = 0

    def contents(self, option: Option | None) -> bytes | None:
        """Return an option's bytes, or record why not."""
        try:
            return self._config.contents(option) if option else None
        except MissingFile as error:
            self._findings.against_both.add(None, str(error))
        except ForbiddenFile as error:
            self._findings.doubts.add(None, f"no OpenVPN was tried, as {error}")
            self.credentials.is_readable = False
        return None

    def _pem(self, option: Option | None) -> bytes | None:
        data = self.contents(option)
        if data and b"-----\r" in data and b"\n" not in data.rstrip():
            self._findings.against_both.add(option, "it ends its lines with CR alone, not LF")
            return None
        return data

    def _blocks(self, data: bytes, option: Option, label: str) -> list[bytes]:
        self._count += data.count(f"{label}-----".encode()) // 2
        if self._count > MOST_CERTIFICATES:
            raise InvalidInput(
                f"{option.place} takes the config past the limit of "
                f"{MOST_CERTIFICATES:,} certificates and CRLs"
            )
        found = []
        with suppress(ValueError):
            for block in asn1.pem_blocks(data, label):
                found.append(block.der)
        return found

    def certificates(self, name: str) -> list[bytes]:
        option = self._config.last(name)
        data = self._pem(option)
        if option is None or data is None:
            return []
        if b"CERTIFICATE-----" not in data:
            self._findings.against_both.add(option, "there is no certificate in PEM")
        return self._blocks(data, option, "CERTIFICATE")

    def in_folder(self) -> list[bytes]:
        option = self._config.last("capath")
        if option is None or not os.access(folder := self._config.path(option), os.R_OK):
            return []
        with suppress(NotADirectoryError), os.scandir(folder) as entries:
            names = sorted(entry.name for entry in islice(entries, MOST_FOLDER_ENTRIES + 1))
            if len(names) > MOST_FOLDER_ENTRIES:
                limit = f"the limit of {MOST_FOLDER_ENTRIES:,} files"
                raise InvalidInput(f"{option.place} names a folder that is past {limit}")
            found = []
            for name in names:
                if name.rpartition(".")[2].isdigit():
                    with suppress(MissingFile, ForbiddenFile):  # OpenSSL passes over these too
                        data = self._config.read(folder / name, option)
                        found += self._blocks(data, option, "CERTIFICATE")
            return found
        return []

    def in_pkcs12(self) -> list[bytes]:
        option = self._config.last("pkcs12")
        data = self.contents(option)
        if option is None or data is None:
            return []
        if option.inline is not None:
            with suppress(ValueError):
                data = base64.b64decode(data)
        # In a process with limits, since the file says how much work it takes to open.
        text = output_of(["openssl", "pkcs12", "-nokeys", "-passin", "pass:"], data)
        found = self._blocks(text, option, "CERTIFICATE")
        if not found:
            self._findings.notes.add(option, "it has a password or is damaged, so it was not read")
            self.credentials.is_locked = not self._config.value("askpass")
        return found

    def read_key(self) -> None:
        option, credentials = self._config.last("key"), self.credentials
        data = self._pem(option)
        if data is None:
            return
        if b"ENCRYPTED" in data:
            credentials.is_locked = not self._config.value("askpass")
            return
        with suppress(ValueError):
            key = encoded_keys.private_key(encoded_keys.private_block(data).der)
            if credentials.own and key.has_more_primes:
                credentials.own = Kind(f"multi-prime {credentials.own.name}")

    def read_crls(self) -> None:
        option = crl_of(self._config)
        data = self._pem(option)
        if option is None or data is None:
            return
        crls = self._blocks(data, option, "X509 CRL")
        expired, roots = _issuers_out_of_date(crls), _roots(self.credentials.trusted)
        if not crls:
            self._findings.against_both.add(option, "it has no CRL in PEM, so no peer gets in")
        elif roots and roots <= expired:
            self._findings.against_both.add(option, "it has expired, so no peer gets in")
        elif expired:
            self._findings.notes.add(option, "a CRL has expired, so no peer of that CA gets in")


def read_credentials(config: Config, findings: Findings) -> Credentials:
    """Read every file that a trial would give OpenVPN, within the limits."""
    reader = _Reader(config, findings)
    credentials, packed = reader.credentials, reader.in_pkcs12()
    credentials.chain = packed[:1] or reader.certificates("cert")
    credentials.chain += reader.certificates("extra-certs")
    credentials.trusted = (reader.certificates("ca") or packed[1:]) + reader.in_folder()
    if config.last("cert", "pkcs12"):
        credentials.own = next(_kinds(credentials.chain[:1]), None)
    credentials.authorities = list(dict.fromkeys(_kinds(credentials.trusted)))
    if credentials.trusted and not _roots(credentials.trusted):
        findings.doubts.add(config.last("ca", "capath"), "it has no root, and each chain needs one")
    reader.read_key()
    reader.read_crls()
    for option in filter(None, map(config.last, _OTHER_FILES)):
        is_unused = option.name == "dh" and (option.value == "none" or not config.is_tls_server)
        if option.words and not is_unused:
            reader.contents(option)
    return credentials
