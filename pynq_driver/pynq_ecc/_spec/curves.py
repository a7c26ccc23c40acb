"""Domain parameters of the three curves (SP 800-186 and RFC 7748)."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Curve:
    """A curve over the prime field `p`, with a generator of prime order `n`.

    The NIST curves are y^2 = x^3 - 3x + coefficient. Curve25519 is y^2 = x^3 + coefficient x^2 + x.
    """

    name: str
    code: int  # as it stands in a command word
    bits: int  # of a scalar or coordinate on the wire
    p: int
    n: int
    coefficient: int
    gx: int
    gy: int


def _hex(*parts: str) -> int:
    return int("".join(parts), 16)


P384 = Curve(
    name="P-384",
    code=0,
    bits=384,
    p=2**384 - 2**128 - 2**96 + 2**32 - 1,
    n=_hex(
        "ffffffffffffffffffffffffffffffffffffffffffffffff",
        "c7634d81f4372ddf581a0db248b0a77aecec196accc52973",
    ),
    coefficient=_hex(
        "b3312fa7e23ee7e4988e056be3f82d19181d9c6efe814112",
        "0314088f5013875ac656398d8a2ed19d2a85c8edd3ec2aef",
    ),
    gx=_hex(
        "aa87ca22be8b05378eb1c71ef320ad746e1d3b628ba79b98",
        "59f741e082542a385502f25dbf55296c3a545e3872760ab7",
    ),
    gy=_hex(
        "3617de4a96262c6f5d9e98bf9292dc29f8f41dbd289a147c",
        "e9da3113b5f0b8c00a60b1ce1d7e819d7a431d7c90ea0e5f",
    ),
)

P256 = Curve(
    name="P-256",
    code=1,
    bits=256,
    p=2**256 - 2**224 + 2**192 + 2**96 - 1,
    n=0xFFFFFFFF00000000FFFFFFFFFFFFFFFFBCE6FAADA7179E84F3B9CAC2FC632551,
    coefficient=0x5AC635D8AA3A93E7B3EBBD55769886BC651D06B0CC53B0F63BCE3C3E27D2604B,
    gx=0x6B17D1F2E12C4247F8BCE6E563A440F277037D812DEB33A0F4A13945D898C296,
    gy=0x4FE342E2FE1A7F9B8EE7EB4A7C0F9E162BCE33576B315ECECBB6406837BF51F5,
)

CURVE25519 = Curve(
    name="Curve25519",
    code=2,
    bits=256,
    p=2**255 - 19,
    n=2**252 + 0x14DEF9DEA2F79CD65812631A5CF5D3ED,
    coefficient=486662,
    gx=9,
    gy=0x20AE19A1B8A086B4E01EDD2C7748D14C923D4D7E6D7C61B229E9C5A27ECED3D9,
)

NIST_CURVES = (P384, P256)
CURVES = (P384, P256, CURVE25519)
