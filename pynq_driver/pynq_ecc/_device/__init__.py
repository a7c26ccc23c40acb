"""Reaching the hardware or its emulator: the broker, the bus and one exchange of words."""
