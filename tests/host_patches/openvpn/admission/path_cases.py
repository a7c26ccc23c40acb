"""Cases of certificates, of their chains, and of the file `ca`."""

from dataclasses import replace

from tests.host_patches.openvpn.admission import pki
from tests.host_patches.openvpn.admission.common import (
    LEAF,
    LOWER_LEAF,
    MIDDLE,
    ROOT,
    SCRIPTS,
    admitted,
    below,
    leaf,
    not_started,
    refused,
)
from tests.host_patches.openvpn.admission.pki import authority, crl, der, extension, issue, sequence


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


def chains():
    low = authority("CN=low", MIDDLE)
    own, other = leaf(issuer=low), authority("CN=other")
    yield "intermediates out of order", admitted([ROOT], [own, MIDDLE, other, ROOT, low])
    yield "a missing intermediate", refused([ROOT], [own, MIDDLE])
    yield "a trusted intermediate whose issuer is only sent", refused([ROOT, low], [own, MIDDLE])
    stale = authority("CN=middle", ROOT, days=(-2, -1))
    yield "an expired intermediate and its renewal", admitted([ROOT], [LOWER_LEAF, stale, MIDDLE])
    yield (
        "an expired intermediate in ca, sent renewed",
        refused([ROOT, stale], [LOWER_LEAF, MIDDLE]),
    )
    crossed = authority("CN=root", other)
    yield "a cross-signed root", admitted([ROOT], [LEAF, crossed])
    mimic = authority("CN=root", key="P-384")
    yield "a root that mimics ours", refused([ROOT], [leaf(issuer=mimic), mimic])
    alone = issue("CN=peer")
    yield "a self-signed peer in ca", admitted([alone], [alone])
    yield "a self-signed peer with a namesake in ca", refused([issue("CN=peer")], [alone])
    yield "a leaf that signs", refused([ROOT], [leaf(issuer=LEAF, subject="CN=admin"), LEAF])
    yield "a wrong signature", refused([ROOT], [leaf(is_damaged=True)])
    forged = authority("CN=middle", ROOT, is_damaged=True)
    yield "a wrong signature within ca", refused([ROOT, forged], [LOWER_LEAF])
    short = issue("CN=root", None, [pki.basic_constraints(length=0)])
    yield "a path longer than its constraint", refused([short], [LOWER_LEAF, MIDDLE])
    yield "a root of version 1", admitted([issue("CN=root", version=1)], [LEAF])
    yield "a root that is no CA", refused([issue("CN=root", None, [pki.policies()])], [LEAF])
    spelt = leaf(issuer_name=pki.name("CN= ROOT ", pki.BMP))
    yield "an issuer's name in another spelling", admitted([ROOT], [spelt])
    for length, make in ((16, admitted), (17, refused)):
        chain = [ROOT]
        while len(chain) < length:
            chain.insert(0, authority(f"CN=ca {len(chain)}", chain[0]))
        yield f"a chain of {length}", make([ROOT], chain)
    home = authority("CN=home middle", ROOT)
    own_chain = (issue("CN=tested", home), ROOT)
    yield "our own intermediate only in ca", admitted([ROOT, home], [LEAF], own=own_chain)


def extensions():
    unknown = extension(pki.PRIVATE_OID, pki.NULL, True)
    explicit = extension(36, sequence(pki.integer(0, 0x80)), True)
    point = pki.distribution_point("http://example.org/crl", critical=True)
    yield "critical policies", admitted([ROOT], below(explicit, leaf_has=[pki.policies()]))
    yield "a critical distribution point", admitted([ROOT], [leaf(point)])
    yield "an unknown critical extension", refused([ROOT], [leaf(unknown)])
    yield "an unknown critical extension in a CA", refused([ROOT], below(unknown))
    unused = authority("CN=other", None, [unknown])
    yield "an unknown critical extension in another CA", admitted([unused, ROOT], [LEAF])
    yield "a CA for another purpose", refused([ROOT], below(pki.purposes("email")))
    yield "a CA for any purpose", refused([ROOT], below(pki.purposes("any")))
    yield (
        "a root for another purpose",
        refused([authority("CN=root", None, [pki.purposes("email")])], [LEAF]),
    )
    yield "a leaf for any purpose", refused([ROOT], [leaf(pki.purposes("any"))])
    yield "a Netscape type for mail", refused([ROOT], [leaf(pki.netscape_type(0x20))])
    yield "a CA that may not sign certificates", refused([ROOT], below(pki.key_usage(pki.SIGN)))
    yield "a repeated extension", refused([ROOT], below(point, point))
    yield (
        "an empty distribution point",
        refused([ROOT], below(extension(31, sequence(sequence())))),
    )
    no_zone = der(0x17, pki.days_from_now(2)[2:-1])
    yield "a date without its zone", refused([ROOT], [leaf(days=(-1, no_zone))])
    large = leaf(extension(pki.PRIVATE_OID, der(4, bytes(17_000))))
    yield "a certificate of 17 kB", admitted([ROOT], [large], limit="16 kB")
    yield "a date after 2050", admitted([ROOT], [leaf(days=(-1, 36500))])
    blocks = extension(
        "1.3.6.1.5.5.7.1.7", sequence(sequence(der(4, b"\0\1"), sequence(pki.bits(10))))
    )
    yield "addresses that the CA does not hold", refused([ROOT], [leaf(blocks)])
    yield (
        "a key only for agreement",
        replace(admitted([ROOT], [leaf(pki.key_usage(pki.AGREE))]), limit="digitalSignature"),
    )


def name_constraints():
    pairs = [  # a base, a name inside it, and one outside
        ("DNS:example.org", "DNS:vpn.EXAMPLE.org", "DNS:badexample.org"),
        ("email:.example.org", "email:a@vpn.example.org", "email:a@example.org"),
        ("IP:192.0.2.0/25", "IP:192.0.2.1", "IP:192.0.2.129"),
        ("URI:example.org", "URI:https://example.org:1/a", "URI:https://a.example.org/"),
    ]
    for base, inside, outside in pairs:
        permitted = pki.name_constraints([base], critical=False)
        for make, given in ((admitted, inside), (refused, outside)):
            sent = below(permitted, leaf_has=[pki.alternative_names(given)])
            yield f"{given} where {base} is permitted", make([ROOT], sent)
    root = authority("CN=root", None, [pki.name_constraints(["dir:O=Example", "DNS:example.org"])])
    subjects = {
        "O=example/CN=peer": admitted,
        "O=Other/CN=peer": refused,
        "O=Example/CN=vpn.example.org": admitted,
        "O=Example/CN=vpn.example.com": refused,
    }
    for subject, make in subjects.items():
        yield f"{subject} under a constrained root", make([root], [leaf(subject=subject)])
    excluded = pki.name_constraints(excluded=["email:example.org"])
    mailed = below(excluded, subject="CN=peer/emailAddress=a@example.org")
    yield "an excluded address in the subject", refused([ROOT], mailed)


def strengths():
    weak_root = authority("CN=root", key="RSA-1024")
    rsa_root = authority("CN=root", key="RSA-2048", digest="SHA1")
    peers = {  # the profiles that admit each
        "SHA-1": ([ROOT], [leaf(digest="SHA1")], 1),
        "a root that signs itself with SHA-1": ([rsa_root], [leaf(issuer=rsa_root)], 3),
        "RSA-PSS": ([rsa_root], [leaf(issuer=rsa_root, digest="PSS")], 3),
        "a root of RSA-1024": ([weak_root], [leaf(issuer=weak_root)], 2),
        "P-384 under P-256": ([ROOT], [leaf(key="P-384")], 3),
        "P-256": ([ROOT], [LEAF], 4),
    }
    for title, (trusted, sent, count) in peers.items():
        for level, profile in enumerate(("insecure", "legacy", "preferred", "suiteb")):
            make = admitted if level < count else refused
            yield f"{title}, {profile}", make(trusted, sent, lines=f"tls-cert-profile {profile}")
    yield "SHA-1 by default", refused([ROOT], [leaf(digest="SHA1")])
    level = "tls-cipher DEFAULT:@SECLEVEL="
    yield "SHA-1 at level 0", admitted([ROOT], [leaf(digest="SHA1")], lines=f"{level}0")
    yield "RSA-1024 at level 2", refused([ROOT], [leaf(key="RSA-1024")], lines=f"{level}2")
    yield "our own SHA-1", not_started([ROOT], [LEAF], own=(leaf(digest="SHA1"), ROOT))
    edwards = authority("CN=middle", ROOT, key="Ed25519")
    sent = [leaf(issuer=edwards), edwards]
    yield "an intermediate on Ed25519", admitted([ROOT], sent, limit="Ed25519")


def files_of_cas():
    text, other = pki.bundle([ROOT]), pki.bundle([authority("CN=other")])
    yield "ca from Windows", admitted("\ufeff" + text.replace("\n", "\r\n"), [LEAF])
    yield "ca with notes and a CRL", admitted(f"Subject: root\n{text}\n{crl(ROOT)}\n", [LEAF])
    yield "a CA that is commented out", refused(f"{other}#{text}", [LEAF])
    yield "ca in DER", not_started(ROOT.der, [LEAF])
    yield "ca cut short", not_started(text + other[:100], [LEAF])
    yield "a plain TRUSTED CERTIFICATE", admitted(pki.pem("TRUSTED CERTIFICATE", ROOT.der), [LEAF])
    both = [pki.oid(pki.PURPOSES[purpose]) for purpose in ("client", "server")]
    rejected = pki.pem("TRUSTED CERTIFICATE", MIDDLE.der + sequence(der(0xA0, *both)))
    yield (
        "a CA that ca rejects",
        refused(text + rejected, [LOWER_LEAF, MIDDLE], limit="TRUSTED CERTIFICATE"),
    )
    anchor = pki.pem("TRUSTED CERTIFICATE", MIDDLE.der + sequence(sequence(*both)))
    yield (
        "a CA that ca makes an anchor",
        admitted(anchor, [LOWER_LEAF], limit="TRUSTED CERTIFICATE"),
    )


def every():
    for group in (
        trusted_intermediates,
        chains,
        extensions,
        name_constraints,
        strengths,
        files_of_cas,
    ):
        yield from group()
