"""Read a finished bitstream back into a circuit, with no code of those that wrote it."""
