"""The verification service, and its client."""
