"""Lower the top to Verilog: `python -m flow.lowering CONFIG`."""

import sys

from flow.engines.ecc.config import named
from flow.lowering.frontend import lower_top
from flow.support.errors import exit_on_error

with exit_on_error():
    lower_top(named(sys.argv[1]))
