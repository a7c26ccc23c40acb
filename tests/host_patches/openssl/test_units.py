"""The bundle ships the provider, and its install script turns it on for named units only."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from host_patches.openssl import build as provider
from tests.host_patches.openvpn.programs import run
from tests.host_patches.openvpn.test_bundle import unpack

PLAIN = "[Service]\nExecStart=/bin/true\n"
ONLY_IP = "RestrictAddressFamilies=AF_INET"
UNITS = {
    "lib/systemd/system/openvpn-server@.service": f"{PLAIN}DeviceAllow=/dev/net/tun rw\n",
    "lib/systemd/system/nginx.service": PLAIN,
    "lib/systemd/system/strict.service": f"{PLAIN}PrivateDevices=yes\n{ONLY_IP}\n",
    "lib/systemd/system/freed.service": f"{PLAIN}{ONLY_IP}",
    "etc/systemd/system/freed.service.d/own.conf": "[Service]\r\nRestrictAddressFamilies = \r\n",
    "etc/systemd/system/own.service": f"{PLAIN}Environment=OPENSSL_CONF=/etc/own.cnf\n",
    "etc/ssl/openssl.cnf": "openssl_conf = its_own\n[its_own]\n",
}


@pytest.fixture(scope="module")
def script(tmp_path_factory):
    return unpack(tmp_path_factory.mktemp("bundle"))


@pytest.fixture
def root(tmp_path):
    folder = tmp_path / 'the board\'s "$root" [1]'
    for name, text in UNITS.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def install(script, root, *units):
    return run(
        script, "--root", root, *(word for unit in units for word in ("--provider-for", unit))
    )


def drop_ins(root):
    paths = root.glob("etc/systemd/system/*.d/pynq-ecc.conf")
    return {path.parent.name.removesuffix(".service.d"): path.read_text() for path in paths}


def test_unasked_it_is_shipped_but_nothing_uses_it(script, root):
    assert install(script, root).returncode == 0
    config = (root / "opt/pynq-ecc/lib/openssl.cnf").read_text()
    (module,) = re.findall(r'module = "/(.*)"', config)
    assert (root / module).read_bytes() == provider.module("armhf").read_bytes()
    assert '.include "/etc/ssl/openssl.cnf"\n' in config
    assert "[its_own]\nproviders.pynq_ecc" in config
    assert drop_ins(root) == {}
    assert (root / "etc/ssl/openssl.cnf").read_text() == UNITS["etc/ssl/openssl.cnf"]


def test_named_units_get_it_and_may_reach_the_broker(script, root):
    for _ in range(2):
        done = install(script, root, "nginx.service", "openvpn-server@home", "strict", "freed")
        assert "systemctl restart 'nginx' 'openvpn-server@home' 'strict'" in done.stdout, (
            done.stderr
        )
    written = drop_ins(root)
    allowed = {unit: text.count("Families=AF_UNIX") for unit, text in written.items()}
    assert allowed == {"nginx": 0, "openvpn-server@home": 0, "strict": 1, "freed": 0}
    assert "Environment=OPENSSL_CONF=/opt/pynq-ecc/lib/openssl.cnf\n" in written["nginx"]
    assert all((root / path).exists() for path in re.findall(r"=\+?/(opt/\S+)", written["nginx"]))


@pytest.mark.parametrize(
    ("unit", "message"),
    [
        ("ngnix", "there is no service 'ngnix'"),
        ("", "is not the name of a service"),
        ("../nginx", "is not the name of a service"),
        ("*", "is not the name of a service"),
        ("own", "has its own OPENSSL_CONF"),
    ],
)
def test_a_unit_that_cannot_have_it_installs_nothing(script, root, unit, message):
    done = install(script, root, "nginx", unit)
    assert (done.returncode, drop_ins(root)) == (1, {})
    assert message in done.stderr
    assert not (root / "opt").exists()


def run_script(root, name, policy):
    variables = os.environ | {"PYNQ_ECC_POLICY": policy}
    command = [root / "opt/pynq-ecc/bin" / name]
    return subprocess.run(command, env=variables, capture_output=True, text=True)


def test_nothing_runs_as_root_in_another_units_environment(script, root):
    install(script, root, "nginx")
    units = root / "etc/systemd/system"
    drop_in = (units / "nginx.service.d/pynq-ecc.conf").read_text()
    assert re.findall(r"(?m)^Exec\w+=(.)", drop_in) == ["/"]  # and no `+` or `!`
    assert re.search(r"(?m)^After=.*pynq-ecc-provider.service", drop_in)
    assert "bin/refresh-provider" in (units / "pynq-ecc-provider.service").read_text()


def test_each_start_follows_the_systems_config(script, root):
    install(script, root, "nginx")
    module = root / "opt/pynq-ecc/lib/pynq_ecc.so"
    shutil.copy(provider.module("native"), module)
    for name in ("refresh-provider", "check-provider"):
        done = run_script(root, name, "require")
        assert (done.returncode, done.stderr) == (0, "")
    assert module.with_name("openssl.cnf").read_text() == provider.config_text(module)


@pytest.mark.parametrize(
    ("policy", "status"), [("", 0), ("Check", 0), ("require", 1), ("requier", 1)]
)
def test_a_provider_that_does_not_load_stops_a_unit_that_requires_it(script, root, policy, status):
    install(script, root, "nginx")
    (root / "opt/pynq-ecc/lib/pynq_ecc.so").write_text("damaged")
    done = run_script(root, "check-provider", policy)
    assert (done.returncode, "does not load the provider" in done.stderr) == (status, True)


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="systemd is not installed")
def test_systemd_accepts_the_drop_in(script, root, tmp_path):
    install(script, root, "openvpn-server@home")
    unit = tmp_path / "served.service"
    unit.write_text(PLAIN)
    drop_in = Path(f"{unit}.d/pynq-ecc.conf")
    drop_in.parent.mkdir()

    def complaints(text):
        drop_in.write_text(text)
        return "pynq-ecc.conf" in run("systemd-analyze", "verify", "--man=no", unit).stderr

    text = drop_ins(root)["openvpn-server@home"]
    assert not complaints(text)
    assert complaints(text.replace("SupplementaryGroups", "Groups"))
