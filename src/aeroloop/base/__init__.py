"""Errors, array types and progress bars, which every layer uses."""
