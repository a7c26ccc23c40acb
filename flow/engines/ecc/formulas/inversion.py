"""Inversion by Fermat's theorem: a fixed chain of squarings and products. Zero gives zero."""

import re

from flow.engines.ecc.formulas.order import montgomery
from pynq_ecc._compiler.language import Block, Plan, State, formula
from pynq_ecc._spec.isa import Modulus

_LONGEST_RUN = 32


def _step(modulus: Modulus, factor: str, keep_as: str | None = None) -> Block:
    return (_field_step if modulus is Modulus.FIELD else _order_step)(factor, keep_as)


@formula("inversion mod p")
def _field_step(s: State, factor: str, keep_as: str | None) -> None:
    s.power = s.power * s[factor]
    if keep_as:
        s[keep_as] = s.power


@formula("inversion mod n")
def _order_step(s: State, factor: str, keep_as: str | None) -> None:
    s.order_power = montgomery(s.order_power, s[factor])
    if keep_as:
        s[keep_as] = s.order_power


def invert(prime: int, modulus: Modulus) -> Plan:
    """Replace `power`, or `order_power`, with its inverse. `ones1` must hold a copy of it.

    They are two variables because one is written by the multiplier and the other by the adder.
    `ones<k>` is the power whose exponent is k ones. The exponent prime - 2 begins with at least 32
    ones, whose squarings give those on the way; each later run of ones is then made up of them.
    """
    exponent = f"{prime - 2:b}"
    assert exponent.startswith("1" * _LONGEST_RUN)
    square = _step(modulus, "power" if modulus is Modulus.FIELD else "order_power")
    plan: Plan = []
    for run in (1 << i for i in range(_LONGEST_RUN.bit_length() - 1)):
        plan += [square * run, _step(modulus, f"ones{run}", f"ones{2 * run}")]
    for zeros, ones in re.findall("(0*)(1+)", exponent[_LONGEST_RUN:]):
        shift, left = len(zeros), len(ones)
        while left:
            run = min(_LONGEST_RUN, 1 << left.bit_length() - 1)
            plan += [square * (shift + run), _step(modulus, f"ones{run}")]
            shift, left = 0, left - run
    return plan
