"""Reaching the hardware or its emulator: the bus, the lock and one exchange of words."""
