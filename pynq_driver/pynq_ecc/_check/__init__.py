"""What an OpenVPN server's config would gain, and what would not start: `pynq-ecc check`."""
