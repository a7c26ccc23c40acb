"""The commands that run OpenVPN from a checkout: the demo and the storm."""
