"""RSA without padding."""

from typing import Any, SupportsIndex

from .._device.core import fault
from .._errors import InvalidInput
from .._spec.layout import STATUS_MEANINGS, Status
from . import rsa_inputs as inputs
from .calls import Calls, reduced


class RsaCalls(Calls):
    def rsa_public(self, key: Any, value: SupportsIndex) -> int:
        """Return value^e mod n, with no padding: the heart of verifying and of encrypting.

        Parameters
        ----------
        key : a `cryptography` RSA key, public or private
            Of 1,024 to 4,096 bits, with a public exponent below 2^64.
        value : integer
            In 0..n-1.
        """
        public = inputs.public_key(key)
        request = self._core.rsa_request(public, inputs.value_for(public, value))
        return reduced(self._run(request).x, public.n)

    def rsa_private(self, key: Any, value: SupportsIndex) -> int:
        """Return value^d mod n, with no padding: the heart of signing and of decrypting.

        The core blinds the base and the exponents, and checks the result with the public exponent
        before it releases it.

        Parameters
        ----------
        key : a `cryptography` RSA private key
            As for `rsa_public`, and neither prime may have over 2,240 bits.
        value : integer
            In 0..n-1.
        """
        private = inputs.private_key(key)
        request = self._core.rsa_request(private, inputs.value_for(private.public, value))
        response = self._run(request, Status.RESULT_FAULT)
        if response.status == Status.OK:
            return reduced(response.x, private.public.n)
        if inputs.is_sound(private):
            raise fault(STATUS_MEANINGS[Status.RESULT_FAULT])
        raise InvalidInput("the key is damaged: its primes and exponents do not belong together")
