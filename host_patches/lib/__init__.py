"""The C library: sessions with the broker, the policy and the counters."""
