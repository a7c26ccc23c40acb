"""The live record of a program that uses the C library, such as OpenVPN.

The library keeps it in a named memfd, which its forked children share. The C struct is generated
from `RECORD`, and any change to that needs a new `VERSION`.
"""

NAME = "pynq-ecc-stats"
VERSION = 2

COUNTERS = (
    "calls",
    "multiplications",
    "cycles",
    "bus_words",
    "fallbacks",
    "software_multiplications",
    "faults",
    "denied",
    "differences",
    "rsa_operations",
    "software_rsa_operations",
    "packets",
    "software_packets",
)
# What came of the program's latest attempt, in whichever of its processes. Where the broker can be
# asked, its word counts instead: `broker` identifies the socket that the attempt reached.
_LATEST = ("in_use", "engine_in_use", "engine_failed", "broker")

# Each field's `struct` code. Every size is a multiple of 8, so no compiler pads the record.
RECORD = {
    **dict.fromkeys(("version", "hardened", *_LATEST, *COUNTERS), "Q"),
    **dict.fromkeys(("packet_cycles", "last_error_time"), "Q"),
    "policy": "16s",
    "device": "256s",
    "last_error": "256s",
}
