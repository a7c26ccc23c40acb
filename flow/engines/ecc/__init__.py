"""The elliptic-curve core: its builds, formulas, proofs and cases."""
