"""The offsets and codes that the layout's page has published never change."""

from pynq_ecc._spec import layout
from pynq_ecc._spec.curves import CURVES

NIST, ALL = ("P-384", "P-256"), ("P-384", "P-256", "Curve25519")
OPERATIONS = {
    "identify": (1, ("P-384",), ""),
    "mod_mul": (2, ALL, "x y"),
    "mod_add": (3, ALL, "x y"),
    "mod_sub": (4, ALL, "x y"),
    "mod_halve": (5, ALL, "x"),
    "mod_inv": (6, ALL, "x"),
    "multiply": (7, NIST, "x y randomiser scalar"),
    "multiply_base": (8, NIST, "randomiser scalar"),
    "ecdh": (9, NIST, "x y randomiser scalar"),
    "muladd": (10, NIST, "x y randomiser scalar scalar2 x2 y2"),
    "sign": (11, NIST, "randomiser scalar scalar2 digest"),
    "verify": (12, NIST, "x y randomiser scalar scalar2 digest"),
    "x25519": (13, ("Curve25519",), "x randomiser scalar"),
    "order_mul": (14, NIST, "x y"),
}
OFFSETS = (
    "identity=0 version=1 capabilities=2 multiplier_bits=6 instruction_set=7 status=8 tag_echo=9 "
    "command_echo=10 cycles=11 result_x=12 result_y=24 result_sum=36 command=64 tag=65 "
    "request_sum=66 x=78 y=90 randomiser=102 scalar=114 blinding=126 scalar2=138 digest=150 "
    "x2=162 y2=174 rsa_modulus=192 rsa_constant=324 rsa_value=456 rsa_p=588 rsa_q=660 rsa_dp=732 "
    "rsa_dq=804 rsa_qinv=876"
)
REFUSALS = (
    "CONTROL_FAULT UNKNOWN_COMMAND BAD_CHECKSUM OPERAND_RANGE SCALAR_RANGE COORDINATE_RANGE "
    "NOT_ON_CURVE BAD_RANDOMISER NONCE_RANGE SIGNATURE_RANGE NOT_INVERTIBLE RESULT_FAULT "
    "ZERO_RESULT"
)


def test_the_fields():
    assert (layout.VERSION, layout.BUFFER_OFFSET, layout.NUMBER_WORDS) == (1, 0x1000, 12)
    assert set(OFFSETS.split()) <= {f"{name}={f.offset}" for name, f in layout.FIELDS.items()}


def test_the_commands():
    assert [curve.name for curve in sorted(CURVES, key=lambda curve: curve.code)][:3] == list(ALL)
    assert layout.SIGN.command(CURVES[1], hardened=True) == 11 + 256 + 65536
    found = {
        each.name: (each.code, tuple(curve.name for curve in each.curves), " ".join(each.inputs))
        for each in layout.OPERATIONS
    }
    assert OPERATIONS.items() <= found.items()


def test_the_statuses():
    assert layout.Status.OK == 0x600DC0DE
    for bit, name in enumerate(REFUSALS.split()):
        assert layout.Status[name] == 0xBAD00000 | 1 << bit
