"""The geometry of a wing surface: its two sides, its planform and grids on it."""
