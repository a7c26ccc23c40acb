"""Paths, running, errors and fetching, for every build."""
