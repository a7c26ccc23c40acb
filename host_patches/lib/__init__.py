"""The C library: the device, its lock, the policy and the counters."""
