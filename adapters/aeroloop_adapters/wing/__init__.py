"""The parametric wing. It makes a shell model, and nothing else."""
