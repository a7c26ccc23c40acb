"""Generate the headers that give the protocol and the library the specification."""

from pathlib import Path

from flow.engines.ecc import layout_header
from flow.support import c_text
from flow.support.c_text import array, braced, literal
from flow.support.paths import write_if_changed
from pynq_ecc._spec import backends, counters, layout, locks
from pynq_ecc._spec.curves import CURVES
from pynq_ecc._spec.known_answers import OPENING_TEST

PROTOCOL_LICENCE = "/* SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only */\n"


def _number(value: int) -> str:
    return braced(c_text.limbs(value, 32, layout.NUMBER_WORDS))


def _tables() -> list[str]:
    taken = {name for operation in layout.OPERATIONS for name in operation.fields(hardened=True)}
    operands = [field for field in layout.REQUEST if field.name in taken]

    def mask(names: tuple[str, ...]) -> str:
        return literal(sum(1 << i for i, field in enumerate(operands) if field.name in names))

    def operation_row(operation: layout.Operation) -> str:
        inputs = braced(mask(operation.fields(False)), mask(operation.fields(True)))
        flags = map(literal, (operation.hardens, operation.blinded))
        return f"[{operation.code}] = {braced(inputs, *flags)}"

    curve_rows = (
        f"[{curve.code}] = "
        + braced(
            literal(curve.name),
            literal(curve.bits // 8),
            *map(_number, (curve.n, curve.gx, curve.gy)),
        )
        for curve in CURVES
    )
    refusals = (
        (literal(operation.code), literal(status))
        for operation in layout.OPERATIONS
        for status in operation.refusals
    )
    return [
        '#include "number.h"',
        *c_text.defines("PYNQ_ECC_", {"operand_count": len(operands), "curve_count": len(CURVES)}),
        "typedef union {",
        f"  struct {{ pynq_ecc_number {', '.join(field.name for field in operands)}; }};",
        "  pynq_ecc_number all[PYNQ_ECC_OPERAND_COUNT];",
        "} pynq_ecc_operands;",
        array("uint16_t pynq_ecc_operand_offsets[]", (literal(field.offset) for field in operands)),
        "/* `inputs` has a bit for each operand that is taken: by default, and when hardened. */",
        "typedef struct { uint16_t inputs[2]; bool hardens, blinded; } pynq_ecc_operation;",
        array("pynq_ecc_operation pynq_ecc_operations[]", map(operation_row, layout.OPERATIONS)),
        "/* Each operation with each status by which it blames its input. */",
        c_text.for_each("PYNQ_ECC_FOR_EACH_REFUSAL", refusals),
        "typedef struct {",
        "  const char* name; unsigned bytes; pynq_ecc_number n, gx, gy;",
        "} pynq_ecc_curve;",
        array("pynq_ecc_curve pynq_ecc_curves[]", curve_rows),
    ]


def _known_answer() -> list[str]:
    members = (
        f".operation = {literal(OPENING_TEST.operation.code)}",
        f".curve = {literal(OPENING_TEST.curve.code)}",
        *(f".in.{name} = {_number(value)}" for name, value in OPENING_TEST.inputs.items()),
    )
    return [
        '#include "call.h"',
        array("pynq_ecc_call pynq_ecc_known_call", members),
        array("pynq_ecc_number pynq_ecc_known_results[2]", map(_number, OPENING_TEST.results)),
    ]


def _system() -> list[str]:
    constants: dict[str, int | str] = {
        "stock_uio_name": backends.STOCK_UIO_NAME,
        "lock_grace": backends.LOCK_GRACE,
        **{f"timeout_{backend}": seconds for backend, seconds in backends.TIMEOUTS.items()},
        **{name: value for name, value in vars(locks).items() if name.isupper()},
    }
    simulations = (
        (literal(name), literal(backends.program_name(name)), literal(backends.TIMEOUTS[name]))
        for name in backends.SIMULATIONS
    )
    return [
        "/* Times are in seconds. */",
        *c_text.defines("PYNQ_ECC_", constants),
        array("char* const pynq_ecc_own_uio_names[]", map(literal, backends.OWN_UIO_NAMES)),
        array("unsigned long long pynq_ecc_addresses[]", map(literal, backends.CORE_ADDRESSES)),
        "/* Its name, that of its shared memory, and its time-out. */",
        c_text.for_each("PYNQ_ECC_FOR_EACH_SIMULATION", simulations),
    ]


def _stats() -> list[str]:
    return [
        "#include <stdint.h>",
        *c_text.defines("PYNQ_ECC_STATS_", {"name": counters.NAME, "version": counters.VERSION}),
        c_text.for_each("PYNQ_ECC_FOR_EACH_COUNTER", ([name] for name in counters.COUNTERS)),
        "typedef struct {",
        *(
            f"  uint64_t {name};" if code == "Q" else f"  char {name}[{code.removesuffix('s')}];"
            for name, code in counters.RECORD.items()
        ),
        "} pynq_ecc_stats;",
    ]


def write_protocol_headers(folder: Path) -> None:
    """Write the protocol's generated headers, which share its licences."""
    texts = {
        "layout": layout_header.render(),
        "tables": c_text.header(__name__, _tables()),
        "known_answer": c_text.header(__name__, _known_answer()),
    }
    for name, text in texts.items():
        write_if_changed(folder / f"pynq_ecc_{name}.h", PROTOCOL_LICENCE + text)


def write_library_headers(folder: Path) -> None:
    """Write the generated headers that only a Linux process needs."""
    for name, lines in (("system", _system()), ("stats", _stats())):
        write_if_changed(folder / f"pynq_ecc_{name}.h", c_text.header(__name__, lines))
