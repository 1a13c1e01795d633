"""Variables, constraints, and the problem that an optimizer gets."""
