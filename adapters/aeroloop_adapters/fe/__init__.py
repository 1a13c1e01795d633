"""What the finite element solvers share: their model, their outputs and their pictures."""
