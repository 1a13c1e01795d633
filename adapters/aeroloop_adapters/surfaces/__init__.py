"""Surface pressure series from flow solvers."""
