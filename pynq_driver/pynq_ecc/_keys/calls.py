"""`ecc.wrap`."""

from typing import TypeVar, cast

from .._ecc.accelerator import Accelerator

Key = TypeVar("Key")


class KeyCalls(Accelerator):
    def wrap(self, private_key: Key) -> Key:
        """Return a `cryptography` private key whose `sign` and `exchange` use the core.

        Parameters
        ----------
        private_key : a `cryptography` key
            On P-384 or P-256, of X25519, or of RSA within the limits of `rsa_private`.
        """
        from .old_builders import adapt_builders
        from .wrapped import wrap

        wrapped = wrap(self, private_key)
        adapt_builders()
        return cast(Key, wrapped)
