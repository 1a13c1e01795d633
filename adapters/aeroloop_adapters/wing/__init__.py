"""The parametric wing and its solvers."""
