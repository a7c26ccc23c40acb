"""Cases of what else decides who gets in: TLS itself, fingerprints, names and scripts."""

from dataclasses import replace
from types import SimpleNamespace

from cryptography.hazmat.primitives.asymmetric import rsa

from tests.host_patches.openvpn.admission import pki
from tests.host_patches.openvpn.admission.common import (
    LEAF,
    LOWER_LEAF,
    MIDDLE,
    ROOT,
    SCRIPTS,
    TLS12,
    admitted,
    leaf,
    not_started,
    refused,
)
from tests.host_patches.openvpn.admission.harness import CLIENT, Case, own_chain
from tests.host_patches.openvpn.admission.pki import authority, crl, issue
from tests.host_patches.openvpn.programs import openvpn

RSA_LEAF = leaf(key="RSA-2048")
PEER_CONFIG = "openssl_conf = a\n[a]\nssl_conf = b\n[b]\nsystem_default = c\n[c]\n"


def optional_certificates():
    lines = f"verify-client-cert optional\n{SCRIPTS}auth-user-pass-verify '/bin/sh ask.sh' via-file"
    own_ca = authority("CN=homemade")
    peers = {
        "a good certificate": (True, [LEAF], "right"),
        "no certificate": (True, [], "right"),
        "no certificate and a wrong password": (False, [], "wrong"),
        "a CA of the client's own": (False, [issue("CN=admin", own_ca), own_ca], "right"),
        "an expired certificate": (False, [issue("CN=peer", ROOT, days=(-2, -1))], "right"),
        "a certificate for mail": (False, [leaf(pki.purposes("email"))], "right"),
    }
    for version in ("1.2", "1.3"):
        for title, (admits, sent, password) in peers.items():
            files = {"ask.sh": 'grep -qx right "$1"', "login": f"user\n{password}\n"}
            peer = f"auth-user-pass login\ntls-version-max {version}"
            case = Case([ROOT], sent, None, lines, peer, files=files, multi_client=True)
            yield f"optional, TLS {version}: {title}", replace(case, stock_admits=admits)
    peer = f"auth-user-pass login\n{TLS12}"
    options = {"files": files, "multi_client": True}
    sent, lines = [leaf(key="P-384")], f"{lines}\ntls-groups P-256"
    yield (
        "optional: a curve that is not allowed",
        refused([ROOT], sent, None, lines, peer, **options),
    )


def passwords():
    def logging_in(make, user, password, lines=""):
        lines += f"\n{SCRIPTS}auth-user-pass-verify '/usr/bin/cmp login' via-file"
        options = {"files": {"login": f"{user}\n{password}\n"}, "multi_client": True}
        return make([ROOT], [LEAF], None, lines, "auth-user-pass login", **options)

    yield "a long password", logging_in(admitted, "user", "p" * 500)
    yield "a password too long for via-file", logging_in(refused, "user", "p" * 520)
    yield "a long user name", logging_in(admitted, "u" * 200, "right")
    yield (
        "a long user name as the common name",
        logging_in(refused, "u" * 200, "right", "username-as-common-name"),
    )


def tls():
    def both(make, lines, peer_lines, **options):
        return make(
            [ROOT], [RSA_LEAF], None, lines, peer_lines, own=own_chain("RSA-2048"), **options
        )

    transport = "tls-cipher AES256-GCM-SHA384"
    yield "RSA key transport", both(refused, "", f"{TLS12}\n{transport}")
    yield "RSA key transport on request", both(admitted, transport, f"{TLS12}\n{transport}")
    only13 = "tls-ciphersuites TLS_AES_128_GCM_SHA256"
    yield (
        "RSA key transport beside tls-ciphersuites",
        both(refused, only13, f"{TLS12}\n{transport}"),
    )
    yield "a CBC suite", both(admitted, "", f"{TLS12}\ntls-cipher ECDHE-RSA-AES128-SHA")
    yield "Camellia", both(refused, "", f"{TLS12}\ntls-cipher ECDHE-RSA-CAMELLIA128-SHA256")
    ccm = "tls-ciphersuites TLS_AES_128_CCM_8_SHA256"
    yield "CCM in TLS 1.3", both(refused, "", ccm)
    yield "CCM in TLS 1.3 on request", both(admitted, ccm, ccm)
    yield "TLS 1.2 below the minimum", both(refused, "tls-version-min 1.3", TLS12)
    yield "TLS 1.3 above the maximum", both(refused, TLS12, "tls-version-min 1.3")
    old = "tls-version-min 1.0\ntls-version-max 1.1"
    yield "TLS 1.1", both(refused, "", old)
    insecure = "tls-cert-profile insecure"
    yield "TLS 1.1 on request", both(admitted, f"{old}\n{insecure}", old, limit="pynq-ecc provider")
    yield "compat-mode", both(admitted, "compat-mode 2.3.0\ncipher AES-256-GCM", "")
    brainpool = f"{TLS12}\ntls-groups brainpoolP256r1"
    yield "Brainpool", both(refused, "", brainpool)
    yield "Brainpool on request", both(admitted, brainpool, brainpool)
    first = "tls-groups brainpoolP256r1:P-256"
    yield (
        "Brainpool first, in TLS 1.3",
        both(admitted, first, "tls-groups X25519:brainpoolP256r1:P-256"),
    )
    yield "X448", both(admitted, "", "tls-groups X448")
    yield "a group that is not listed", both(refused, "tls-groups P-384", "tls-groups X25519")
    yield "only a post-quantum group", both(not_started, "tls-groups X25519MLKEM768", "")
    yield (
        "X25519 in Suite B",
        refused([ROOT], [LEAF], None, "tls-cert-profile suiteb", "tls-groups X25519"),
    )
    for offered, make in (
        ("RSA+SHA1", refused),
        ("RSA+SHA256", admitted),
        ("RSA+SHA384", admitted),
    ):
        files = {"peer.cnf": f"{PEER_CONFIG}SignatureAlgorithms = {offered}\n"}
        yield f"a handshake signed with {offered[4:]}", both(make, "", TLS12, files=files)
    aes128 = f"{TLS12}\ntls-cipher ECDHE-RSA-AES128-GCM-SHA256"
    yield "SHA384 signs for a SHA256 suite", both(admitted, "", aes128, files=files)
    joined = "tls-cipher ECDHE+AESGCM:HIGH!AES128"
    yield "a ban without a colon", both(refused, joined, aes128, limit="put a colon")
    for typo in ("HIGH:!", "HIGH:@STRONG", "HIGH:AES+"):
        yield f"tls-cipher {typo}", both(not_started, f"tls-cipher {typo}", "")
    skipped = "tls-cipher HIGH:TYPO@SECLEVEL=0"
    yield (
        "a level after an unknown word",
        refused([ROOT], [leaf(digest="SHA1")], lines=skipped, limit="put a colon"),
    )
    for curve in ("brainpoolP256r1", "secp256k1"):
        options = {"peer_program": openvpn(), "cause": "TLS 1.3 allows only"}
        yield f"TLS 1.3 signed on {curve}", refused([ROOT], [leaf(key=curve)], **options)
    small = leaf(key="secp256k1")
    yield (
        "a peer on secp256k1",
        refused([ROOT], [small], None, "", f"{TLS12}\ntls-groups secp256k1:P-256"),
    )


def with_a_costly_issuer():
    """Return a leaf, and an issuer in whose key the exponent is as long as the modulus."""
    real = authority("CN=middle", ROOT, key="RSA-2048")
    modulus = real.key.public_key().public_numbers().n
    key = rsa.RSAPublicNumbers(modulus - 2, modulus).public_key()
    forged = authority("CN=middle", ROOT, key=SimpleNamespace(public_key=lambda: key))
    return [leaf(issuer=real), forged]


def fingerprints():
    expired = issue("CN=peer", days=(-2, -1))
    pinned = f"peer-fingerprint {expired.fingerprint}"
    yield "a pinned certificate that has expired", admitted(None, [expired], lines=pinned)
    yield "a certificate that is not pinned", refused(None, [issue("CN=peer")], lines=pinned)
    yield (
        "a pinned certificate sent second",
        refused(None, [leaf(issuer=expired), expired], lines=pinned),
    )
    yield "a pinned certificate outside ca", refused([ROOT], [expired], lines=pinned)
    chain = [LOWER_LEAF, MIDDLE]
    yield (
        "a pinned chain",
        admitted(None, chain, lines=f"peer-fingerprint {LOWER_LEAF.fingerprint}"),
    )
    costly = with_a_costly_issuer()
    yield (
        "a stranger is refused before any signature",
        refused(None, costly, lines=pinned, cause="hash verification failed"),
    )
    yield (
        "a pinned certificate with a costly issuer",
        admitted(None, costly, lines=f"peer-fingerprint {costly[0].fingerprint}", limit="exponent"),
    )
    by_ca = f"verify-hash {MIDDLE.fingerprint} SHA256"
    yield "a pinned CA", admitted([ROOT, MIDDLE], [LOWER_LEAF], lines=by_ca)
    yield "a CA that is not pinned", refused([ROOT, MIDDLE], [LEAF], lines=by_ca)


def names():
    named = leaf(subject="L=here/UID=7/CN=first/CN=last", serial=0xABC)
    checks = {
        "verify-x509-name last name": admitted,
        "verify-x509-name first name": refused,
        "verify-x509-name la name-prefix": admitted,
        "verify-x509-name 'L=here, UID=7, CN=first, CN=last'": admitted,
        "x509-username-field UID L\nverify-x509-name 7_here name": admitted,
        "x509-username-field commonName\nverify-x509-name last name": admitted,
        "x509-username-field serialNumber\nverify-x509-name 0x0ABC name": admitted,
        "x509-username-field LOCALITY": refused,
        "x509-username-field OU": refused,
        "remote-cert-tls client": refused,
    }
    for lines, make in checks.items():
        yield lines.replace("\n", ", "), make([ROOT], [named], lines=lines)
    wide = leaf(subject=pki.name("CN=zoë", pki.BMP))
    yield "a name in UTF-16", admitted([ROOT], [wide], lines="verify-x509-name zoë name")
    yield "a name with a zero", refused([ROOT], [leaf(subject="CN=admin\0.example.org")])
    yield "a name that is too long", refused([ROOT], [leaf(subject=f"CN={'a' * 200}")])
    signing = leaf(pki.key_usage(pki.SIGN), pki.purposes("client", "server"))
    for usage, make in (("80", admitted), ("81", refused), ("a0 88", refused)):
        yield f"remote-cert-ku {usage}", make([ROOT], [signing], lines=f"remote-cert-ku {usage}")
    for purpose, make in (("client", admitted), ("email", refused)):
        lines = f"remote-cert-eku {pki.PURPOSES[purpose]}"
        yield f"remote-cert-eku for {purpose}", make([ROOT], [signing], lines=lines)
    for purpose, title, make, limit in (
        ("email", "E-mail Protection", admitted, None),
        ("IKE", "ipsec Internet Key Exchange", admitted, "give its OID"),
        ("Wi-SUN", "Wi-SUN Alliance Field Area Network (FAN)", refused, "give its OID"),
    ):
        sent, lines = (
            [leaf(pki.purposes("client", "server", purpose))],
            f"remote-cert-eku '{title}'",
        )
        yield f"remote-cert-eku by name, {purpose}", make([ROOT], sent, lines=lines, limit=limit)


def scripts():
    def refusing(test, sent, lines="", make=refused, **options):
        lines += f"\n{SCRIPTS}tls-verify '/bin/sh refuse.sh'"
        return make([ROOT], sent, lines=lines, files={"refuse.sh": f"! [ {test} ]"}, **options)

    yield "a script that refuses nobody", refusing('"$1" = 3', [LOWER_LEAF, MIDDLE], make=admitted)
    yield (
        "a script that refuses an intermediate",
        refusing('"$2" = CN=middle', [LOWER_LEAF, MIDDLE]),
    )
    yield (
        "a script that refuses a serial",
        refusing('"$tls_serial_hex_0" = 01:00', [leaf(serial=-256)]),
    )
    yield "a script that refuses serial 0", refusing('"$tls_serial_hex_0" = 00', [leaf(serial=0)])
    office = leaf(subject="physicalDeliveryOfficeName=lab/CN=peer")
    yield (
        "a script that refuses a rare field",
        refusing('"$X509_0_physicalDeliveryOfficeName" = lab', [office]),
    )
    twice = leaf(subject="UID=7/UID=8/CN=peer")
    yield "a script that tracks a field", refusing('"$X509_0_UID" = 7', [twice], "x509-track UID")
    tracked = "x509-track subjectAltName"
    host = leaf(pki.alternative_names("DNS:a"))
    yield (
        "a script that tracks an extension",
        refusing('"$X509_0_subjectAltName" = DNS:a', [host], tracked, limit="no x509-track"),
    )


def in_either_role():
    for group in (tls, fingerprints, names, scripts):
        yield from group()


def in_one_role():
    yield from optional_certificates()
    yield from passwords()
    files = {"peer.cnf": f"{PEER_CONFIG}ClientSignatureAlgorithms = ECDSA+SHA512\n"}
    options = {"role": CLIENT, "files": files, "limit": "signs only with SHA-256 or SHA-384"}
    yield "a server that takes only SHA-512", admitted([ROOT], [LEAF], None, "", TLS12, **options)
    for purpose, (server, client) in {
        "client": (admitted, refused),
        "server": (refused, admitted),
    }.items():
        sent = [leaf(pki.purposes(purpose))]
        yield f"a client with a {purpose}'s certificate", server([ROOT], sent)
        yield f"a server with a {purpose}'s certificate", client([ROOT], sent, role=CLIENT)
    own = (leaf(pki.key_usage(pki.ENCIPHER), key="RSA-2048"), ROOT)
    yield "our own key only for enciphering", admitted([ROOT], [LEAF], own=own, limit="serves only")
    yield "a peer on Ed25519", admitted([ROOT], [leaf(key="Ed25519")], limit="pynq-ecc provider")
    absent = authority("CN=middle", ROOT, key="RSA-2048")
    alone = leaf(issuer=absent)
    lines = f"peer-fingerprint {alone.fingerprint}"
    yield (
        "a pinned peer and a CRL without its CA",
        refused(None, [alone], crl(absent), lines, TLS12),
    )
    namesakes = [authority("CN=root", days=(-3, -2)), ROOT]
    yield "a root and its renewal", not_started(namesakes, [LEAF])
    yield "a root and its renewal, as a client", admitted(namesakes, [LEAF], role=CLIENT)
    yield "two CRLs in ca", not_started(pki.bundle([ROOT]) + crl(ROOT) + crl(MIDDLE), [LEAF])
    small = pki.pem("DH PARAMETERS", pki.sequence(pki.integer(2**1279 - 1), pki.integer(2)))
    lines = "dh dh.pem\ntls-cert-profile preferred"
    each_with_its_crl = pki.bundle([ROOT]) + crl(ROOT) + pki.bundle([MIDDLE])
    each_with_its_crl += crl(MIDDLE, [LOWER_LEAF])
    yield "CRLs in ca, without crl-verify", admitted(each_with_its_crl, [LOWER_LEAF])
    yield (
        "CRLs in ca, with crl-verify",
        refused(each_with_its_crl, [LOWER_LEAF], crl(ROOT), limit="move CRLs to crl-verify"),
    )
    one_crl = pki.bundle([ROOT]) + crl(ROOT, [LOWER_LEAF, MIDDLE]) + pki.bundle([MIDDLE])
    yield "one CRL in ca, with crl-verify", admitted(one_crl, [LOWER_LEAF], crl(MIDDLE))
    yield "a small dh", not_started([ROOT], [LEAF], lines=lines, files={"dh.pem": small})
