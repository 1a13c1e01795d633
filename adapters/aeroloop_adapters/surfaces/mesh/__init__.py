"""The data source `mesh`."""
