"""Linear stability of a structure in a flow: forces, roots and the onset of flutter."""
