"""Reduced-order models of surface pressure."""
