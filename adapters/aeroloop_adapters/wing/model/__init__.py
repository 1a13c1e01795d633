"""The one description of the wing that every solver works from, in mm, N, MPa and tonnes."""
