"""Where the package is, and the checkout that it runs from, if it does."""

from pathlib import Path

PACKAGE = Path(__file__).resolve().parent
CHECKOUT = PACKAGE.parent.parent if PACKAGE.parent.name == "pynq_driver" else None
