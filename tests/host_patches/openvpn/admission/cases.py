"""Set-ups that administrators have, or get by mistake, each with what stock does about it."""

import functools
from dataclasses import replace

from tests.host_patches.openvpn.admission.harness import CLIENT, Case
from tests.host_patches.openvpn.admission.pki import authority, crl, issue

ROOT = authority("CN=root")
MIDDLE = authority("CN=middle", ROOT)
LEAF = issue("CN=peer", ROOT)
LOWER_LEAF = issue("CN=peer", MIDDLE)
TLS12 = "tls-version-max 1.2"
SCRIPTS = "script-security 2\n"

admitted = functools.partial(Case, stock_admits=True)
refused = functools.partial(Case, stock_admits=False)


def optional_certificates():
    lines = f"verify-client-cert optional\n{SCRIPTS}auth-user-pass-verify '/bin/sh ask.sh' via-file"
    own_ca = authority("CN=homemade")
    peers = {
        "a good certificate": (True, [LEAF], "right"),
        "no certificate": (True, [], "right"),
        "no certificate and a wrong password": (False, [], "wrong"),
        "a CA of the client's own": (False, [issue("CN=admin", own_ca), own_ca], "right"),
        "an expired certificate": (False, [issue("CN=peer", ROOT, days=(-2, -1))], "right"),
    }
    for version in ("1.2", "1.3"):
        for title, (admits, sent, password) in peers.items():
            files = {"ask.sh": 'grep -qx right "$1"', "login": f"user\n{password}\n"}
            peer = f"auth-user-pass login\ntls-version-max {version}"
            case = Case([ROOT], sent, None, lines, peer, files=files, multi_client=True)
            yield f"optional, TLS {version}: {title}", replace(case, stock_admits=admits)


def trusted_intermediates():
    both = [ROOT, MIDDLE]
    yield "a trusted intermediate", admitted(both, [LOWER_LEAF], crl(ROOT) + crl(MIDDLE))
    yield "a revoked trusted intermediate", refused(both, [LOWER_LEAF], crl(ROOT, [MIDDLE]))
    yield "an intermediate without its root", refused([MIDDLE], [LOWER_LEAF])
    expired = authority("CN=root", days=(-2, -1))
    yield "an expired root above a trusted intermediate", refused([expired, MIDDLE], [LOWER_LEAF])
    script = f"{SCRIPTS}tls-verify '/bin/sh depth.sh'"
    files = {"depth.sh": '[ "$1 $2" != "2 CN=root" ]'}
    yield "a script that refuses the root", refused(both, [LOWER_LEAF], lines=script, files=files)


def in_both_roles(cases):
    for title, case in cases:
        yield title, case
        yield f"{title}, as a client", replace(case, role=CLIENT)


CASES = dict([*optional_certificates(), *in_both_roles(trusted_intermediates())])
