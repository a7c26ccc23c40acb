"""The bytes of the device file that drivers lock. docs/layout.md gives the order and the reasons.

A lock is a pair of bytes: the one that its holder keeps, then a turnstile, which a waiter keeps
until it has the first. Without that, a caller in a loop would never let a waiter in.
"""

PAIR_BYTES = 2
TURNSTILE = 1  # from the start of its pair

# Record locks, which tell processes apart, forked children too, but not the drivers within one.
# A released client locks this pair for writing. Today's lock it for reading, and queue by tickets.
CORE_PAIR = 0

# A ticket is a record lock that starts at the time of its taking, and grows by a byte every beat.
FIRST_TICKET = 1 << 62
TICKET_NANOSECONDS = 10_000
TICKET_BYTES = 1 << 14  # the room of each; one that fills it is never passed
BEAT_MILLISECONDS = 250
LEASE_MILLISECONDS = 1000  # a ticket that stays the same for this long is passed
# How often a call is made before giving up, if stopped clients keep disturbing it.
CALL_ATTEMPTS = 8

# Open-file-description locks, which do tell those apart. A forked child shares its parent's
# descriptions, so each process has a pair of its own.
FIRST_PROCESS_PAIR = 1 << 32
PID_BITS = 22
EXEC_RANDOM_BYTES = 16


def process_pair(pid: int, exec_random: bytes) -> int:
    """Return the first byte of a process's pair, given the bytes at the kernel's AT_RANDOM.

    A process killed in mid-call leaves its pair locked while a relative by fork lives. The mark
    keeps a later program with the same pid off that pair. Offsets are public, and libc takes its
    stack guard from these bytes, so each bit of the mark mixes eight of theirs.
    """
    mark = 0
    for i, byte in enumerate(exec_random):
        mark ^= byte << 8 * (i % 2)
    return FIRST_PROCESS_PAIR + PAIR_BYTES * (mark << PID_BITS | pid)
