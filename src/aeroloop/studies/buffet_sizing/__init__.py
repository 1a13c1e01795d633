"""Sizes a wing under its own buffet loads, by calling the sizing and buffet studies in turn."""
