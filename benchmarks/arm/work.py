"""Sort a handshake's instructions by the kind of work that they do."""

import re

from .instructions import Profile

# Curves and RSA share mbedTLS's big numbers, so what these cost goes to whoever calls them.
HELPERS = (
    *("mbedtls_mpi_", "mpi_", "add_sub_mpi", "exp_mod_", "mbedtls_ct_"),
    *("mbedtls_zeroize_and_free", "mbedtls_platform_zeroize", "__aeabi_", "__udiv"),
)
_KINDS = {
    "curves": re.compile(r"ecp_|ecdsa|ecdh"),
    "RSA": re.compile(r"(^|_)rsa_|power_of_two|shift_in_a_word"),
    "hashing": re.compile(r"sha\d|md5|_md_|hash|hmac|psa_mac_|hkdf|key_derivation|_prf"),
}
REST = "the rest"


def by_kind(by_caller: Profile, total: int) -> Profile:
    """Split a total, given a profile in which `HELPERS` are charged to their callers."""
    counts = dict.fromkeys(_KINDS, 0)
    for function, count in by_caller.items():
        if kind := next((kind for kind, names in _KINDS.items() if names.search(function)), None):
            counts[kind] += count
    return {**counts, REST: total - sum(counts.values())}
