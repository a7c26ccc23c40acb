"""What a board needs to run OpenVPN on the core as a service."""
