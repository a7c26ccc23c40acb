"""From one style of C++ kernel to Verilog: a function that is one loop, an iteration a clock.

clang flattens the C++ to LLVM IR (`ir`), `translate` turns that into a `netlist`, and `verilog`
writes it out, with the ports of `interface`. docs/lowering.md has the subset that it takes.
Anything else is refused with a `LoweringError` that names the instruction.
"""
