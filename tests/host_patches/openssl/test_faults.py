"""A missing or faulty core, and bad input, as the `openssl` command meets them."""

import pytest
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec, utils, x25519

from pynq_ecc._spec.curves import P384
from pynq_ecc._spec.layout import Status
from tests.conformance.relay import get, put, put_results
from tests.host_patches.openssl.programs import execute

PEM = serialization.Encoding.PEM
EC_KEY, EC_PEER = (ec.generate_private_key(ec.SECP384R1()) for _ in range(2))
X_KEY, X_PEER = (x25519.X25519PrivateKey.generate() for _ in range(2))
TEXT = b"a text"
ECDSA = ec.ECDSA(hashes.SHA256())


def private_pem(key):
    return key.private_bytes(PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())


def public_pem(key):
    return key.public_bytes(PEM, serialization.PublicFormat.SubjectPublicKeyInfo)


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    contents = {
        "ec": private_pem(EC_KEY),
        "ec-peer": public_pem(EC_PEER.public_key()),
        "x": private_pem(X_KEY),
        "x-peer": public_pem(X_PEER.public_key()),
        "text": TEXT,
        "signature": EC_PEER.sign(TEXT, ECDSA),
    }
    for name, content in contents.items():
        (tmp_path / name).write_bytes(content)


def is_a_sound_ec_key(pem):
    key = serialization.load_pem_private_key(pem, None)
    derived = ec.derive_private_key(key.private_numbers().private_value, key.curve)
    return public_pem(derived.public_key()) == public_pem(key.public_key())


def is_a_sound_x25519_key(pems):
    key = serialization.load_pem_private_key(pems, None)
    public = key.public_key().public_bytes_raw().hex(":")
    return public in "".join(pems.decode().split())


# Each command, a refusal that the core could give it, and a test of its output.
COMMANDS = {
    "genpkey -algorithm EC -pkeyopt group:P-384": (Status.SCALAR_RANGE, is_a_sound_ec_key),
    "genpkey -algorithm X25519 -text": (Status.ZERO_RESULT, is_a_sound_x25519_key),
    "pkeyutl -derive -inkey ec -peerkey ec-peer": (
        Status.NOT_ON_CURVE,
        lambda secret: secret == EC_PEER.exchange(ec.ECDH(), EC_KEY.public_key()),
    ),
    "pkeyutl -derive -inkey x -peerkey x-peer": (
        Status.ZERO_RESULT,
        lambda secret: secret == X_PEER.exchange(X_KEY.public_key()),
    ),
    "dgst -sign ec text": (
        Status.NONCE_RANGE,
        lambda signature: EC_KEY.public_key().verify(signature, TEXT, ECDSA) is None,
    ),
    "dgst -verify ec-peer -signature signature text": (
        Status.NOT_ON_CURVE,
        lambda output: output == b"Verified OK\n",
    ),
}
each_command = pytest.mark.parametrize("command", COMMANDS)


def openssl(command, core, policy):
    return execute(["openssl", *command.split()], core, policy)


def after_the_opening_test(relay, spoil):
    relay.spoil = lambda words: setattr(relay, "spoil", spoil)


def refusing(status):
    def spoil(words):
        put(words, "status", status)
        put_results(words, 0, 0)

    return spoil


@each_command
@pytest.mark.parametrize("policy", ["require", "a typing error"])
def test_without_a_core_it_fails_and_says_why(command, policy):
    done = openssl(command, None, policy)
    assert done.returncode == 1
    assert "the policy forbids software: " in done.log
    assert "cannot reach the broker at /run/" not in done.log
    assert (done.counters["denied"], done.counters["software_multiplications"]) == (1, 0)


@each_command
def test_check_notices_a_wrong_result_and_does_not_use_it(relay, command):
    after_the_opening_test(relay, lambda words: put_results(words, get(words, "result_x") ^ 4, 0))
    done = openssl(command, relay, "check")
    assert COMMANDS[command][1](done.stdout)
    assert done.counters["differences"] == 1


@each_command
@pytest.mark.parametrize("policy", ["prefer", "require"])
def test_refusing_good_input_is_a_fault(relay, command, policy):
    status, is_right = COMMANDS[command]
    after_the_opening_test(relay, refusing(status))
    done = openssl(command, relay, policy)
    assert "the core refused good input" in done.log
    if policy == "prefer":
        assert is_right(done.stdout)
        assert done.counters["fallbacks"] > 0
    else:
        assert (done.returncode, done.counters["denied"]) == (1, 1)


def test_an_unlucky_nonce_is_no_fault(relay):
    after_the_opening_test(relay, refusing(Status.ZERO_RESULT))
    done = openssl("dgst -sign ec text", relay, "require")
    EC_KEY.public_key().verify(done.stdout, TEXT, ECDSA)
    assert done.counters["faults"] == 0


@pytest.mark.parametrize(("r", "s"), [(0, 1), (1, 0), (P384.n, 1), (1, P384.n), (1, 2**400)])
def test_a_signature_out_of_range_is_only_a_bad_one(core, tmp_path, r, s):
    (tmp_path / "signature").write_bytes(utils.encode_dss_signature(r, s))
    done = openssl("dgst -verify ec-peer -signature signature text", core, "require")
    assert done.stdout == b"Verification failure\n"
    assert not any(done.counters.values())


@pytest.mark.parametrize("u", [0, 1, 2**255 - 20, 2**255 - 19])
def test_a_point_of_low_order_is_only_bad_input(core, tmp_path, u):
    point = x25519.X25519PublicKey.from_public_bytes(u.to_bytes(32, "little"))
    (tmp_path / "x-peer").write_bytes(public_pem(point))
    done = openssl("pkeyutl -derive -inkey x -peerkey x-peer", core, "require")
    assert (done.returncode, done.stdout) == (1, b"")
    assert "failed during derivation" in done.log
    assert (done.counters["faults"], done.counters["software_multiplications"]) == (0, 0)


def test_no_two_signatures_share_a_nonce(core):
    signatures = [openssl("dgst -sign ec text", core, "require").stdout for _ in range(3)]
    assert len({utils.decode_dss_signature(signature)[0] for signature in signatures}) == 3
