"""Any program as a solver."""
