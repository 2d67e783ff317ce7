"""Usage and cost: what we have seen, the entries made from it, and their sums."""
