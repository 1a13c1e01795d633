"""Surrogates: training them, saving them, and choosing when they answer."""
