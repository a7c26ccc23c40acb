"""The calls that users make, gathered from their groups."""

from .batch_calls import BatchCalls
from .field_calls import FieldCalls
from .program_calls import ProgramCalls
from .rsa_calls import RsaCalls


class Accelerator(FieldCalls, BatchCalls, RsaCalls, ProgramCalls):
    """Elliptic-curve and RSA operations on the core. Threads and forked children may share one.

    An integer may be an `int` or a gmpy2 or numpy integer. A point may be `(x, y)`, a
    `cryptography` public key, or encoded: SEC1, x and y in a row, DER or PEM.
    A private key may be an integer or a `cryptography` private key.
    `curve` is "P-384" or "P-256", in any usual spelling; the `mod_*` calls also take "Curve25519".

    Every call raises `InvalidInput` for a bad argument and `DeviceError` for a missing, hung or
    faulty core.

    Attributes
    ----------
    last_cycles : int or None
        The clock cycles that the core counted for the last call that reached it.
    """

    @property
    def backend(self) -> str:
        """What runs the commands: "board", "rtl" or "csim"."""
        return self._core.link.backend
