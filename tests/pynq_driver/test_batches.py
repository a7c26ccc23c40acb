"""`sign_many` and `verify_many` give what the single calls do."""

import pytest

from pynq_ecc import InvalidInput, reference

DIGESTS = [bytes([index]) * 32 for index in range(5)]


def test_a_batch_is_its_single_calls(ecc, curve):
    public = reference.multiply(7, curve=curve)
    signatures = ecc.sign_many(7, DIGESTS, curve)
    assert signatures == [ecc.sign(7, digest, curve) for digest in DIGESTS]
    signatures[3] = signatures[2]
    assert ecc.verify_many([public] * 5, DIGESTS, signatures, curve) == [1, 1, 1, 0, 1]
    with pytest.raises(InvalidInput, match="item 1: the public key is not on"):
        ecc.verify_many([public, (1, 2)], DIGESTS[:2], signatures[:2], curve)
