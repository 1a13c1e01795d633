"""The wing on CalculiX, with S8R elements."""
