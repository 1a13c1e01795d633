"""Surrogates of tables."""
