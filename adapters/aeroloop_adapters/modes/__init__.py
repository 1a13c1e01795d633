"""Structural mode shapes."""
