"""The kernel module that owns the packet engine."""
