"""Carries mode shapes from a structure to a surface, and loads back again."""
