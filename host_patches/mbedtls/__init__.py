"""The shim, which adapts the C library to mbedTLS, and the build of the two together."""
