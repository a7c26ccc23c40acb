"""Certificates in unusual encodings. A holder can write the unsigned parts of one anew."""

import subprocess
from dataclasses import replace

from tests.host_patches.openvpn.admission import pki
from tests.host_patches.openvpn.admission.common import SCRIPTS
from tests.host_patches.openvpn.admission.harness import Case

ROOT = pki.authority("CN=root", key="RSA-2048")
LEAF = pki.issue("CN=peer", ROOT)
OID = pki.oid("1.2.840.113549.1.1.11")
ALGORITHM = pki.sequence(OID, pki.NULL)
SIGNED, _, SIGNATURE = LEAF.der[4:].rpartition(ALGORITHM)


def padded(element):
    """Write an element's length with one byte too many."""
    tag, first = element[:2]
    if first < 0x80:
        return bytes([tag, 0x81]) + element[1:]
    return bytes([tag, first + 1, 0]) + element[2:]


def with_parts(algorithm=ALGORITHM, signature=SIGNATURE):
    return pki.sequence(SIGNED, algorithm, signature)


PADDED = {
    "the certificate": padded(LEAF.der),
    "the algorithm": with_parts(padded(ALGORITHM)),
    "the algorithm's OID": with_parts(pki.sequence(padded(OID), pki.NULL)),
    "the algorithm's parameters": with_parts(pki.sequence(OID, padded(pki.NULL))),
    "the signature": with_parts(signature=padded(SIGNATURE)),
}


def denied(encoding):
    """The peer sends this encoding, and a script refuses the fingerprint of the one in DER."""
    lines = f"{SCRIPTS}tls-verify '/bin/sh refuse.sh'"
    files = {"refuse.sh": f'[ "$tls_digest_sha256_0" != {LEAF.fingerprint} ]'}
    return Case([ROOT], [replace(LEAF, der=encoding)], lines=lines, files=files)


def with_a_spelt_out_curve(encode):
    """The peer's key gives its curve's parameters in place of its name, as `encode` writes them."""
    key = pki.key_of("secp256k1", "CN=peer")
    # mbedTLS reads such parameters only with a compressed generator, and not for NIST's curves.
    options = "-name secp256k1 -param_enc explicit -conv_form compressed -outform DER"
    parameters = subprocess.check_output(["openssl", "ecparam", *options.split()])
    algorithm = pki.sequence(pki.oid("1.2.840.10045.2.1"), encode(parameters))
    key_info = pki.sequence(algorithm, pki.public_part(key)[-68:])
    sent = [pki.issue("CN=peer", ROOT, key=key, key_info=key_info)]
    lines = "tls-version-max 1.2\ntls-groups secp256r1:secp256k1"
    return Case([ROOT], sent, lines=lines, peer_lines=lines)
