"""Compile an engine into a program that simulates it."""
