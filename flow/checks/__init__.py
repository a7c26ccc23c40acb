"""Checks of any engine's generated hardware: constant time, arithmetic and faults."""
