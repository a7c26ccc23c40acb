"""The packet that each driver seals with each cipher before it trusts the engine."""

from .cipher_layout import Cipher

# The text, which ends within a block of either cipher. Key, nonce and associated data begin it.
TEXT = bytes(range(1, 84))
ASSOCIATED_BYTES = 21

TAGS = {
    Cipher.AES_128_GCM: bytes.fromhex("02c1a4f71c9870eb87e535f9ffdfb558"),
    Cipher.AES_192_GCM: bytes.fromhex("6b6a12717fdc18cb8cfe79037a996ec6"),
    Cipher.AES_256_GCM: bytes.fromhex("9aeda3ba158ebec8957494c8db73e75a"),
    Cipher.CHACHA20_POLY1305: bytes.fromhex("698a643bc32f68b623741a2520751e13"),
}
