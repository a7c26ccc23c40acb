"""The OpenSSL provider, which adapts the C library to OpenSSL 3, and its build."""
