"""Commands for the core: what it can do, the randomness it needs, and which answers to believe."""

import secrets
from collections.abc import Callable, Collection

from .._errors import DeviceError
from .._spec.curves import P384, Curve
from .._spec.known_answers import EXAMPLES
from .._spec.layout import MULTIPLY, NUMBER_BITS, STATUS_MEANINGS, X25519, Operation, Status
from .messages import Request, Response, pack_request
from .window import Window


def fault(cause: str) -> DeviceError:
    """Return the error for an answer that cannot be trusted."""
    return DeviceError(f"device fault: {cause}")


class Core:
    """The core behind a window, in the default or the hardened mode."""

    def __init__(self, window: Window, hardened: bool) -> None:
        self.window = window
        self.hardened = hardened
        self.description = window.describe()

    def has(self, operation: Operation, curve: Curve) -> bool:
        """Say whether the core has this operation in this mode."""
        return self.description.has(operation, curve, self._hardens(operation))

    def _hardens(self, operation: Operation) -> bool:
        return self.hardened and (operation.blinded or operation is X25519)

    def request(self, operation: Operation, curve: Curve, **operands: int) -> Request:
        """Return a request for checked operands, with fresh randomness."""
        hardened = self._hardens(operation)
        if not self.has(operation, curve):
            self.description = self.window.describe()  # a larger build may have been loaded since
            if not self.has(operation, curve):
                mode = "hardened " if hardened else ""
                raise DeviceError(
                    f"this build of the core has no {mode}{operation.name} on {curve.name}: "
                    "`pynq-ecc info` lists what it has, and CONFIG=full has everything"
                )
        fields = operation.fields(hardened)
        if "randomiser" in fields:
            operands["randomiser"] = 1 + secrets.randbelow(curve.p - 1)
        if "blinding" in fields:
            operands["blinding"] = secrets.randbits(NUMBER_BITS)
        return pack_request(operation.command(curve, hardened), operands)

    def run(
        self,
        request: Request,
        refusals: Collection[Status] = (),
        meanwhile: Callable[[], None] | None = None,
    ) -> Response:
        """Return an intact response whose status is OK or one of `refusals`.

        Any other refusal is of something that the driver has checked, so it means a fault.
        """
        response = self.window.exchange(request, meanwhile)
        if response.corruption:
            raise fault(response.corruption)
        if response.status != Status.OK and response.status not in refusals:
            if response.status not in STATUS_MEANINGS:
                raise fault("the response has no valid status")
            status = Status(response.status)
            raise fault(f"the core reports {status.name} ({STATUS_MEANINGS[status]})")
        return response


def opening_test(core: Core) -> None:
    """Run one P-384 multiplication, which every build has and which works every unit."""
    example = EXAMPLES[P384]
    response = core.run(core.request(MULTIPLY, P384, scalar=example.private, x=P384.gx, y=P384.gy))
    if (response.x, response.y) != example.public:
        raise fault("the core failed its known-answer test")
