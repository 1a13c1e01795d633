"""The data that passes between readers, solvers, surrogates and reports."""
