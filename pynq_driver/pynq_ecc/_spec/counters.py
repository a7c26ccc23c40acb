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
# Each public-key operation that reaches the library adds to one of these, wherever it then runs.
PUBLIC_KEY_COUNTERS = ("calls", "denied", "software_multiplications", "software_rsa_operations")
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
    # The provider counts libssl's sessions, and notes the sum of PUBLIC_KEY_COUNTERS at the first.
    **dict.fromkeys(("tls_sessions", "work_before_tls"), "Q"),
}
