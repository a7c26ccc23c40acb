"""Authenticated encryption on the packet engine."""
