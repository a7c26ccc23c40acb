"""The mathematics that the core runs. `commands.py` puts it together; start there.

Checks against faults follow one rule: a value is checked after its last use, against the values
that it came from. The chain ends at the request's checksum, which is tested last of all.
"""
