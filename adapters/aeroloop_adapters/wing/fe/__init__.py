"""Linear shell finite elements: statics, vibration and buckling. Knows nothing about wings."""
