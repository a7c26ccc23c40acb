"""The live record of a program that uses the C library, such as OpenVPN.

The library keeps it in a named memfd, which its forked children share. The C struct is generated
from `RECORD`. Add fields at the end only; any other change needs a new `VERSION`.
"""

NAME = "pynq-ecc-stats"
VERSION = 1

_FIRST_COUNTERS = (
    "calls",
    "multiplications",
    "cycles",
    "bus_words",
    "fallbacks",
    "software_multiplications",
    "faults",
    "denied",
    "differences",
)
# These stand at the end, so a record may stop before any of them, and a reader too.
_LATER_COUNTERS = ("rsa_operations", "software_rsa_operations", "packets", "software_packets")
COUNTERS = (*_FIRST_COUNTERS, *_LATER_COUNTERS)
# Each public-key operation that reaches the library adds to one of these, wherever it then runs.
PUBLIC_KEY_COUNTERS = ("calls", "denied", "software_multiplications", "software_rsa_operations")

# Each field's `struct` code. Every size is a multiple of 8, so no compiler pads the record.
RECORD = {
    **dict.fromkeys(("version", "in_use", "hardened", *_FIRST_COUNTERS, "last_error_time"), "Q"),
    "policy": "16s",
    "device": "256s",
    "last_error": "256s",
    **dict.fromkeys((*_LATER_COUNTERS, "packet_cycles", "engine_in_use", "engine_failed"), "Q"),
    # The provider counts libssl's sessions, and notes the sum of PUBLIC_KEY_COUNTERS at the first.
    **dict.fromkeys(("tls_sessions", "work_before_tls"), "Q"),
}
