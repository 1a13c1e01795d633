"""The wing on ANSYS Mechanical APDL: one self-contained deck, run by PyMAPDL or in batch."""
