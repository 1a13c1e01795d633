"""The outside world: file formats and solvers."""
