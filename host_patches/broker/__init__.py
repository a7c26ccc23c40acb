"""The broker: the one process that opens the core, and lends the packet engine's channels."""
