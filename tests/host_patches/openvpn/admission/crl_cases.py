"""Cases of `crl-verify`."""

import base64

from tests.host_patches.openvpn.admission import pki
from tests.host_patches.openvpn.admission.common import (
    LEAF,
    LOWER_LEAF,
    MIDDLE,
    ROOT,
    admitted,
    below,
    leaf,
    refused,
)
from tests.host_patches.openvpn.admission.pki import authority, crl, der, extension

ADDRESS = "http://example.org/1.crl"
DELTA = extension(27, pki.integer(1), True)
REVOKED = leaf(subject="CN=gone")


def files():
    text = crl(ROOT, [REVOKED])
    begin, *body, end = text.splitlines()
    forms = {
        "as it is": text,
        "and a blank line": text + "\n",
        "without the last newline": text.rstrip(),
        "from Windows": "\ufeff" + text.replace("\n", "\r\n"),
        "with spaces at the ends of lines": text.replace("\n", " \n"),
        "on one line": f"{begin}\n{''.join(body)}\n{end}\n",
        "after its own listing": f"Certificate Revocation List (CRL):\n    Version 2\n{text}",
        "and a certificate": text + pki.bundle([ROOT]),
        "after a certificate and another CA's": pki.bundle([ROOT]) + crl(MIDDLE) + text,
        "after one on Ed25519": crl(authority("CN=other", key="Ed25519")) + text,
    }
    for title, form in forms.items():
        yield f"a CRL {title}", admitted([ROOT], [LEAF], form)
        yield f"revoked by a CRL {title}", refused([ROOT], [REVOKED], form)
    yield "an inline CRL", admitted([ROOT], [LEAF], lines=f"<crl-verify>\n{text}</crl-verify>")
    yield "an empty CRL file", refused([ROOT], [LEAF], "")
    yield "a CRL in DER", refused([ROOT], [LEAF], base64.b64decode("".join(body)))
    yield "a second CRL cut short", admitted([ROOT], [LEAF], text + text[:99], limit="cut short")


def contents():
    unknown = extension(pki.PRIVATE_OID, pki.NULL, True)
    yield "an expired CRL", refused([ROOT], [LEAF], crl(ROOT, days=(-2, -1)))
    yield "a CRL from the future", refused([ROOT], [LEAF], crl(ROOT, days=(1, 2)))
    yield "a CRL without an end", admitted([ROOT], [LEAF], crl(ROOT, days=(-1,)))
    yield "a CRL with a wrong signature", refused([ROOT], [LEAF], crl(ROOT, is_damaged=True))
    yield "a CRL signed with SHA-1", admitted([ROOT], [LEAF], crl(ROOT, digest="SHA1"))
    yield (
        "a CRL with an unknown critical extension",
        refused([ROOT], [LEAF], crl(ROOT, [], [unknown])),
    )
    yield "no CRL of the peer's CA", admitted([ROOT], [LOWER_LEAF, MIDDLE], crl(ROOT))
    yield "a root that revokes itself", refused([ROOT], [LEAF], crl(ROOT, [ROOT]))
    sent = below(pki.key_usage(pki.SIGN_CERTIFICATES))
    yield "a CA that may not sign CRLs", refused([ROOT], sent, crl(sent[1]))
    expired, held = crl(ROOT, days=(-3, -2)), crl(ROOT, [LEAF], days=(-2, 1))
    yield "an expired CRL and its successor", admitted([ROOT], [LEAF], expired + crl(ROOT))
    yield "a hold that a later CRL lifts", admitted([ROOT], [LEAF], held + crl(ROOT))
    yield (
        "revoked by a delta CRL",
        refused([ROOT], [LEAF], crl(ROOT, days=(-2, 1)) + crl(ROOT, [LEAF], [DELTA])),
    )
    with_delta = held + crl(ROOT, [], [DELTA])
    yield (
        "revoked by the base of a delta CRL",
        admitted([ROOT], [LEAF], with_delta, limit="revoked"),
    )
    crowd = [pki.Certificate(b"", serial, None, b"") for serial in range(10**6, 10**6 + 999)]
    yield "one of a thousand revoked", refused([ROOT], [LEAF], crl(ROOT, [*crowd, LEAF]))


def scopes():
    own = leaf(pki.distribution_point(ADDRESS), issuer=MIDDLE)

    def part(address, revoked=()):
        return crl(MIDDLE, revoked, [pki.issuing_point(pki.point_name(address))])

    def only(number):
        return crl(MIDDLE, [], [pki.issuing_point(der(0x80 + number, b"\xff"))])

    elsewhere = part("http://example.org/2.crl")
    yield "a CRL for the peer's point", admitted([ROOT], [own, MIDDLE], elsewhere + part(ADDRESS))
    yield "revoked at its point", refused([ROOT], [own, MIDDLE], elsewhere + part(ADDRESS, [own]))
    yield "a CRL for another point", refused([ROOT], [own, MIDDLE], elsewhere)
    yield "a CRL only for leaves", admitted([ROOT], [own, MIDDLE], only(1))
    yield "a CRL only for CAs", refused([ROOT], [own, MIDDLE], only(2))


def folders():
    for serial in (4660, -4660, 2**159 - 1):
        files = {f"revoked/{serial}": ""}
        for make, own in ((refused, serial), (admitted, serial % 2**16 + 1)):
            case = make([ROOT], [leaf(serial=own)], lines="crl-verify revoked dir", files=files)
            yield f"serial {own} where a folder revokes {serial}", case


def every():
    for group in (files, contents, scopes, folders):
        yield from group()
