"""The release's number, which the wheel takes from here."""

VERSION = "0.3.0"
