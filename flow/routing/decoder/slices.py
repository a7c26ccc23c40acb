"""What a slice's features make of it, as AMD's UG474 draws it."""

from collections.abc import Hashable
from typing import NamedTuple

from flow.routing.decoder.circuit import (
    HIGH,
    LOW,
    Element,
    Gate,
    Output,
    buffer,
    exclusive_or,
    inverter,
    multiplexer,
)
from flow.support.errors import BuildError

_ROWS = "ABCD"


class Inside(NamedTuple):
    """A net inside one row of a slice, such as `O6`."""

    slice: "Slice"
    row: str
    name: str

    def __repr__(self) -> str:
        return f"{self.slice.place}.{self.row}{self.name}"


class Slice:
    """One slice. Its pins lead to nets of the wiring."""

    def __init__(self, place: str, features: set[str], pins: dict[str, Hashable]) -> None:
        self.place, self._on, self._pins = place, features, pins

    def _choice(self, multiplexer_name: str, choices: tuple[str, ...]) -> str:
        chosen = [each for each in choices if f"{multiplexer_name}.{each}" in self._on]
        if len(chosen) != 1:
            raise BuildError(f"In the bitstream, {self.place}.{multiplexer_name} selects {chosen}.")
        return chosen[0]

    def _refuse(self, *features: str) -> None:
        for feature in self._on.intersection(features):
            raise BuildError(f"The bitstream has {self.place}.{feature}, which is not decoded.")

    def _table(self, row: str) -> int:
        return sum(1 << at for at in range(64) if f"{row}LUT.INIT[{at}]" in self._on)

    def _lut(self, row: str, size: int) -> Gate | Output:
        if self._on & {f"{row}LUT.RAM", f"{row}LUT.SRL"}:
            return Output(f"{self.place}.{row}{size}LUT", "O")
        inputs = tuple(self._pins[f"{row}{n + 1}"] for n in range(size))
        return Gate(inputs, self._table(row) % (1 << (1 << size)))

    def _carry_into(self, row: str) -> Hashable:
        if row != "A":
            return Inside(self, _ROWS[_ROWS.index(row) - 1], "CY")
        source = self._choice("PRECYINIT", ("C0", "C1", "AX", "CIN"))
        return {"C0": LOW, "C1": HIGH}.get(source) or self._pins[source]

    def _selected(self, row: str, multiplexer_name: str) -> Hashable:
        choices = ("O6", "O5", "XOR", "CY", "F7", "F8", f"{row}X", f"{row}5Q")
        return Inside(self, row, self._choice(row + multiplexer_name, choices).removeprefix(row))

    def driver(self, row: str, name: str) -> Gate | Output:
        """Return what drives one of a row's nets."""
        own, bypass = Inside(self, row, "O6"), self._pins[f"{row}X"]
        match name:
            case "O6" | "O5":
                return self._lut(row, int(name[1]))
            case "X":
                return buffer(bypass)
            case "Q" | "5Q":
                return Output(f"{self.place}.{row}{name[:-1]}FF", "Q")
            case "XOR":
                return exclusive_or(own, self._carry_into(row))
            case "CY":
                generated = Inside(self, row, "O5") if f"CARRY4.{row}CY0" in self._on else bypass
                return multiplexer(own, generated, self._carry_into(row))
            case "F7":
                return multiplexer(bypass, Inside(self, _ROWS[_ROWS.index(row) + 1], "O6"), own)
            case "F8":
                return multiplexer(bypass, Inside(self, "C", "F7"), Inside(self, "A", "F7"))
        return buffer(self._selected(row, "OUTMUX"))

    def output(self, pin: str) -> Gate | Output:
        """Return what drives one of the slice's output pins."""
        row, name = ("D", "CY") if pin == "COUT" else (pin[0], pin[1:] or "O6")
        return buffer(Inside(self, row, name))

    def _clock(self) -> Hashable:
        return inverter(self._pins["CLK"]) if "CLKINV" in self._on else self._pins["CLK"]

    def _flip_flop(self, bel: str) -> Element:
        self._refuse("LATCH")
        row, on = bel[0], self._on
        if "5" in bel:
            is_from_lut = self._choice(f"{bel}MUX", ("IN_A", "IN_B")) == "IN_A"
            data: Hashable = Inside(self, row, "O5" if is_from_lut else "X")
        else:
            data = self._selected(row, "FFMUX")
        settings = {"INIT": f"{bel}.ZINI" not in on, "SRVAL": f"{bel}.ZRST" not in on}
        inputs = {
            "D": data,
            "CLK": self._clock(),
            "CE": self._pins["CE"] if "CEUSEDMUX" in on else HIGH,
            "SR": self._pins["SR"] if "SRUSEDMUX" in on else LOW,
        }
        return Element("flip-flop", {**settings, "SYNC": "FFSYNC" in on}, inputs)

    def _first_data(self, row: str, is_shifted: bool) -> Hashable:
        """Return a LUT's DI1. Without its own pin, a memory shares another's."""
        if row == "D" or f"{row}LUT.DI1MUX.{row}I" in self._on:
            return self._pins[f"{row}I"]
        if is_shifted:
            return Output(f"{self.place}.{_ROWS[_ROWS.index(row) + 1]}6LUT", "MC31")
        return self._first_data("B" if row == "A" else "D", is_shifted)

    def _memory(self, row: str, is_upper: bool) -> Element:
        """A small one is half of the LUT: O5 reads the lower, and O6 with A6 high the upper."""
        self._refuse("WA7USED", "WA8USED")
        is_shifted, is_small = (f"{row}LUT.{mode}" in self._on for mode in ("SRL", "SMALL"))
        if is_shifted == (f"{row}LUT.RAM" in self._on) or not (is_small or is_upper):
            return Element("plain LUT", {}, {})
        width, first = (5, 32 * is_upper) if is_small else (6, 0)
        table = self._table(row) >> first
        bits = [table >> at & 1 for at in range(1 << width)]
        reading = [self._pins[f"{row}{n + 1}"] for n in range(width)]
        inputs = {
            "CLK": self._clock(),
            "WE": self._pins["CE" if "WEMUX.CE" in self._on else "WE"],
            "D": self._pins[f"{row}X"]
            if is_small and is_upper
            else self._first_data(row, is_shifted),
            "SELECTED": self._pins[f"{row}6"] if is_small and is_upper else HIGH,
        }
        if is_shifted:  # each stage is two cells, and A1 high reads the second
            inputs["SELECTED_TOO"], reading, bits = reading[0], reading[1:], bits[1::2]
        else:
            inputs |= {f"WA{n}": self._pins[f"D{n + 1}"] for n in range(width)}
        inputs |= {f"A{n}": net for n, net in enumerate(reading)}
        settings = {"DEPTH": len(bits), "INIT": sum(bit << at for at, bit in enumerate(bits))}
        return Element("shift register" if is_shifted else "LUT memory", settings, inputs)

    def element(self, bel: str) -> Element:
        return self._flip_flop(bel) if bel.endswith("FF") else self._memory(bel[0], bel[1] == "6")
