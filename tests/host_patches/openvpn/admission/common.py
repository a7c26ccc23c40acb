"""The PKI and the words that most cases share."""

import functools

from tests.host_patches.openvpn.admission.harness import Case
from tests.host_patches.openvpn.admission.pki import authority, issue

ROOT = authority("CN=root")
MIDDLE = authority("CN=middle", ROOT)
LEAF = issue("CN=peer", ROOT)
LOWER_LEAF = issue("CN=peer", MIDDLE)
TLS12 = "tls-version-max 1.2"
SCRIPTS = "script-security 2\n"

admitted = functools.partial(Case, stock_admits=True)
refused = functools.partial(Case, stock_admits=False)
not_started = functools.partial(refused, stock_starts=False)


def leaf(*extensions, issuer=ROOT, subject="CN=peer", **options):
    return issue(subject, issuer, extensions, **options)


def below(*extensions, leaf_has=(), subject="CN=peer", **options):
    """Return a leaf and its CA, an intermediate that has these extensions."""
    middle = authority("CN=middle", ROOT, extensions, **options)
    return [issue(subject, middle, leaf_has), middle]
