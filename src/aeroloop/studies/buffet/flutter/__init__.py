"""The stability step of a buffet study: roots, the onset of flutter, and exports."""
