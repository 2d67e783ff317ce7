"""The ledger: what we have seen of usage, the entries made from it, and their sums."""
