"""The core's calls, and the checks of their arguments."""
