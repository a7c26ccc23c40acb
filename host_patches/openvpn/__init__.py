"""OpenVPN, built on the patched mbedTLS."""
