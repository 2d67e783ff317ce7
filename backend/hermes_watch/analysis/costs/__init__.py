"""From logged calls and Hermes's sums to dated, priced entries."""
