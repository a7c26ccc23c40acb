"""A short seeded fuzz, under ASan and UBSan, of the shim against mbedTLS's software."""

import pytest

from host_patches.mbedtls import build as mbedtls
from pynq_ecc import reference
from pynq_ecc._spec.curves import CURVE25519, NIST_CURVES
from tests.host_patches.mbedtls import programs
from tests.host_patches.mbedtls.fuzzing import against_software
from tests.host_patches.mbedtls.programs import INVALID_KEY, Client
from tests.host_patches.mbedtls.samples import times_generator


def draw_number(rng, modulus):
    if rng.random() < 0.7:
        return rng.randrange(1, modulus)
    edge = rng.choice([0, modulus, 2 ** (32 * rng.randrange(1, 15)), -rng.randrange(modulus)])
    return edge + rng.randrange(-2, 3)


def draw_point(rng, curve):
    x, y = times_generator(rng.choice([1, 2, curve.n - 1, rng.randrange(1, curve.n)]), curve)
    if rng.random() < 0.8:
        return x, y
    stray = draw_number(rng, curve.p)
    return rng.choice([(stray, y), (x, stray), (x + curve.p, y), (x, y - curve.p), (x, y, stray)])


def draw_digest(rng):
    length = rng.choice([0, 1, 20, 31, 32, 33, 47, 48, 49, 64])
    return rng.choice(
        [bytes(length), b"\xff" * length, rng.randbytes(length), rng.randbytes(length)]
    )


def draw_verification(rng, curve):
    key, digest = rng.randrange(1, curve.n), draw_digest(rng) or b"\1"
    r, s = reference.sign(key, digest, rng.randrange(1, curve.n), curve)
    good = [times_generator(key, curve), digest, r, s]
    other = [draw_point(rng, curve), draw_digest(rng), *(draw_number(rng, curve.n) for _ in "rs")]
    spoilt = rng.randrange(8)
    return [other[i] if i == spoilt else value for i, value in enumerate(good)]


def draw_request(rng):
    if rng.random() < 0.15:
        clamped = rng.getrandbits(251) << 3 | 1 << 254
        scalar = clamped if rng.random() < 0.8 else draw_number(rng, 2**256)
        u = draw_number(rng, CURVE25519.p)
        return rng.choice(["mul", "ecdh"]), "Curve25519", scalar, (u, rng.choice([0, 7]))
    curve = rng.choice(NIST_CURVES)

    def term():
        return [draw_number(rng, curve.n), draw_point(rng, curve)]

    name, draw = rng.choice(
        [
            ("mul", term),
            ("ecdh", term),
            ("muladd", lambda: term() + term()),
            ("sign", lambda: [draw_number(rng, curve.n), draw_digest(rng)]),
            ("verify", lambda: draw_verification(rng, curve)),
        ]
    )
    return name, curve.name, *draw()


def fuzz(core, policy, hardened, count, *program):
    fuzzed = against_software(Client, draw_request, core, policy, hardened, count, *program)
    with_bit_255 = sum(
        request[1] == "Curve25519" and request[3][0] >> 255 == 1 and answer != INVALID_KEY
        for request, answer in fuzzed.answered
    )
    assert policy == "check" or fuzzed.stats.software_multiplications == with_bit_255
    assert fuzzed.stats.calls >= count - fuzzed.errors


@pytest.mark.parametrize(
    ("policy", "hardened", "count"),
    [
        ("require", 0, 400),
        ("require", 1, 100),
        ("check", 0, 100),
        pytest.param("require", 0, 10_000, marks=pytest.mark.slow),
    ],
)
def test_the_shim_gives_the_results_and_errors_of_software(core, policy, hardened, count):
    fuzz(core, policy, hardened, count)


def test_the_cortex_a9_build_with_its_narrower_limbs_agrees_too(core, tmp_path):
    fuzz(core, "require", 0, 100, programs.build_for_arm("client", tmp_path), programs.QEMU)


@pytest.mark.parametrize(
    ("good", "bad", "report"),
    [
        ("mpi->s > 0 && ", "", "they differ on"),
        ("i < mpi->n;", "i <= mpi->n;", "AddressSanitizer|runtime error"),
    ],
    ids=["a lost sign", "a read past the end"],
)
def test_a_planted_defect_is_found(core, tmp_path, good, bad, report):
    source = mbedtls.SHIM / "convert.c"
    program = programs.build_with_defect(
        "client", "sanitized", programs.SANITIZED, source, good, bad, tmp_path
    )
    with pytest.raises(AssertionError, match=report):
        fuzz(core, "require", 0, 400, program)
