"""The data source `tau`."""
