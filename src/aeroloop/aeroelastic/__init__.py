"""A wing's planform, splines, motions, loads and coupling."""
