"""The host's side in C: the protocol, the library on it, and its adapters for other software."""
