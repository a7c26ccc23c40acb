"""A short seeded fuzz, under ASan and UBSan, of the shim's RSA against mbedTLS's software."""

from dataclasses import replace

import gmpy2
import pytest

from host_patches.lib import build as library
from pynq_ecc._spec.rsa_keys import PublicKey
from tests.host_patches.mbedtls import programs
from tests.host_patches.mbedtls.fuzzing import against_software
from tests.host_patches.mbedtls.programs import RsaClient
from tests.pynq_driver.rsa_samples import key_of

SHAPES = ((512, 512), (512, 513, 3), (700, 333, 2**64 - 59), (511, 512), (1024, 1024))
EXPONENTS = (65537, 65537, 65537, 65537, 3, 1, 2**64 - 1, 2**64 + 1, 65536, 0, -3)
PRIVATE_SHARE = 0.1  # each takes thirty times the cycles


def draw_modulus(rng):
    """Runs of ones and zeros are what make a long division guess wrong."""
    edge = rng.choice([1024, 1152, 2048, 2304, 3072, 4096]) + rng.randrange(-1, 2)
    bits = rng.choice([edge, rng.randrange(1024, 4097)])
    words = (rng.choice([0, 2**32 - 1, 2**31, rng.getrandbits(32)]) for _ in range(129))
    number = sum(word << 32 * at for at, word in enumerate(words)) >> 129 * 32 - bits
    return number | 1 << bits - 1 | (rng.random() < 0.95)


def draw_damaged(rng, key):
    """No odd composite, as mbedTLS's blinding then fails only now and again."""
    name = rng.choice(["p", "q", "dp", "dq", "qinv"])
    part = getattr(key, name)
    others = [int(gmpy2.next_prime(part)), key_of(2241, 255).p]
    return replace(key, **{name: rng.choice([0, -part, part ^ 1, *others])})


def draw_request(rng):
    if rng.random() < PRIVATE_SHARE:
        name, key = "private", key_of(*rng.choice(SHAPES))
        n = key.public.n
        if rng.random() < 0.3:
            # Not 1 or n - 1, whose roots come out right even so, unless they are blinded.
            return name, draw_damaged(rng, key), rng.randrange(n)
    else:
        n = draw_modulus(rng)
        name, key = "public", PublicKey(n, rng.choice(EXPONENTS))
    largest = 256 ** programs.length_of(n) - 1
    return name, key, rng.choice([0, 1, n - 1, n, largest, *(rng.randrange(n) for _ in range(7))])


def fuzz(core, policy, hardened, count, *program):
    fuzzed = against_software(RsaClient, draw_request, core, policy, hardened, count, *program)
    assert fuzzed.stats.rsa_operations > count / 4


@pytest.mark.parametrize(
    ("policy", "hardened", "count"),
    [
        ("require", 0, 120),
        ("check", 1, 30),
        pytest.param("require", 0, 3000, marks=pytest.mark.slow),
    ],
)
def test_the_shim_gives_the_results_and_errors_of_software(core, policy, hardened, count):
    fuzz(core, policy, hardened, count)


def test_the_cortex_a9_build_with_its_narrower_limbs_agrees_too(core, tmp_path):
    fuzz(core, "require", 0, 40, programs.build_for_arm("rsa_client", tmp_path), programs.QEMU)


@pytest.mark.parametrize(
    ("file", "good", "bad"),
    [
        ("power_of_two.c", "if (!overdrawn) return;", "if (!overdrawn || quotient != 0) return;"),
        ("rsa_offload.c", " || !both_odd", ""),
    ],
    ids=["a quotient that is too large", "an even modulus or exponent"],
)
def test_a_planted_defect_is_found(core, tmp_path, file, good, bad):
    program = programs.build_with_defect(
        "rsa_client", "sanitized", programs.SANITIZED, library.LIBRARY / file, good, bad, tmp_path
    )
    with pytest.raises(AssertionError, match="they differ on"):
        fuzz(core, "require", 0, 120, program)
