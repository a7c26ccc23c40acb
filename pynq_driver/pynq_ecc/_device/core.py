"""Commands for the core: what it can do, the randomness it needs, and which answers to believe."""

import secrets
from collections.abc import Callable, Collection

from .._errors import DeviceError, InvalidInput
from .._spec.curves import Curve
from .._spec.known_answers import OPENING_TEST
from .._spec.layout import NUMBER_BITS, STATUS_MEANINGS, Operation, Status, operation_of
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
        return self.hardened and operation.hardens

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
        checked: Collection[Status] = (),
    ) -> Response:
        """Return an intact response whose status is OK or one of `refusals`.

        Any other of the operation's refusals raises `InvalidInput`, unless the caller has
        `checked` that it cannot apply. That, and every other status, means a fault.
        """
        response = self.window.exchange(request, meanwhile)
        if response.corruption:
            raise fault(response.corruption)
        if response.status != Status.OK and response.status not in refusals:
            if response.status not in STATUS_MEANINGS:
                raise fault("the response has no valid status")
            status, operation = Status(response.status), operation_of(request.command)
            if status in operation.refusals and status not in checked:
                raise InvalidInput(f"{operation.name}: {STATUS_MEANINGS[status]}")
            raise fault(f"the core reports {status.name} ({STATUS_MEANINGS[status]})")
        return response


def opening_test(core: Core) -> None:
    """Raise `DeviceError` unless the core gives a known answer."""
    operation, curve, inputs, results = OPENING_TEST
    response = core.run(core.request(operation, curve, **inputs), checked=operation.refusals)
    if (response.x, response.y) != results:
        raise fault("the core failed its known-answer test")
