"""Published examples of keys, signatures and key exchange."""

import hashlib
from collections.abc import Mapping
from typing import NamedTuple

from .curves import P256, P384, Curve
from .layout import MULTIPLY, Operation


class Example(NamedTuple):
    """A key pair and its signature of a digest."""

    private: int
    public: tuple[int, int]
    digest: bytes
    signature: tuple[int, int]


# RFC 6979, appendices A.2.6 and A.2.5.
EXAMPLES = {
    P384: Example(
        private=int(
            "6b9d3dad2e1b8c1c05b19875b6659f4de23c3b667bf297ba"
            "9aa47740787137d896d5724e4c70a825f872c9ea60d2edf5",
            16,
        ),
        public=(
            int(
                "ec3a4e415b4e19a4568618029f427fa5da9a8bc4ae92e02e"
                "06aae5286b300c64def8f0ea9055866064a254515480bc13",
                16,
            ),
            int(
                "8015d9b72d7d57244ea8ef9ac0c621896708a59367f9dfb9"
                "f54ca84b3f1c9db1288b231c3ae0d4fe7344fd2533264720",
                16,
            ),
        ),
        digest=hashlib.sha384(b"sample").digest(),
        signature=(
            int(
                "94edbb92a5ecb8aad4736e56c691916b3f88140666ce9fa7"
                "3d64c4ea95ad133c81a648152e44acf96e36dd1e80fabe46",
                16,
            ),
            int(
                "99ef4aeb15f178cea1fe40db2603138f130e740a19624526"
                "203b6351d0a3a94fa329c145786e679e7b82c71a38628ac8",
                16,
            ),
        ),
    ),
    P256: Example(
        private=0xC9AFA9D845BA75166B5C215767B1D6934E50C3DB36E89B127B8A622B120F6721,
        public=(
            0x60FED4BA255A9D31C961EB74C6356D68C049B8923B61FA6CE669622E60F29FB6,
            0x7903FE1008B8BC99A41AE9E95628BC64F2F1B20C2D7E9F5177A3C294D4462299,
        ),
        digest=hashlib.sha256(b"sample").digest(),
        signature=(
            0xEFD48B2AACB6A8FD1140DD9CD45E81D69D2C877B56AAF991C34D0EA84EAF3716,
            0xF7CB1C942D657C41D436C7A1B6E29F65F3E900DBB9AFF4064DC4AB2F843ACDA8,
        ),
    ),
}

# RFC 7748, section 5.2: a scalar, u and the result.
X25519_EXAMPLE = (
    bytes.fromhex("a546e36bf0527c9d3b16154b82465edd62144c0ac1fc5a18506a2244ba449ac4"),
    bytes.fromhex("e6db6867583030db3594c1a424b15f7c726624ec26b3353b10a903a6d0ab1c4c"),
    bytes.fromhex("c3da55379de9c6908e94ea4df28d084f32eccf03491c71f754b4075577a28552"),
)

# RFC 8032, section 7.1, test 2: a public key, a message and its signature.
ED25519_EXAMPLE = (
    bytes.fromhex("3d4017c3e843895a92b70aa74d1b7ebc9c982ccf2ec4968cc0cd55f12af4660c"),
    bytes.fromhex("72"),
    bytes.fromhex(
        "92a009a9f0d4cab8720e820b5f642540a2b27b5416503f8fb3762223ebdb69da"
        "085ac1e43e15996e458f3613d0f11d8c387b2eaeb4302aeeb00d291612bb0c00"
    ),
)


class KnownAnswer(NamedTuple):
    """A command's inputs, by the names of their fields and without randomness, and its results."""

    operation: Operation
    curve: Curve
    inputs: Mapping[str, int]
    results: tuple[int, ...]


# What a driver runs before it trusts a core. Every build has it, and it works every unit.
OPENING_TEST = KnownAnswer(
    MULTIPLY,
    P384,
    {"x": P384.gx, "y": P384.gy, "scalar": EXAMPLES[P384].private},
    EXAMPLES[P384].public,
)
