"""What stands between any loop and its solver: ledger, workers and policy."""
