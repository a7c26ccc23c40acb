"""conda-forge's OpenSSL 4, which `make test-slow` fetches."""

import os

import pytest

from flow.support.paths import BUILD
from pynq_ecc._device.counters import read_counters
from tests.host_patches.openssl import programs, test_config, test_saved_keys
from tests.host_patches.openssl.daemons import fetch, free_port, listening, write_pki
from tests.host_patches.openssl.handshakes import each_certificate, each_version, expected, work
from tests.host_patches.openssl.programs import (
    CURVES,
    RSA_OPERATIONS,
    SANITIZED,
    environment,
    execute,
    rsa_split,
    rsa_step,
    split,
)
from tests.host_patches.openssl.test_ciphers import packets
from tests.host_patches.openssl.test_workout import ALL, EXCHANGE_ONLY

pytestmark = pytest.mark.slow

PREFIX = BUILD / "openssl-4/prefix"
OPENSSL = PREFIX / "bin/openssl"
FLAGS = (f"-I{PREFIX / 'include'}", f"-L{PREFIX / 'lib'}", f"-Wl,-rpath,{PREFIX / 'lib'}")


def config():
    return programs.variant("openssl-4", FLAGS)


def test_every_operation_under_the_sanitizers(core, tmp_path):
    flags = (*FLAGS, *SANITIZED)
    workout = programs.workout("openssl-4", (*flags, "-no-pie"))
    steps = [*CURVES, rsa_step(tmp_path), "RSA-PSS", "reload", "fork"]
    done = execute([workout, *steps], core, config=programs.variant("openssl-4-sanitized", flags))
    assert split(done) == (ALL + 4 * EXCHANGE_ONLY, 0)
    assert rsa_split(done) == (RSA_OPERATIONS + 3, 0)
    assert done.stdout.startswith(b"4.")


@each_certificate
@each_version
@pytest.mark.parametrize("built_for", ["4", "this machine's"])
def test_a_server_leaves_nothing_to_software(core, tmp_path, certificates, tls, built_for):
    write_pki(tmp_path, certificates)
    port = free_port()
    command = [OPENSSL, "s_server", "-quiet", "-www", "-accept", f"127.0.0.1:{port}"]
    command += ["-cert", "server.pem", "-verifyCAfile", "ca.crt", "-Verify", "2"]
    ours = config() if built_for == "4" else programs.variant("plain", ())
    with listening(command, port, environment(core, config=ours), cwd=tmp_path) as process:
        assert b"200 ok" in fetch(tmp_path, port, tls)
        counters = read_counters(process.pid)
        assert work(counters) == expected(certificates, verifications=2)
        assert (counters.packets > 0, counters.bypassed) == (tls == "1.3", False)


@pytest.mark.parametrize("name", test_config.ALL)
def test_it_allows_what_the_system_allows(core, tmp_path, name):
    module = config().with_name("pynq_ecc.so")
    system, ours = test_config.configs(tmp_path, test_config.ALL[name], module)
    assert test_config.behaviour(ours, OPENSSL) == test_config.behaviour(system, OPENSSL)
    log = test_config.openssl("genpkey -algorithm X25519", ours, core, OPENSSL).stderr
    assert ("totals: calls=1 " in log) == (name in test_config.SYSTEMS)


@pytest.mark.parametrize("options", test_saved_keys.OPTIONS)
def test_a_new_key_is_saved_as_stock_saves_it(core, tmp_path, options):
    stock, ours = (
        test_saved_keys.saved(options, core, tmp_path / "key", OPENSSL, config=each)
        for each in (os.devnull, config())
    )
    assert ours == stock


@pytest.mark.parametrize("cipher", ["AES-256-GCM", "ChaCha20-Poly1305"])
def test_any_order_of_a_ciphers_calls_ends_as_in_openssl(core, cipher):
    streams = programs.program("streams", "openssl-4", FLAGS)
    assert min(packets(execute([streams, cipher, "1000", "15"], core, config=config()))) > 500
