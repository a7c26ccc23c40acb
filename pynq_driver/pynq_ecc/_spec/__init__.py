"""What the hardware, both drivers and the flow agree on. It needs only the standard library."""
