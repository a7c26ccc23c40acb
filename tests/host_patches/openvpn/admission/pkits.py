"""The end entities of NIST's Public Key Interoperability Test Suite, as cases."""

import functools
from importlib.resources import files

from cryptography.hazmat.primitives.serialization import pkcs12

from tests.host_patches.openvpn.admission import pki
from tests.host_patches.openvpn.admission.harness import Case

DATA = files("cryptography_vectors") / "x509/PKITS_data"
_CERTIFICATES = sorted(path.name.removesuffix(".crt") for path in (DATA / "certs").iterdir())
END_ENTITIES = [name for name in _CERTIFICATES if name.endswith("EE")]
# Its key is incomplete without its CA's, so no peer can load it.
END_ENTITIES.remove("ValidDSAParameterInheritanceTest5EE")
_ANCHOR = "TrustAnchorRootCertificate"


def _elements(data):
    """Split the contents of a DER SEQUENCE. `cryptography` refuses some of these certificates."""

    def split(data):
        count = data[1] - 0x80 if data[1] > 0x80 else 0
        end = 2 + count + (int.from_bytes(data[2 : 2 + count], "big") if count else data[1])
        return data[:end], data[2 + count : end], data[end:]

    rest = split(data)[1]
    while rest:
        element, _, rest = split(rest)
        yield element


def _loosely(name):
    values = (list(_elements(part))[1][2:] for rdn in _elements(name) for part in _elements(rdn))
    return frozenset(b"".join(value.lower().split()) for value in values)


@functools.cache
def _read(path):
    """Return a certificate or a CRL, its issuer, and the certificate's subject."""
    data = (DATA / path).read_bytes()
    sequences = [each for each in _elements(next(_elements(data))) if each[0] == 0x30]
    return data, _loosely(sequences[1]), path.endswith(".crt") and _loosely(sequences[3])


def case(name, intermediates_are_trusted, **options):
    data, issuer, _ = _read(f"certs/{name}.crt")
    key = pkcs12.load_key_and_certificates((DATA / f"pkcs12/{name}.p12").read_bytes(), b"password")[
        0
    ]
    root, _, root_name = _read(f"certs/{_ANCHOR}.crt")
    authorities = [
        _read(f"certs/{each}.crt")
        for each in _CERTIFICATES
        if not each.endswith("EE") and each != _ANCHOR
    ]
    issuers, chain = [issuer], []
    for wanted in issuers:
        for found, its_issuer, subject in authorities:
            if subject == wanted != root_name:
                chain.append(pki.Certificate(b"", 0, None, found))
                issuers += [its_issuer] if its_issuer not in issuers else []
    lists = (
        _read(f"crls/{each}") for each in sorted(path.name for path in (DATA / "crls").iterdir())
    )
    crls = "".join(
        pki.pem("X509 CRL", each) for each, signer, _ in lists if signer in (*issuers, root_name)
    )
    trusted, sent = [pki.Certificate(b"", 0, None, root)], [pki.Certificate(b"", 0, key, data)]
    (trusted if intermediates_are_trusted else sent).extend(chain)
    return Case(trusted, sent, crls, **options)
