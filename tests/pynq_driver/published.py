"""NIST's and the RFCs' vectors, from the cryptography-vectors package."""

import hashlib
import re

from cryptography.hazmat.primitives.serialization import load_pem_private_key
from cryptography_vectors import open_vector_file


def _text(name):
    with open_vector_file(f"asymmetric/{name}", "r") as file:
        return file.read()


def _records(text):
    blocks = re.split(r"\n\s*\n", text)
    found = [dict(re.findall(r"^(\w+) = (.*?)\s*$", block, re.MULTILINE)) for block in blocks]
    return [record for record in found if len(record) > 1]


def _sections(name, heading):
    """Yield the match of each heading that fits the pattern, with the records under it."""
    parts = re.split(r"^\[([PKB]-\d+.*|E[A-E] - .*)\]\s*$", _text(name), flags=re.MULTILINE)
    for title, body in zip(parts[1::2], parts[2::2], strict=True):
        if match := re.fullmatch(heading, title):
            yield match, _records(body)


def point(record, prefix="Q"):
    return int(record[prefix + "x"], 16), int(record[prefix + "y"], 16)


def passes(record):
    return record["Result"].startswith("P")


def fips(name, curve, count):
    """Return a FIPS 186-3 file's records; those with a message gain its digest and signature."""
    found = []
    for match, records in _sections(f"ECDSA/FIPS_186-3/{name}", rf"{curve}(?:,SHA-(\d+))?"):
        for record in records:
            if match[1]:
                message = bytes.fromhex(record["Msg"])
                record["digest"] = hashlib.new(f"sha{match[1]}", message).digest()
                record["signature"] = int(record["R"], 16), int(record["S"], 16)
        found += records
    assert len(found) == count
    return found


def key_agreements(curve):
    """Return SP 800-56A's static ECDH records, of both parties."""
    heading = {"P-256": "EC - .*", "P-384": "ED - .*"}[curve]
    names = [f"ECDH/KASValidityTest_ECCStaticUnified_NOKC_ZZOnly_{x}.fax" for x in ("init", "resp")]
    found = [record for name in names for _, part in _sections(name, heading) for record in part]
    assert len(found) == 60
    return found


def rfc6979(curve):
    """Return the private key, and pairs of a digest and its DER signature."""
    text = _text("ECDSA/RFC6979/evppkey_ecdsa_rfc6979.txt")
    pem = re.search(rf"PrivateKey={curve}_PRIV\n(.*?END PRIVATE KEY-----)", text, re.DOTALL)[1]
    cases = [
        (
            hashlib.new(record["DigestSign"], record["Input"].strip('"').encode()).digest(),
            bytes.fromhex(record["Output"]),
        )
        for record in _records(text)
        if record.get("Key") == f"{curve}_PRIV" and "DigestSign" in record
    ]
    assert len(cases) == 10
    return load_pem_private_key(pem.encode(), None), cases


def rfc7748():
    """Return triples of a scalar, u and the result."""
    names = ("INPUT_SCALAR", "INPUT_U", "OUTPUT_U")
    records = _records(_text("X25519/rfc7748.txt"))
    assert len(records) == 3
    return [[bytes.fromhex(record[name]) for name in names] for record in records]
