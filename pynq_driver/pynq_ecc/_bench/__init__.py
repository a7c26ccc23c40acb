"""Measuring the core beside software, and the file that keeps the figures."""
