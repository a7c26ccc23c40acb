"""The parts of `arithmetic.py`: an instruction to follow, and the claims about single units."""
