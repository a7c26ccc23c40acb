"""What their features make of a DSP slice, half of a block RAM and a global clock buffer."""

import re
from collections.abc import Hashable

from flow.routing.decoder.circuit import Element, inverter
from flow.support.errors import BuildError

Pins = dict[str, Hashable]

_ONE_BIT_REGISTERS = (
    "AD",
    "ALUMODE",
    "CARRYIN",
    "CARRYINSEL",
    "C",
    "D",
    "INMODE",
    "M",
    "OPMODE",
    "P",
)
_DSP_INVERTIBLE = re.compile(r"(CLK|CARRYIN|ALUMODE|INMODE|OPMODE)(\d?)")
_RAM_INVERTIBLE = re.compile(r"(REG)?CLK\w+|EN\w+|RST\w+")


def _refuse(place: str, on: set[str], pattern: str) -> None:
    for feature in filter(re.compile(pattern).match, on):
        raise BuildError(f"The bitstream has {place}.{feature}, which is not decoded.")


def _one_of(place: str, on: set[str], name: str, values: tuple[int, ...]) -> int:
    chosen = [value for value in values if f"{name}_{value}" in on]
    if len(chosen) > 1:
        raise BuildError(f"In the bitstream, {place}.{name} is both {chosen[0]} and {chosen[1]}.")
    return chosen[0] if chosen else -1


def _number(on: set[str], name: str, width: int) -> int:
    return sum(1 << at for at in range(width) if f"{name}[{at}]" in on)


def dsp(place: str, on: set[str], pins: Pins) -> Element:
    _refuse(place, on, "USE_SIMD|AUTORESET")
    settings = {f"{name}REG": int(f"Z{name}REG[0]" not in on) for name in _ONE_BIT_REGISTERS}
    settings["USE_DPORT"] = "USE_DPORT[0]" in on
    for port in "AB":
        registers = settings[f"{port}REG"] = _one_of(place, on, f"{port}REG", (0, 1, 2))
        is_tapped = f"Z{port}REG_2_{port}CASCREG_1" not in on
        settings[f"{port}CASCREG"] = registers - is_tapped
        settings[f"{port}_INPUT"] = f"{port}_INPUT[0]" in on
    inputs = dict(pins)
    for pin, net in pins.items():
        if found := _DSP_INVERTIBLE.fullmatch(pin):
            index = f"[{found[2]}]" if found[2] else ""
            inputs[pin] = net if f"ZIS_{found[1]}_INVERTED{index}" in on else inverter(net)
    return Element("DSP slice", settings, inputs)


def half_of_ram(place: str, on: set[str], of_both: set[str], pins: Pins) -> Element:
    """A whole block RAM is two halves, which take its even bits and its odd bits."""
    _refuse(place, on, "FIFO_MODE|RDADDR_COLLISION_HWCONFIG_PERFORMANCE|RSTREG_PRIORITY_._REGCE")
    _refuse(place, of_both, "EN_ECC|RAM_EXTENSION_._LOWER")
    settings = {"IN_USE": int("IN_USE" in on)}
    for name, rows in (("INIT", 64), ("INITP", 8)):
        settings[name] = sum(_number(on, f"{name}_{n:02X}", 256) << 256 * n for n in range(rows))
    for port in "AB":
        for way in ("READ", "WRITE"):
            name = f"{way}_WIDTH_{port}"
            settings[name] = _one_of(place, on, name, (1, 2, 4, 9, 18))
            settings[f"ODD_{name}"] = f"BRAM36_{name}_1" in of_both
        for name in (
            f"DO{port}_REG",
            f"WRITE_MODE_{port}_READ_FIRST",
            f"WRITE_MODE_{port}_NO_CHANGE",
        ):
            settings[name] = name in on
        for name in (f"INIT_{port}", f"SRVAL_{port}"):
            settings[name] = _number(on, f"Z{name}", 18) ^ (1 << 18) - 1
    for way in ("READ", "WRITE"):  # both ports together, for 36 bits
        settings[f"SDP_{way}"] = f"SDP_{way}_WIDTH_36" in on
    inputs = {
        pin: inverter(net) if _RAM_INVERTIBLE.fullmatch(pin) and f"ZINV_{pin}" not in on else net
        for pin, net in pins.items()
    }
    return Element("block RAM", settings, inputs)


def clock_buffer(on: set[str], pins: Pins) -> Element:
    selects = ("CE0", "S0", "S1")
    inputs = {pin: pins[pin] if f"ZINV_{pin}" in on else inverter(pins[pin]) for pin in selects}
    return Element("clock buffer", {"IN_USE": "IN_USE" in on}, {"I0": pins["I0"], **inputs})
