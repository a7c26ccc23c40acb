"""The names that people and libraries give the curves."""

from .._errors import InvalidInput
from .curves import CURVE25519, CURVES, NIST_CURVES, P256, P384, Curve

_SPELLINGS = {
    spelling: curve
    for curve, spellings in (
        (P384, "p384 nistp384 secp384r1 ansip384r1"),
        (P256, "p256 nistp256 secp256r1 prime256v1"),
        (CURVE25519, "curve25519 x25519"),
    )
    for spelling in spellings.split()
}
_NO_SEPARATORS = str.maketrans("", "", "-_ ")
_LONGEST_NAME = 20  # anything longer may be a misplaced key, so it is not repeated


def curve_called(name: str) -> Curve | None:
    """Return the curve of this name, whatever its case and separators, or None."""
    return _SPELLINGS.get(name.strip().lower().translate(_NO_SEPARATORS))


def _one_of(choices: tuple[Curve, ...], curve: object) -> Curve:
    name = getattr(curve, "name", curve)  # cryptography's curve objects have one
    if not isinstance(name, str):
        raise InvalidInput(f"curve must be a name such as 'P-384', not {type(curve).__name__}")
    found = curve_called(name)
    if found is None or found not in choices:
        shown = f"curve {name!r}" if len(name) <= _LONGEST_NAME else "that curve"
        names = ", ".join(choice.name for choice in choices)
        raise InvalidInput(f"this call does not support {shown}: choose from {names}")
    return found


def field_curve(curve: object) -> Curve:
    """Return the named curve, for a call that works in its field."""
    return _one_of(CURVES, curve)


def nist_curve(curve: object) -> Curve:
    """Return the named curve, for a call that works on its points."""
    return _one_of(NIST_CURVES, curve)
