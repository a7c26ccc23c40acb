#!/bin/sh
# Run the package's command line with the PYNQ image's Python. Neither sudo nor systemd reads the
# profile that would set that up.
prefix=$(dirname "$(dirname "$(readlink -f "$0")")")
export PATH="/usr/local/share/pynq-venv/bin:$PATH"
export XILINX_XRT="${XILINX_XRT:-/usr}"
# `python3 -m` would look for modules in the current folder first, and this often runs as root.
exec python3 -c '
import sys
sys.path[0] = sys.argv.pop(1)
import runpy
runpy.run_module("pynq_ecc", run_name="__main__")
' "$prefix/python" "$@"
