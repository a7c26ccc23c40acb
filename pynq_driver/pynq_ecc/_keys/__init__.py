"""Keys as `cryptography` and `openssl` hold them. All here but `calls` needs that package."""
