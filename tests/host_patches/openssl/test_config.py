"""Our config changes nothing of the system's, whatever that names its sections and whenever."""

import re
import subprocess
from contextlib import nullcontext
from itertools import permutations

import pytest

from flow.support.errors import BuildError
from host_patches.openssl import build as provider
from tests.host_patches.openssl.daemons import fetch, free_port, listening, write_pki
from tests.host_patches.openssl.programs import environment

TLS_POLICY = (
    "[tls]\nsystem_default = policy\n[policy]\nMinProtocol = TLSv1.3\nCipherString = ECDHE+AESGCM\n"
)
SYSTEMS = {
    "usual": f"openssl_conf = openssl_init\n[openssl_init]\nssl_conf = tls\n{TLS_POLICY}",
    "default_conf": f"openssl_conf = default_conf\n[default_conf]\nssl_conf = tls\n{TLS_POLICY}",
    "odd names": f"openssl_conf = our init-1.0\n[our init-1.0]\nssl_conf = tls\n{TLS_POLICY}",
    "saved on Windows": f"\ufeffopenssl_conf = a\n[a]\nssl_conf = tls\n{TLS_POLICY}".replace(
        "\n", "\r\n"
    ),
    "a name by variable": (
        f".pragma dollarid:on\nx = b\nopenssl_conf = ${{x}}\n[b]\nssl_conf = tls\n{TLS_POLICY}"
    ),
    "a dormant section": f"[openssl_init]\nssl_conf = tls\n{TLS_POLICY}",
    "as Ubuntu 22.04": (
        "openssl_conf = openssl_init\n[openssl_init]\nproviders = provider_sect\nssl_conf = tls\n"
        f"[provider_sect]\ndefault = default_sect\n[default_sect]\n{TLS_POLICY}"
    ),
    "lists no provider": f"openssl_conf = c\n[c]\nproviders = p\nssl_conf = tls\n[p]\n{TLS_POLICY}",
    "legacy": (
        "openssl_conf = c\n[c]\nproviders = p\n[p]\ndefault = on\nlegacy = on\n[on]\nactivate = 1\n"
    ),
    "own preference": (
        "openssl_conf = c\n[c]\nalg_section = a\nssl_conf = tls\n"
        f"[a]\ndefault_properties = ?provider=tpm2\n{TLS_POLICY}"
    ),
    "empty": "",
}
# Here the provider has nothing that the system allows.
RESTRICTED = {
    "fips=yes": "openssl_conf = c\n[c]\nalg_section = a\n[a]\ndefault_properties = fips=yes\n",
    "fips_mode": "openssl_conf = c\n[c]\nalg_section = a\n[a]\nfips_mode = yes\n",
    "without default": "openssl_conf = c\n[c]\nproviders = p\n[p]\nbase = b\n[b]\nactivate = 1\n",
}
ALL = SYSTEMS | RESTRICTED
# OpenSSL refuses a byte order mark in an included file, so our config has a copy of that one.
INCLUDED = [name for name in ALL if name != "saved on Windows"]
# These changes of the allowed providers take effect only once our config is written anew.
UNFORESEEN = {("lists no provider", "without default"), ("own preference", "fips_mode")}
PROBES = ("ciphers -s", "dgst -md5", "dgst -md4", "dgst -sha256", "genpkey -algorithm X25519")


def openssl(words, config, core=None, program="openssl"):
    variables = environment(core, "require" if core else "off", config)
    command = [program, *words.split()]
    return subprocess.run(command, env=variables, input="", capture_output=True, text=True)


def behaviour(config, program="openssl"):
    """Return the TLS suites, and which of the other probes are allowed."""
    suites, *others = (openssl(words, config, program=program) for words in PROBES)
    return suites.stdout.strip(), [done.returncode == 0 for done in others]


def configs(folder, text, module=None):
    system, ours = folder / 'the "system\'s" $cnf', folder / "ours.cnf"
    system.write_text(text)
    ours.write_text(provider.config_text(module or provider.module("native"), str(system)))
    return system, ours


@pytest.mark.parametrize("name", ALL)
def test_it_allows_what_the_system_allows_and_uses_the_core(core, tmp_path, name):
    system, ours = configs(tmp_path, ALL[name])
    assert behaviour(ours) == behaviour(system)
    log = openssl("genpkey -algorithm X25519", ours, core).stderr
    assert ("totals: calls=1 " in log) == (name in SYSTEMS)


def test_the_probes_see_each_policy(tmp_path):
    names = ("empty", "usual", "legacy", "fips=yes")
    assert len({str(behaviour(configs(tmp_path, ALL[name])[0])) for name in names}) == len(names)


@pytest.mark.parametrize(("name", "accepted"), [("empty", True), ("default_conf", False)])
def test_a_server_takes_tls_1_2_only_if_the_system_does(core, tmp_path, name, accepted):
    write_pki(tmp_path, "P-256")
    port, (_, ours) = free_port(), configs(tmp_path, SYSTEMS[name])
    command = ["openssl", "s_server", "-quiet", "-www", "-accept", f"127.0.0.1:{port}"]
    command += ["-cert", tmp_path / "server.pem"]
    with listening(command, port, environment(core, config=ours)):
        assert b"200 ok" in fetch(tmp_path, port, "1.3")
        with nullcontext() if accepted else pytest.raises(OSError, match=r"(?i)protocol.version"):
            assert b"200 ok" in fetch(tmp_path, port, "1.2")


def assert_holds_after(folder, before, after):
    system, ours = configs(folder, ALL[before])
    system.write_text(ALL[after])
    (suites, allowed), (own_suites, own_allowed) = behaviour(ours), behaviour(system)
    assert set(suites.split(":")) <= {"", *own_suites.split(":")}
    if after == "without default":
        allowed[-1] = (
            False  # the provider's own algorithms remain, until the config is written anew
        )
    assert all(theirs for mine, theirs in zip(allowed, own_allowed, strict=True) if mine)


@pytest.mark.parametrize("after", ["default_conf", "own preference", *RESTRICTED])
def test_the_policy_holds_when_the_system_changes_later(tmp_path, after):
    assert_holds_after(tmp_path, "legacy", after)


@pytest.mark.slow
@pytest.mark.parametrize(("before", "after"), sorted({*permutations(INCLUDED, 2)} - UNFORESEEN))
def test_the_policy_holds_after_any_change(tmp_path, before, after):
    assert_holds_after(tmp_path, before, after)


def test_the_policy_holds_without_the_module(tmp_path):
    system, ours = configs(tmp_path, SYSTEMS["default_conf"], tmp_path / "absent.so")
    assert behaviour(ours) == behaviour(system)


def test_naming_the_first_section_ourselves_would_lose_the_policy(tmp_path):
    system, ours = configs(tmp_path, SYSTEMS["default_conf"])
    ours.write_text(ours.read_text() + "[default]\nopenssl_conf = openssl_init\n[openssl_init]\n")
    assert behaviour(ours) != behaviour(system)


def test_a_config_that_openssl_cannot_read_is_named(tmp_path):
    with pytest.raises(BuildError, match=re.escape("$cnf, at line 2")):
        configs(tmp_path, "a = b\n[unclosed\n")


def test_relative_paths_hold_from_any_folder(core, tmp_path, monkeypatch):
    system, ours = configs(tmp_path, SYSTEMS["default_conf"])
    (tmp_path / "module.so").symlink_to(provider.module("native"))
    with monkeypatch.context() as patch:
        patch.chdir(tmp_path)
        ours.write_text(provider.config_text("module.so", system.name))
    assert behaviour(ours) == behaviour(system)
    assert "totals: calls=1 " in openssl("genpkey -algorithm X25519", ours, core).stderr


def test_a_mistyped_config_is_not_taken_for_an_empty_one(tmp_path):
    with pytest.raises(BuildError, match=r"there is no .*/absent\.cnf"):
        provider.config_text(provider.module("native"), str(tmp_path / "absent.cnf"))
