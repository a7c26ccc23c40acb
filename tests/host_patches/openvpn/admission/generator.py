"""Seeded cases: an ordinary PKI, with a few of its many choices made oddly."""

import random

from tests.host_patches.openvpn.admission import pki
from tests.host_patches.openvpn.admission.harness import CLIENT, SERVER, Case
from tests.host_patches.openvpn.admission.pki import der, extension, integer, sequence

POINTS = ["http://example.org/1.crl", "http://example.org/2.crl"]
BASES = ["DNS:example.org", "DNS:.example.org", "DNS:", "email:example.org", "email:.example.org",
         "email:a@example.org", "IP:192.0.2.0/24", "IP:2001:db8::/32", "URI:.example.org",
         "URI:example.org", "dir:O=Example", "dir:O=Other", "other:a"]  # fmt: skip
NAMES = ["DNS:example.org", "DNS:a.Example.org", "DNS:anexample.org", "email:a@example.org",
         "email:A@example.org", "email:a@b.example.org", "email:nobody", "IP:192.0.2.1",
         "IP:198.51.100.1", "IP:2001:db8::1", "URI:http://a.example.org/", "URI:ldap://example.org:1",
         "URI:http://me@example.org/", "URI:urn:a", "dir:O=example/CN=a", "other:a"]  # fmt: skip
COMMON_NAMES = [
    "a.example.org",
    "a.example.com",
    "a-.example.com",
    "a b.com",
    "p/emailAddress=a@example.com",
]
UNKNOWN = [extension(pki.PRIVATE_OID, pki.NULL, critical) for critical in (False, True)]
FLAG = b"\xff"


class _Generator:
    def __init__(self, seed, oddness):
        self.random, self.oddness = random.Random(seed), oddness

    def pick(self, usual, odd=()):
        """Return one of the choices that an ordinary PKI makes, or now and then an odd one."""
        return self.random.choice(odd if odd and self.random.random() < self.oddness else usual)

    def some(self, choices):
        return self.random.sample(choices, self.random.randint(0, 2))

    def days(self):
        return self.pick([(-2, 2), (-3, 2), (-400, 12000)], [(-2, -1), (1, 2)])

    def signing(self):
        return {
            "digest": self.pick(["SHA256", "SHA256", "SHA384", "PSS"], ["SHA1", "SHA224"]),
            "is_damaged": self.pick([False], [False, True]),
        }

    def ca_extensions(self, below):
        signs = pki.SIGN_CERTIFICATES | pki.SIGN_CRLS
        constrained = pki.name_constraints(
            self.some(BASES), self.some(BASES), self.pick([True, False])
        )
        return [
            self.pick(
                [pki.basic_constraints(), pki.basic_constraints(length=below)],
                [None, pki.basic_constraints(False), pki.basic_constraints(length=0)],
            ),
            self.pick(
                [None, pki.key_usage(signs)], [pki.key_usage(usage) for usage in (2, 4, 0x80)]
            ),
            self.pick([None, pki.name_constraints(["dir:O=Example"])], [constrained]),
            self.pick([None, None, extension(36, sequence(integer(0, 0x80)), True)]),
            self.pick([None, None, extension(54, integer(0), True)]),
        ]

    def leaf_extensions(self):
        usages = [pki.key_usage(pki.SIGN | more) for more in (0, pki.ENCIPHER, pki.AGREE)]
        return [
            self.pick([None, pki.basic_constraints(False)], [pki.basic_constraints()]),
            self.pick([None, *usages], [pki.key_usage(usage) for usage in (0, 0x81, 0x20, 0x08)]),
            self.pick(
                [None, pki.alternative_names(*self.random.sample(NAMES[:-2], 2))],
                [pki.alternative_names(name) for name in NAMES],
            ),
        ]

    def shared_extensions(self, key, issuer):
        some_reasons = pki.distribution_point(POINTS[0], pki.bits(0x40, 0x81))
        by_serial = issuer and sequence(
            der(0xA1, der(0xA4, issuer.subject)), integer(issuer.serial, 0x82)
        )
        return [
            self.pick(
                [None, pki.purposes("client", "server")],
                [pki.purposes(one) for one in pki.PURPOSES],
            ),
            self.pick([None], [pki.netscape_type(kind) for kind in (0x80, 0x40, 0xC4, 0x01)]),
            self.pick([None, pki.policies(), pki.policies(False), UNKNOWN[0]], UNKNOWN),
            self.pick(
                [pki.distribution_point(POINTS[0])],
                [None, some_reasons, pki.distribution_point(POINTS[1])],
            ),
            self.pick(
                [None, extension(14, der(4, pki.key_identifier(key)))],
                [extension(14, der(4, b"x"), critical) for critical in (False, True)],
            ),
            issuer
            and self.pick(
                [None, pki.authority_key(issuer.key)],
                [pki.authority_key(key), extension(35, by_serial)],
            ),
        ]

    def certificate(self, title, issuer, extensions, key=None):
        kind = self.pick(
            ["P-256", "P-256", "P-384", "RSA-2048"],
            ["RSA-1024", "P-224", "P-521", "brainpoolP256r1"],
        )
        key = key or pki.key_of(kind, title)
        string = self.pick([pki.UTF8, pki.PRINTABLE], [pki.BMP, pki.TELETEX])
        organisation = self.pick(["Example"], ["Other", " EXAMPLE"])
        return pki.issue(
            pki.name(f"O={organisation}/CN={title}", string),
            issuer,
            list(filter(None, extensions + self.shared_extensions(key, issuer))),
            key=key,
            days=self.days(),
            version=self.pick([3], [3, 1]),
            **self.signing(),
        )

    def crl(self, issuer, certificates, age):
        point = pki.issuing_point(pki.point_name(POINTS[0]))
        odd_points = [
            pki.issuing_point(pki.point_name(POINTS[1])),
            pki.issuing_point(pki.bits(0x40, 0x83)),
        ]
        odd_points += [pki.issuing_point(der(0x80 + number, FLAG)) for number in (1, 2, 4, 5)]
        extensions = [
            self.pick([None, point], odd_points),
            self.pick(
                [None, pki.authority_key(issuer.key)], [pki.authority_key(certificates[0].key)]
            ),
            self.pick(
                [None, extension(20, integer(7))], [*UNKNOWN, extension(27, integer(1), True)]
            ),
        ]
        reasons = [extension(21, integer(code, 10)) for code in (1, 6, 8)]
        revoked = [each for each in certificates if self.pick([False], [True])]
        return pki.crl(
            issuer,
            [pki.Certificate(b"", 1, None, b""), *revoked],
            list(filter(None, extensions)),
            days=self.pick([(-age, 1), (-age,)], [(-3, -2), (1, 2)]),
            entry_extensions=self.pick([[], reasons[:1]], [[each] for each in reasons + UNKNOWN]),
            **self.signing(),
        )

    def options(self, leaf, issuer):
        profiles = [
            f"tls-cert-profile {name}" for name in ("insecure", "legacy", "preferred", "suiteb")
        ]
        levels = [f"tls-cipher DEFAULT:@SECLEVEL={level}" for level in range(3)]
        names = ["remote-cert-tls client", "remote-cert-tls server", "remote-cert-ku 88 a0",
                 "verify-x509-name pe name-prefix", "x509-username-field O"]  # fmt: skip
        pins = [f"peer-fingerprint {leaf.fingerprint}", f"verify-hash {issuer.fingerprint} SHA256"]
        return [
            self.pick(["", *profiles[:3]], profiles[2:] + levels),
            self.pick(["", "verify-x509-name peer name"], names),
            self.pick(["", "", *pins], [f"peer-fingerprint {issuer.fingerprint}"]),
        ]

    def case(self, crl_oddness):
        intermediates = self.random.randint(0, 3)
        authorities = [self.certificate("root", None, self.ca_extensions(intermediates))]
        spares = []
        for level in range(intermediates):
            title = self.pick([f"ca {level}"], [f"ca {level - 1}" if level else "root"])
            below, issuer = intermediates - level - 1, authorities[0]
            key = pki.key_of(self.pick(["P-256", "P-384"]), f"ca {level}")
            authorities.insert(0, self.certificate(title, issuer, self.ca_extensions(below), key))
            if self.pick([False], [True]):  # the same CA again, renewed or cross-signed
                signer = self.random.choice([issuer, None, pki.authority("CN=stranger")])
                spares.append(self.certificate(title, signer, self.ca_extensions(below), key))
        title = self.pick(["peer"], COMMON_NAMES)
        leaf = self.certificate(title, authorities[0], self.leaf_extensions())

        upper = authorities[self.random.randint(0, intermediates) :]
        trusted = [each for each in upper if self.pick([True], [False])]
        sent = [each for each in authorities if self.pick([each not in upper, True], [False])]
        for spare in spares:
            self.random.choice([trusted, sent, sent]).append(spare)
        usual, self.oddness = self.oddness, max(self.oddness, crl_oddness)
        crls = [
            self.crl(issuer, [leaf, *authorities], age)
            for issuer in authorities
            for age in self.pick([[], [1], [1], [1, 2]], [[1, 1], [1, 2, 3]])
        ]
        self.oddness = usual
        for each in (trusted, sent, crls):
            self.random.shuffle(each)
        lines = self.options(leaf, authorities[0])
        is_pinned = "peer-fingerprint" in lines[-1] and self.pick([False, True])
        return Case(
            None if is_pinned else trusted or [pki.authority("CN=stranger")],
            [leaf, *sent],
            None if is_pinned and self.pick([True], [False]) else "".join(crls) or None,
            "\n".join(lines),
            self.pick(["", "tls-version-max 1.2"]),
            SERVER if "suiteb" in lines[0] else self.pick([SERVER, CLIENT]),
        )


def generate(seed, oddness=0.03, crl_oddness=0):
    """Return a case. With no oddness, it is one that stock admits."""
    return _Generator(seed, oddness).case(crl_oddness)
