"""Our own placer. nextpnr's does not know the die's holes, and its full build never routes."""
