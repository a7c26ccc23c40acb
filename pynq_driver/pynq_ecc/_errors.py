"""The exceptions. Their messages never hold an operand, since any operand may be a secret."""


class InvalidInput(ValueError):
    """An argument has the wrong type or form, is out of range, or is not on the curve."""

    __module__ = "pynq_ecc"


class InvalidTag(InvalidInput):
    """A sealed packet is not what was sealed with this key, nonce and associated data."""

    __module__ = "pynq_ecc"


class DeviceError(RuntimeError):
    """An engine is missing, busy, hung or faulty, or does not have the command."""

    __module__ = "pynq_ecc"
