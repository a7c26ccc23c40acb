"""The packet engine: its description, cases, proofs and fault campaign."""
