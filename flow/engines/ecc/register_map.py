"""Generate the core's register map in SystemRDL, from the layout's definition."""

from flow.simulation.system_rdl import Access, address_map, enumeration, field, register
from pynq_ecc._spec import layout
from pynq_ecc._spec.layout import Control, Register

_CONTROL_BITS: dict[Control, tuple[Access, str]] = {
    Control.START: ("rw", "woset;"),
    Control.DONE: ("r", "rclr;"),
    Control.IDLE: ("r", ""),
    Control.READY: ("r", "rclr;"),
}
_EVENTS = ("done", "ready")


def _control_words() -> dict[Register, list[str]]:
    control = [
        field(bit.name.lower(), access, bit.bit_length() - 1, 1, more)
        for bit, (access, more) in _CONTROL_BITS.items()
    ]
    return {
        Register.CONTROL: control,
        Register.GLOBAL_INTERRUPT_ENABLE: [field("enabled", "rw", 0, 1)],
        Register.INTERRUPT_ENABLE: [field(name, "rw", n, 1) for n, name in enumerate(_EVENTS)],
        Register.INTERRUPT_STATUS: [
            field(name, "rw", n, 1, "onwrite = wot;") for n, name in enumerate(_EVENTS)
        ],
    }


def render() -> str:
    """Return the map's text."""
    parts = [enumeration("status_code", {status.name: status.value for status in layout.Status})]
    parts += [register(r.name.lower(), r.value, "", bits) for r, bits in _control_words().items()]
    for each in layout.FIELDS.values():
        word = field("value", "rw", more="encode = status_code;" * (each.name == "status"))
        address = layout.BUFFER_OFFSET + 4 * each.offset
        parts.append(register(each.name, address, each.meaning, [word], each.words))
    meaning = f"Version {layout.VERSION} of the window. A number's lowest word comes first."
    return address_map("pynq_ecc", meaning, parts)
